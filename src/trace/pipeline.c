// SPDX-License-Identifier: MIT
#include "trace/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct time_range no_times = { UINT64_MAX, 0 };

static void widen(struct time_range *range, uint64_t time)
{
	range->first = MIN(range->first, time);
	range->last = MAX(range->last, time);
}

static int check_shift(const struct pipeline *pipeline, uint64_t time)
{
	int64_t by = pipeline->setup->time_shift, shifted;

	/* KernelShark takes times from 2^63 on for negative. */
	if (by && (__builtin_add_overflow(time, by, &shifted) || shifted < 0))
		return fail(pipeline->setup->ctx, ERROR_TIME,
			    "a shift of %" PRId64 " ns takes the event at %" PRIu64
			    " ns below zero or past 2^63; choose another --time-offset",
			    by, time);
	return 0;
}

/* Comes before anything is handed over at `time`, and hands over the loss that it follows. */
static int make_ready(struct pipeline *pipeline, uint32_t cpu, uint64_t time, bool is_at_end)
{
	struct pipeline_cpu *own = &pipeline->cpus[cpu];
	struct loss loss = { time, cpu, own->last_thread, own->pending_loss, is_at_end };

	if (check_shift(pipeline, time) < 0)
		return -1;
	if (!own->pending_loss)
		return 0;
	own->pending_loss = 0;
	return pipeline->is_foreseeing ? 0 : pipeline->sink->loss(pipeline->sink, &loss);
}

static int track(struct pipeline *pipeline, const struct event *event)
{
	bool big_endian = pipeline->big_endian;
	const struct format *format = event->type->format;
	struct context_switch change = { event->time,    event->cpu,
					 event->tid,     thread_running_after(event, big_endian),
					 ADDED_PRIORITY, STATE_UNKNOWN };
	uint64_t value;

	if (!format || format->role != ROLE_SWITCH)
		return tracker_see_event(&pipeline->tracker, event->cpu, event->time, event->tid,
					 event->records);
	if (format->subject_priority &&
	    field_number(format->subject_priority, event->payload, big_endian, &value))
		change.next_priority = (int32_t)value;
	if (format->prev_state &&
	    field_number(format->prev_state, event->payload, big_endian, &value))
		change.prev_state = thread_state_of(value);
	return tracker_see_sched_switch(&pipeline->tracker, change, event->records,
					event->type->is_partial);
}

static void count_other(struct pipeline *pipeline, uint32_t cpu, uint64_t time)
{
	pipeline->cpus[cpu].last_other = time;
	widen(&pipeline->counts.all, time);
}

static void count_event(struct pipeline *pipeline, const struct event *event)
{
	const struct writer_setup *setup = pipeline->setup;
	struct pipeline_cpu *cpu = &pipeline->cpus[event->cpu];

	pipeline->counts.kept_by_type[event->type->index]++;
	cpu->tracepoints += event->payload.size != 0;
	cpu->last_thread = thread_running_after(event, pipeline->big_endian);
	cpu->may_have_gap = true;
	if (event->type->lacks_payloads) {
		count_other(pipeline, event->cpu, event->time);
		return;
	}
	widen(&pipeline->counts.events, event->time);
	cpu->last_event = event->time;
	cpu->has_events = true;
	cpu->takes_short_way = !pipeline->is_filtering && !pipeline->is_tracking &&
			       !pipeline->is_foreseeing && !setup->time_shift;
}

/* A switch is kept for either of its threads, and one that the filters drop becomes unknown. */
static bool keeps_switch(const struct selection *selection, struct context_switch *change)
{
	if (!selection_keeps_thread(selection, change->prev_tid, change->time)) {
		change->prev_tid = UNKNOWN_THREAD;
		change->prev_state = STATE_SLEEPING;
	}
	if (!selection_keeps_thread(selection, change->next_tid, change->time))
		change->next_tid = UNKNOWN_THREAD;
	return (change->prev_tid != UNKNOWN_THREAD || change->next_tid != UNKNOWN_THREAD) &&
	       selection_adds_switches(selection) &&
	       filter_keeps_instant(selection->filter, change->cpu, change->time);
}

static int add_switch(struct pipeline *pipeline, struct context_switch change)
{
	struct pipeline_cpu *cpu = &pipeline->cpus[change.cpu];

	if (pipeline->is_filtering && !keeps_switch(pipeline->setup->selection, &change))
		return 0;
	if (make_ready(pipeline, change.cpu, change.time, false) < 0)
		return -1;
	pipeline->counts.switches++;
	count_other(pipeline, change.cpu, change.time);
	cpu->last_thread = change.next_tid;
	cpu->may_have_gap = true;
	return pipeline->is_foreseeing ? 0
				       : pipeline->sink->context_switch(pipeline->sink, &change);
}

