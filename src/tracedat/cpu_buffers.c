// SPDX-License-Identifier: MIT
#include "tracedat/cpu_buffers.h"

#include <stdlib.h>

NO_INLINE int cpu_buffers_add_any(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				  struct span payload)
{
	const struct page_layout *layout = &buffers->extents.layout;
	struct cpu_buffer *buffer = &buffers->cpus[cpu];
	uint8_t *memory;

	if (buffers->dry_run) {
		cpu_stats_count(&buffers->dry_run[cpu], time, payload.size);
		buffers->dry_run[cpu].losses += buffer->lost != 0;
		buffer->lost = 0;
		return 0;
	}
	if (!buffer->lost && page_add(&buffer->page, time, payload, layout->big_endian))
		return 0;
	page_close(&buffer->page, layout);
	memory = extents_next_page(&buffers->extents, cpu);
	if (!memory)
		return -1;
	page_open(&buffer->page, layout, memory, time, buffer->lost);
	buffer->lost = 0;
	if (!page_add(&buffer->page, time, payload, layout->big_endian))
		return fail(buffers->extents.ctx, ERROR_INPUT,
			    "it has a larger event than when it was surveyed");
	return 0;
}

void cpu_buffers_add_loss(struct cpu_buffers *buffers, const struct loss *loss)
{
	struct cpu_buffer *buffer = &buffers->cpus[loss->cpu];

	buffer->lost = add_saturating(buffer->lost, loss->count);
	buffer->lost_at = loss->time;
}

struct buffer *added_event_begin(struct cpu_buffers *buffers, const struct stored_format *format,
				 int32_t tid)
{
	struct buffer *payload = &buffers->payload;

	payload->size = 0;
	buffer_put_number(payload, format->id, 2);
	buffer_put_number(payload, 0, 2); /* the flags and the preempt count */
	buffer_put_number(payload, (uint32_t)tid, 4);
	return payload;
}

void added_event_end_text(struct buffer *payload, size_t location, size_t offset)
{
	buffer_put_number(payload, 0, 1);
	buffer_patch_number(payload, location, (payload->size - offset) << 16 | offset, 4);
}

int added_event_write(struct cpu_buffers *buffers, struct stored_format *format, uint32_t cpu,
		      uint64_t time)
{
	if (buffer_check(buffers->extents.ctx, &buffers->payload) < 0)
		return -1;
	format->written++;
	return cpu_buffers_add(buffers, cpu, time, buffer_span(&buffers->payload));
}

int cpu_buffers_finish(struct cpu_buffers *buffers)
{
	for (uint32_t cpu = 0; cpu < buffers->extents.cpu_count; cpu++)
		page_close(&buffers->cpus[cpu].page, &buffers->extents.layout);
	return extents_finish(&buffers->extents);
}

void cpu_buffers_free(struct cpu_buffers *buffers)
{
	extents_free(&buffers->extents);
	free(buffers->cpus);
	buffer_free(&buffers->payload);
}
