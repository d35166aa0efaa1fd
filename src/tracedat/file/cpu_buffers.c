// SPDX-License-Identifier: MIT
#include "tracedat/file/cpu_buffers.h"

#include <stdlib.h>

int cpu_buffers_reserve(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time, size_t size,
			uint8_t **payload)
{
	const struct page_layout *layout = &buffers->extents.layout;
	struct cpu_buffer *buffer = &buffers->cpus[cpu];
	uint8_t *memory;

	if (!buffer->lost &&
	    (*payload = page_reserve(&buffer->page, time, size, layout->big_endian)))
		return 0;
	page_close(&buffer->page, layout);
	memory = extents_next_page(&buffers->extents, cpu);
	if (!memory)
		return -1;
	page_open(&buffer->page, layout, memory, time, buffer->lost);
	buffer->lost = 0;
	*payload = page_reserve(&buffer->page, time, size, layout->big_endian);
	return *payload ? 0
			: fail(buffers->extents.ctx, ERROR_INPUT,
			       "it has a larger event than when it was surveyed");
}

NO_INLINE int cpu_buffers_add_any(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				  struct span payload)
{
	uint8_t *room;

	if (cpu_buffers_reserve(buffers, cpu, time, payload.size, &room) < 0)
		return -1;
	memcpy(room, payload.data, payload.size);
	return 0;
}

void cpu_buffers_add_loss(struct cpu_buffers *buffers, uint32_t cpu, uint64_t count)
{
	struct cpu_buffer *buffer = &buffers->cpus[cpu];

	buffer->lost = add_saturating(buffer->lost, count);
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
}