/* Comes before the tracker sees `time`. Whoever is on the CPU as --time begins comes in then. */
static int enter_window(struct pipeline *pipeline, uint32_t cpu, uint64_t time)
{
	uint64_t start = pipeline->setup->selection->filter->start;
	struct pipeline_cpu *own = &pipeline->cpus[cpu];

	if (own->has_reached_window || time < start)
		return 0;
	own->has_reached_window = true;
	if (!start)
		return 0;
	return add_switch(pipeline,
			  (struct context_switch){ start, cpu, UNKNOWN_THREAD,
						   tracker_followed_thread(&pipeline->tracker, cpu),
						   ADDED_PRIORITY, STATE_SLEEPING });
}

int pipeline_any_event(struct pipeline *pipeline, const struct event *event)
{
	if (pipeline->is_tracking &&
	    (enter_window(pipeline, event->cpu, event->time) < 0 || track(pipeline, event) < 0))
		return -1;
	pipeline->cpus[event->cpu].last_seen = event->time;
	if (pipeline->is_filtering) {
		enum filter_result result = selection_test(pipeline->setup->selection, event);

		if (result != FILTER_KEEPS) {
			pipeline->counts.results[result]++;
			return 0;
		}
	}
	if (make_ready(pipeline, event->cpu, event->time, false) < 0)
		return -1;
	count_event(pipeline, event);
	return pipeline->is_foreseeing ? 0 : writer_take_event(pipeline->sink, event);
}

static int take_added_switch(struct tracker_listener *listener, struct context_switch change)
{
	struct pipeline *pipeline = container_of(listener, struct pipeline, listener);

	pipeline->cpus[change.cpu].last_seen = change.time;
	return enter_window(pipeline, change.cpu, change.time) < 0 ? -1
								   : add_switch(pipeline, change);
}

static int take_gap(struct tracker_listener *listener, struct gap gap)
{
	struct pipeline *pipeline = container_of(listener, struct pipeline, listener);
	struct pipeline_cpu *cpu = &pipeline->cpus[gap.cpu];

	if (enter_window(pipeline, gap.cpu, gap.time) < 0)
		return -1;
	/* Another run may have had events on the CPU since the thread was last seen. */
	gap.time = MAX(gap.time, MAX(cpu->last_event, cpu->last_other));
	if (!cpu->may_have_gap ||
	    !filter_keeps_instant(pipeline->setup->selection->filter, gap.cpu, gap.time))
		return 0;
	cpu->last_other = gap.time;
	cpu->last_thread = UNKNOWN_THREAD;
	cpu->may_have_gap = cpu->takes_short_way = false;
	if (check_shift(pipeline, gap.time) < 0)
		return -1;
	return pipeline->is_foreseeing ? 0 : pipeline->sink->gap(pipeline->sink, &gap);
}

static int take_stint(struct tracker_listener *listener, struct stint stint)
{
	struct pipeline *pipeline = container_of(listener, struct pipeline, listener);
	const struct writer_setup *setup = pipeline->setup;

	if (pipeline->is_foreseeing || stint.until < setup->first_time ||
	    stint.since > setup->last_time ||
	    !id_list_has(&setup->selection->filter->cpus, stint.cpu) ||
	    !selection_keeps_thread(setup->selection, stint.tid, stint.since))
		return 0;
	stint.since = MAX(stint.since, setup->first_time);
	if (stint.until > setup->last_time) {
		stint.until = NEVER;
		stint.end_state = STATE_RUNNING;
	}
	return pipeline->sink->stint(pipeline->sink, &stint);
}

int pipeline_init(struct pipeline *pipeline, const struct writer_setup *setup,
		  struct writer *writer)
{
	const struct trace *trace = setup->trace;
	struct context *ctx = setup->ctx;

	*pipeline = (struct pipeline){
		.listener = { take_added_switch, take_gap, take_stint },
		.setup = setup,
		.writer = writer,
		.is_filtering = filter_is_set(setup->selection->filter),
		.is_tracking = trace->added_switches || writer->stint,
		.has_loss = trace->lost != 0,
		.big_endian = trace->big_endian,
		.cpus = allocate(ctx, trace->cpu_count, sizeof(*pipeline->cpus)),
		.counts.kept_by_type = allocate(ctx, trace->types.all.count, sizeof(uint64_t)),
	};
	pipeline->sink = lookahead_init(&pipeline->lookahead, setup, writer);
	if (!pipeline->cpus || !pipeline->counts.kept_by_type ||
	    breaks_init(ctx, &pipeline->breaks, trace) < 0 ||
	    tracker_init(ctx, &pipeline->tracker, &pipeline->listener, &trace->threads,
			 trace->cpu_count) < 0)
		return -1;
	return writer->stint ? tracker_tell_stints(ctx, &pipeline->tracker,
						   selection_lacks_cpus(setup->selection))
			     : 0;
}

