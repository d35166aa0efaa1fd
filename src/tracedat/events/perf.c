// SPDX-License-Identifier: MIT
#include "tracedat/events/perf.h"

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

int perf_events_declare_samples(struct perf_events *perf, struct added_events *added)
{
	const struct writer_setup *setup = added->setup;
	const struct event_types *types = &setup->trace->types;

	*perf = (struct perf_events){ .added = added };
	frame_texts_init(&perf->places, setup, STYLE_PLACE, 0);
	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];
		struct stored_format *format;

		if (type->kind != EVENT_SAMPLE || !setup->selection->keeps_type[i])
			continue;
		format = formats_add(setup->ctx, perf->added->formats, type->system, type->name);
		if (!format)
			return -1;
		describe_sample(&format->text);
		perf->added->formats->by_type[i] = format;
	}
	return 0;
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

int perf_events_declare_others(struct perf_events *perf)
{
	const struct trace *trace = perf->added->setup->trace;
	bool has_detail =
		trace->has_kernel_stacks || trace->has_user_stacks || trace->counters.count;
	const struct {
		bool is_needed;
		struct stored_format **format;
		const char *name;
		void (*describe)(struct buffer *text);
	} events[] = {
		{ trace->lost != 0, &perf->lost, "perf_lost", describe_lost },
		{ trace->counters.count != 0, &perf->counter, "perf_counter", describe_counter },
		{ has_detail && !perf->added->setup->options->stack_rows, &perf->running,
		  "perf_running", describe_running },
		{ trace_has_gaps(trace), &perf->gap, "perf_gap", describe_gap },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (!events[i].is_needed)
			continue;
		*events[i].format = formats_add(perf->added->setup->ctx, perf->added->formats,
						"perf", events[i].name);
		if (!*events[i].format)
			return -1;
		events[i].describe(&(*events[i].format)->text);
	}
	return 0;
}

int perf_events_write_sample(struct perf_events *perf, const struct event *event)
{
	struct stored_format *format = perf->added->formats->by_type[event->type->index];
	struct buffer *payload = added_event_begin(perf->added, format, event->tid);
	const struct event_detail *detail = event->detail;
	struct span place;
	uint64_t handle;

	frame_texts_trim(&perf->places);
	if (frame_cache_get(&perf->places.cache, detail->in_kernel ? &KERNEL_SPACE : &detail->space,
			    detail->ip, true, &handle) < 0)
		return -1;
	place = frame_text(&perf->places, handle);
	buffer_put_number(payload, detail->ip, 8);
	buffer_put_number(payload, detail->period, 8);
	buffer_put_number(payload, detail->address, 8);
	buffer_put_number(payload, 0, 8); /* the two locations */
	added_event_put_text(payload, SYMBOL_LOCATION, text_take_until(&place, '\0'));
	added_event_put_text(payload, FUNCTION_LOCATION, place);
	return added_event_write(perf->added, format, event->cpu, event->time, NULL);
}

int perf_events_write_counters(struct perf_events *perf, const struct event *event)
{
	const struct trace *trace = perf->added->setup->trace;

	for (size_t i = 0; i < event->detail->counter_count; i++) {
		const struct counter *counter = &event->detail->counters[i];
		struct buffer *payload = added_event_begin(perf->added, perf->counter, event->tid);

		buffer_put_number(payload, counter->change, 8);
		buffer_put_number(payload, 0, 4); /* the name's location */
		added_event_put_text(payload, COUNTER_NAME_LOCATION,
				     span_of(interned_name(&trace->names,
							   trace->counters.items[counter->index])));
		if (added_event_write(perf->added, perf->counter, event->cpu, event->time, NULL) <
		    0)
			return -1;
	}
	return 0;
}

int perf_events_write_lost(struct perf_events *perf, const struct loss *loss)
{
	buffer_put_number(added_event_begin(perf->added, perf->lost, loss->tid), loss->count, 8);
	return added_event_write(perf->added, perf->lost, loss->cpu, loss->time, NULL);
}

int perf_events_write_running(struct perf_events *perf, const struct event *sched_switch)
{
	int32_t tid = thread_running_after(sched_switch, perf->added->setup->trace->big_endian);

	buffer_put_number(added_event_begin(perf->added, perf->running, tid), (uint32_t)tid, 4);
	return added_event_write(perf->added, perf->running, sched_switch->cpu, sched_switch->time,
				 NULL);
}

int perf_events_write_gap(struct perf_events *perf, const struct gap *gap)
{
	buffer_put_number(added_event_begin(perf->added, perf->gap, UNKNOWN_THREAD), gap->cpu, 4);
	return added_event_write(perf->added, perf->gap, gap->cpu, gap->time, NULL);
}
