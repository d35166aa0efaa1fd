// SPDX-License-Identifier: MIT
#include "tracedat/perf_events.h"

#include "base/text.h"

#define SYMBOL_LOCATION (COMMON_SIZE + 24U)
#define FUNCTION_LOCATION (COMMON_SIZE + 28U)
#define COUNTER_NAME_LOCATION (COMMON_SIZE + 8U)

static void describe_sample(struct buffer *text)
{
	field_line_put(text, "u64 ip", COMMON_SIZE, 8, false);
	field_line_put(text, "u64 period", COMMON_SIZE + 8, 8, false);
	field_line_put(text, "u64 addr", COMMON_SIZE + 16, 8, false);
	field_line_put(text, "__data_loc char[] symbol", SYMBOL_LOCATION, 4, true);
	field_line_put(text, "__data_loc char[] function", FUNCTION_LOCATION, 4, true);
	/* The high half of a __data_loc is the size, with the NUL. */
	buffer_put_text(text, "\nprint fmt: \"ip=0x%llx symbol=%s period=%llu addr=0x%llx%s%s\", "
			      "REC->ip, __get_str(symbol), REC->period, REC->addr, "
			      "REC->function > 0x1ffff ? \" in \" : \"\", __get_str(function)\n");
}

int perf_events_declare_samples(struct tracedat *dat)
{
	const struct writer_setup *setup = dat->setup;
	const struct event_types *types = &dat->trace->types;

	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];
		struct stored_format *format;

		if (type->kind != EVENT_SAMPLE || !setup->selection->keeps_type[i])
			continue;
		format = formats_add(setup->ctx, &dat->formats, type->system, type->name);
		if (!format)
			return -1;
		describe_sample(&format->text);
		dat->formats.by_type[i] = format;
	}
	return frame_texts_init(setup->ctx, &dat->places, setup->symbols, STYLE_PLACE);
}

static void describe_lost(struct buffer *text)
{
	field_line_put(text, "u64 count", COMMON_SIZE, 8, false);
	buffer_put_text(text, "\nprint fmt: \"count=%llu\", REC->count\n");
}

static void describe_counter(struct buffer *text)
{
	field_line_put(text, "u64 change", COMMON_SIZE, 8, false);
	field_line_put(text, "__data_loc char[] name", COUNTER_NAME_LOCATION, 4, true);
	buffer_put_text(text,
			"\nprint fmt: \"name=%s change=%llu\", __get_str(name), REC->change\n");
}

static void describe_running(struct buffer *text)
{
	field_line_put(text, "pid_t pid", COMMON_SIZE, 4, true);
	buffer_put_text(text, "\nprint fmt: \"pid=%d\", REC->pid\n");
}

static void describe_gap(struct buffer *text)
{
	field_line_put(text, "u32 cpu", COMMON_SIZE, 4, false);
	buffer_put_text(text,
			"\nprint fmt: \"what runs next on CPU %u was not recorded\", REC->cpu\n");
}

int perf_events_declare(struct tracedat *dat)
{
	const struct trace *trace = dat->trace;
	bool has_detail =
		trace->has_kernel_stacks || trace->has_user_stacks || trace->counters.count;
	const struct {
		bool is_needed;
		struct stored_format **format;
		const char *name;
		void (*describe)(struct buffer *text);
	} events[] = {
		{ trace->lost != 0, &dat->lost, "perf_lost", describe_lost },
		{ trace->counters.count != 0, &dat->counter, "perf_counter", describe_counter },
		{ has_detail && !dat->setup->options->stack_rows, &dat->running, "perf_running",
		  describe_running },
		{ trace->has_gaps, &dat->gap, "perf_gap", describe_gap },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (!events[i].is_needed)
			continue;
		*events[i].format =
			formats_add(dat->setup->ctx, &dat->formats, "perf", events[i].name);
		if (!*events[i].format)
			return -1;
		events[i].describe(&(*events[i].format)->text);
	}
	return 0;
}

static void put_text_field(struct buffer *payload, size_t location, struct span text)
{
	size_t offset = payload->size;

	buffer_put(payload, text.data, text.size);
	added_event_end_text(payload, location, offset);
}

int perf_events_write_sample(struct tracedat *dat, const struct event *event)
{
	struct stored_format *format = dat->formats.by_type[event->type->index];
	struct buffer *payload = added_event_begin(&dat->buffers, format, event->tid);
	const struct event_detail *detail = event->detail;
	struct span place;
	uint64_t handle;

	if (frame_texts_trim(&dat->places) < 0 ||
	    frame_cache_get(&dat->places.cache, detail->in_kernel ? &KERNEL_SPACE : &detail->space,
			    detail->ip, true, &handle) < 0)
		return -1;
	place = frame_text(&dat->places, handle);
	dat->writer.wanted_kernel_symbols |= detail->in_kernel;
	buffer_put_number(payload, detail->ip, 8);
	buffer_put_number(payload, detail->period, 8);
	buffer_put_number(payload, detail->address, 8);
	buffer_put_number(payload, 0, 8); /* the two locations */
	put_text_field(payload, SYMBOL_LOCATION, text_take_until(&place, '\0'));
	put_text_field(payload, FUNCTION_LOCATION, place);
	return added_event_write(&dat->buffers, format, event->cpu, event->time);
}

int perf_events_write_counters(struct tracedat *dat, const struct event *event)
{
	const struct trace *trace = dat->trace;

	for (size_t i = 0; i < event->detail->counter_count; i++) {
		const struct counter *counter = &event->detail->counters[i];
		struct buffer *payload = added_event_begin(&dat->buffers, dat->counter, event->tid);

		buffer_put_number(payload, counter->change, 8);
		buffer_put_number(payload, 0, 4); /* the name's location */
		put_text_field(payload, COUNTER_NAME_LOCATION,
			       span_of(interned_name(&trace->names,
						     trace->counters.items[counter->index])));
		if (added_event_write(&dat->buffers, dat->counter, event->cpu, event->time) < 0)
			return -1;
	}
	return 0;
}

int perf_events_write_lost(struct tracedat *dat, uint32_t cpu)
{
	const struct cpu_buffer *buffer = &dat->buffers.cpus[cpu];

	buffer_put_number(added_event_begin(&dat->buffers, dat->lost, buffer->running),
			  buffer->lost, 8);
	return added_event_write(&dat->buffers, dat->lost, cpu, buffer->lost_at);
}

int perf_events_write_running(struct tracedat *dat, uint32_t cpu, uint64_t time)
{
	int32_t tid = dat->buffers.cpus[cpu].running;

	buffer_put_number(added_event_begin(&dat->buffers, dat->running, tid), (uint32_t)tid, 4);
	return added_event_write(&dat->buffers, dat->running, cpu, time);
}

int perf_events_write_gap(struct tracedat *dat, const struct gap *gap)
{
	dat->buffers.cpus[gap->cpu].running = UNKNOWN_THREAD;
	buffer_put_number(added_event_begin(&dat->buffers, dat->gap, UNKNOWN_THREAD), gap->cpu, 4);
	return added_event_write(&dat->buffers, dat->gap, gap->cpu, gap->time);
}