void pipeline_begin_pass(struct pipeline *pipeline)
{
	const struct trace *trace = pipeline->setup->trace;
	uint64_t *kept_by_type = pipeline->counts.kept_by_type;

	pipeline->is_foreseeing = !pipeline->passes++ && pipeline->writer->needs_foresight;
	tracker_begin_pass(&pipeline->tracker);
	memset(pipeline->cpus, 0, trace->cpu_count * sizeof(*pipeline->cpus));
	memset(kept_by_type, 0, trace->types.all.count * sizeof(*kept_by_type));
	pipeline->counts = (struct pass_counts){ .kept_by_type = kept_by_type,
						 .events = no_times,
						 .all = no_times };
}

/* The reader's account of what is missing is the same in every pass. */
static int add_break(struct pipeline *pipeline, uint32_t cpu, struct interval interval)
{
	return pipeline->passes > 1
		       ? 0
		       : breaks_add(pipeline->setup->ctx, &pipeline->breaks, cpu, interval);
}

static bool keeps_break(const struct filter *filter, uint32_t cpu, struct interval interval)
{
	return id_list_has(&filter->cpus, cpu) &&
	       (!filter->by_time ||
		(interval.from < filter->stop && interval.until > filter->start));
}

int pipeline_loss(struct pipeline *pipeline, uint32_t cpu, uint64_t time, uint64_t count)
{
	struct pipeline_cpu *own = &pipeline->cpus[cpu];
	struct interval missing = { MAX(own->last_seen, own->last_event), time ? time : NEVER };

	if (!count || !keeps_break(pipeline->setup->selection->filter, cpu, missing))
		return 0;
	own->pending_loss = add_saturating(own->pending_loss, count);
	own->loss_time = MAX(own->loss_time, time);
	own->takes_short_way = false;
	return add_break(pipeline, cpu, missing);
}

/* The recording was whole up to the end of its run, however long the CPU had been quiet. */
int pipeline_end_run(struct pipeline *pipeline, uint32_t cpu, uint64_t time)
{
	struct interval missing = { time - 1, time };

	if (keeps_break(pipeline->setup->selection->filter, cpu, missing) &&
	    add_break(pipeline, cpu, missing) < 0)
		return -1;
	return tracker_end_run(&pipeline->tracker, cpu, time);
}

/* Just after `time`, unless that is outside --time. */
static uint64_t just_after(const struct filter *filter, uint64_t time)
{
	return time + (time < UINT64_MAX && !(filter->by_time && time >= filter->stop));
}

/* Where to show a loss that nothing follows. */
static uint64_t time_of_last_loss(const struct pipeline *pipeline, const struct pipeline_cpu *cpu)
{
	const struct filter *filter = pipeline->setup->selection->filter;
	struct time_range events = pipeline->counts.events;

	/* Just after the CPU's last row, the thread that is running is still known. */
	if (cpu->has_events || cpu->last_other)
		return just_after(filter, MAX(cpu->last_event, cpu->last_other));
	if (events.first > events.last)
		return just_after(filter, MAX(cpu->loss_time, pipeline->setup->first_time));
	if (!cpu->loss_time)
		return just_after(filter, events.last);
	return MIN(MAX(cpu->loss_time, events.first), filter->by_time ? filter->stop : UINT64_MAX);
}

/* Adds what the short way does not count. Returns the CPU of the last event. */
static uint32_t complete_counts(struct pipeline *pipeline)
{
	const struct trace *trace = pipeline->setup->trace;
	struct pass_counts *counts = &pipeline->counts;
	uint32_t last_cpu = 0;

	for (size_t i = 0; i < trace->types.all.count; i++)
		counts->results[FILTER_KEEPS] += counts->kept_by_type[i];
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		const struct pipeline_cpu *own = &pipeline->cpus[cpu];

		if (own->has_events && own->last_event >= counts->events.last) {
			counts->events.last = own->last_event;
			last_cpu = cpu;
		}
	}
	counts->all.first = MIN(counts->all.first, counts->events.first);
	counts->all.last = MAX(counts->all.last, counts->events.last);
	if (counts->events.first > counts->events.last)
		counts->events = counts->all;
	return last_cpu;
}

int pipeline_end_pass(struct pipeline *pipeline, uint64_t unplaced_loss)
{
	const struct trace *trace = pipeline->setup->trace;

	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		if (enter_window(pipeline, cpu, trace->last_time) < 0 ||
		    tracker_end_pass(&pipeline->tracker, cpu) < 0)
			return -1;
	if (pipeline_loss(pipeline, complete_counts(pipeline), 0, unplaced_loss) < 0)
		return -1;
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		if (pipeline->cpus[cpu].pending_loss &&
		    make_ready(pipeline, cpu, time_of_last_loss(pipeline, &pipeline->cpus[cpu]),
			       true) < 0)
			return -1;
	if (lookahead_flush(&pipeline->lookahead) < 0)
		return -1;
	return pipeline->passes > 1 ? 0 : breaks_seal(pipeline->setup->ctx, &pipeline->breaks);
}

void pipeline_free(struct pipeline *pipeline)
{
	tracker_free(&pipeline->tracker);
	lookahead_free(&pipeline->lookahead);
	breaks_free(&pipeline->breaks);
	free(pipeline->cpus);
	free(pipeline->counts.kept_by_type);
}
