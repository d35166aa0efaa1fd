// SPDX-License-Identifier: MIT
#include "tracedat/perf_events.h"

#include "tracedat/stack_events.h"

#define SAMPLE_TEXT_OFFSET 36U
#define SAMPLE_TEXT_MOST 1024U

static void describe_sample(struct buffer *text)
{
	field_line_put(text, "u64 ip", COMMON_SIZE, 8, false);
	field_line_put(text, "u64 period", COMMON_SIZE + 8, 8, false);
	field_line_put(text, "u64 addr", COMMON_SIZE + 16, 8, false);
	field_line_put(text, "__data_loc char[] symbol", SAMPLE_TEXT_OFFSET - 4, 4, true);
	buffer_put_text(text, "\nprint fmt: \"ip=0x%llx symbol=%s period=%llu addr=0x%llx\", "
			      "REC->ip, __get_str(symbol), REC->period, REC->addr\n");
}

int sample_events_declare(struct tracedat *dat)
{
	const struct event_types *types = &dat->trace->types;

	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];
		struct stored_format *format;

		if (type->format || !dat->setup->selection->keeps_type[i])
			continue;
		format = formats_add(dat->setup->ctx, &dat->formats, type->system, type->name);
		if (!format)
			return -1;
		describe_sample(&format->text);
		dat->formats.by_type[i] = format;
		dat->largest_added_payload = SAMPLE_TEXT_OFFSET + SAMPLE_TEXT_MOST + 1;
	}
	return 0;
}

int sample_event_write(struct tracedat *dat, const struct event *event)
{
	struct stored_format *format = dat->formats.by_type[event->type->index];
	struct buffer *payload = added_event_begin(&dat->buffers, format, event->tid);
	const struct event_detail *detail = event->detail;

	buffer_put_number(payload, detail->ip, 8);
	buffer_put_number(payload, detail->period, 8);
	buffer_put_number(payload, detail->address, 8);
	buffer_put_zeros(payload, 4);
	dat->writer.wanted_kernel_symbols |= detail->in_kernel;
	if (!(detail->in_kernel ? ksyms_describe(&dat->setup->symbols->kernel, detail->ip, payload)
				: put_user_place(payload, dat, detail, detail->ip)))
		buffer_put_text(payload, "[unknown]");
	payload->size = MIN(payload->size, SAMPLE_TEXT_OFFSET + SAMPLE_TEXT_MOST);
	added_event_end_text(payload, SAMPLE_TEXT_OFFSET);
	return added_event_write(&dat->buffers, format, event->cpu, event->time);
}

int lost_event_declare(struct tracedat *dat)
{
	if (!dat->trace->lost)
		return 0;
	dat->lost = formats_add(dat->setup->ctx, &dat->formats, "perf", "perf_lost");
	if (!dat->lost)
		return -1;
	field_line_put(&dat->lost->text, "u64 count", COMMON_SIZE, 8, false);
	buffer_put_text(&dat->lost->text, "\nprint fmt: \"count=%llu\", REC->count\n");
	return 0;
}

int lost_event_write(struct tracedat *dat, uint32_t cpu)
{
	const struct cpu_buffer *buffer = &dat->buffers.cpus[cpu];

	buffer_put_number(added_event_begin(&dat->buffers, dat->lost, buffer->running),
			  buffer->lost, 8);
	return added_event_write(&dat->buffers, dat->lost, cpu, buffer->lost_at);
}
