// SPDX-License-Identifier: MIT
#include "trace/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

int pipeline_init(struct pipeline *pipeline, const struct writer_setup *setup,
		  struct writer *writer)
{
	const struct trace *trace = setup->trace;

	*pipeline = (struct pipeline){
		.setup = setup,
		.writer = writer,
		.is_filtering = filter_is_set(setup->selection->filter),
		.cpus = allocate(setup->ctx, trace->cpu_count, sizeof(*pipeline->cpus)),
		.kept_by_type = allocate(setup->ctx, trace->types.all.count, sizeof(uint64_t)),
		.first_time = UINT64_MAX,
		.first_switch = UINT64_MAX,
	};
	return pipeline->cpus && pipeline->kept_by_type ? 0 : -1;
}

static int shift(const struct pipeline *pipeline, uint64_t *time)
{
	int64_t by = pipeline->setup->time_shift, shifted;

	if (!by)
		return 0;
	/* KernelShark takes times from 2^63 on for negative. */
	if (__builtin_add_overflow(*time, by, &shifted) || shifted < 0)
		return fail(pipeline->setup->ctx, ERROR_TIME,
			    "a shift of %" PRId64 " ns takes the event at %" PRIu64
			    " ns below zero or past 2^63; choose another --time-offset",
			    by, *time);
	*time = (uint64_t)shifted;
	return 0;
}

/* `time` is shifted already. */
static int hand_over_loss(struct pipeline *pipeline, uint32_t cpu, uint64_t time, bool is_at_end)
{
	struct loss loss = { time, cpu, pipeline->cpus[cpu].pending_loss, is_at_end };

	pipeline->cpus[cpu].pending_loss = 0;
	return pipeline->writer->loss(pipeline->writer, &loss);
}

static void note_switch_time(struct pipeline *pipeline, uint32_t cpu, uint64_t time)
{
	pipeline->cpus[cpu].last_switch = time;
	pipeline->cpus[cpu].shows_thread = true;
	pipeline->first_switch = MIN(pipeline->first_switch, time);
	pipeline->last_switch = MAX(pipeline->last_switch, time);
}

int pipeline_hand_over_sample(struct pipeline *pipeline, const struct event *event, uint64_t time)
{
	if (event->type->lacks_payloads)
		note_switch_time(pipeline, event->cpu, time);
	else
		pipeline->cpus[event->cpu].last_time = time;
	return pipeline->writer->sample(pipeline->writer, event);
}

int pipeline_any_event(struct pipeline *pipeline, const struct event *event)
{
	struct pipeline_cpu *cpu = &pipeline->cpus[event->cpu];
	uint64_t time = event->time;
	struct event shifted;

	if (pipeline->is_filtering) {
		enum filter_result result = selection_test(pipeline->setup->selection, event);

		cpu->last_seen = event->time;
		if (result != FILTER_KEEPS) {
			pipeline->results[result]++;
			return 0;
		}
	}
	if (shift(pipeline, &time) < 0 ||
	    (cpu->pending_loss && hand_over_loss(pipeline, event->cpu, time, false) < 0))
		return -1;
	if (!event->type->lacks_payloads) {
		pipeline->first_time = MIN(pipeline->first_time, event->time);
		cpu->has_events = cpu->shows_thread = true;
		cpu->takes_short_way = !pipeline->is_filtering && !pipeline->setup->time_shift;
	}
	if (time == event->time)
		return pipeline_hand_over(pipeline, event, time);
	shifted = *event;
	shifted.time = time;
	return pipeline_hand_over(pipeline, &shifted, event->time);
}

/* A switch is kept for either of its threads, and one that the filters drop becomes unknown. */
static bool keeps_switch(const struct pipeline *pipeline, struct context_switch *change)
{
	const struct selection *selection = pipeline->setup->selection;

	if (!selection_keeps_thread(selection, change->prev_tid, change->time)) {
		change->prev_tid = UNKNOWN_THREAD;
		change->reason = SWITCH_SLEEPS;
	}
	if (!selection_keeps_thread(selection, change->next_tid, change->time))
		change->next_tid = UNKNOWN_THREAD;
	return (change->prev_tid != UNKNOWN_THREAD || change->next_tid != UNKNOWN_THREAD) &&
	       selection->keeps_type[selection->trace->added_switches->index] &&
	       filter_keeps_instant(selection->filter, change->cpu, change->time);
}

int pipeline_switch(struct pipeline *pipeline, struct context_switch change)
{
	struct pipeline_cpu *cpu = &pipeline->cpus[change.cpu];

	cpu->last_seen = change.time;
	if (pipeline->is_filtering && !keeps_switch(pipeline, &change))
		return 0;
	pipeline->switches++;
	note_switch_time(pipeline, change.cpu, change.time);
	if (shift(pipeline, &change.time) < 0 ||
	    (cpu->pending_loss && hand_over_loss(pipeline, change.cpu, change.time, false) < 0))
		return -1;
	return pipeline->writer->context_switch(pipeline->writer, &change);
}

int pipeline_gap(struct pipeline *pipeline, struct gap gap)
{
	struct pipeline_cpu *cpu = &pipeline->cpus[gap.cpu];

	/* Another run may have had events on the CPU since the thread was last seen. */
	gap.time = MAX(gap.time, MAX(cpu->last_time, cpu->last_switch));
	if (!cpu->shows_thread ||
	    !filter_keeps_instant(pipeline->setup->selection->filter, gap.cpu, gap.time))
		return 0;
	cpu->last_switch = gap.time;
	cpu->shows_thread = cpu->takes_short_way = false;
	return shift(pipeline, &gap.time) < 0 ? -1 : pipeline->writer->gap(pipeline->writer, &gap);
}

/* The events went missing after the last one that was seen on the CPU, and before `time`. */
static bool overlaps_window(const struct filter *filter, uint64_t last_seen, uint64_t time)
{
	return !filter->by_time || (last_seen < filter->stop && (!time || time > filter->start));
}

void pipeline_loss(struct pipeline *pipeline, uint32_t cpu, uint64_t time, uint64_t count)
{
	const struct filter *filter = pipeline->setup->selection->filter;
	struct pipeline_cpu *own = &pipeline->cpus[cpu];

	if (!count || !id_list_has(&filter->cpus, cpu) ||
	    !overlaps_window(filter, own->last_seen, time))
		return;
	own->pending_loss = add_saturating(own->pending_loss, count);
	own->loss_time = MAX(own->loss_time, time);
	own->takes_short_way = false;
}

/* Just after `time`, unless that is outside --time. */
static uint64_t just_after(const struct filter *filter, uint64_t time)
{
	return time + (time < UINT64_MAX && !(filter->by_time && time >= filter->stop));
}

/* Where to show a loss that nothing follows. The time must bear the shift, as kept events' do. */
static uint64_t time_of_last_loss(const struct pipeline *pipeline, const struct pipeline_cpu *cpu)
{
	const struct filter *filter = pipeline->setup->selection->filter;
	uint64_t earliest_shiftable = (uint64_t)-MIN(pipeline->setup->time_shift, 0);
	bool trace_is_empty = pipeline->first_time > pipeline->last_time;

	/* Just after the CPU's last row, the thread that is running is still known. */
	if (cpu->has_events || cpu->last_switch)
		return just_after(filter, MAX(cpu->last_time, cpu->last_switch));
	if (trace_is_empty)
		return just_after(filter,
				  MAX(cpu->loss_time, MAX(filter->start, earliest_shiftable)));
	if (!cpu->loss_time)
		return just_after(filter, pipeline->last_time);
	return MIN(MAX(cpu->loss_time, pipeline->first_time),
		   filter->by_time ? filter->stop : UINT64_MAX);
}

/* Sets `last_time`, and returns the CPU of that event. */
static uint32_t find_last_event(struct pipeline *pipeline)
{
	uint32_t last_cpu = 0;

	for (uint32_t cpu = 0; cpu < pipeline->setup->trace->cpu_count; cpu++) {
		const struct pipeline_cpu *own = &pipeline->cpus[cpu];

		if (own->has_events && own->last_time >= pipeline->last_time) {
			pipeline->last_time = own->last_time;
			last_cpu = cpu;
		}
	}
	return last_cpu;
}

int pipeline_finish(struct pipeline *pipeline, uint64_t unplaced_loss)
{
	const struct trace *trace = pipeline->setup->trace;
	uint32_t last_cpu;

	for (size_t i = 0; i < trace->types.all.count; i++)
		pipeline->results[FILTER_KEEPS] += pipeline->kept_by_type[i];
	last_cpu = find_last_event(pipeline);
	if (pipeline->first_time > pipeline->last_time) {
		pipeline->first_time = pipeline->first_switch;
		pipeline->last_time = pipeline->last_switch;
	}
	pipeline_loss(pipeline, last_cpu, 0, unplaced_loss);
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		uint64_t time = time_of_last_loss(pipeline, &pipeline->cpus[cpu]);

		if (pipeline->cpus[cpu].pending_loss &&
		    (shift(pipeline, &time) < 0 || hand_over_loss(pipeline, cpu, time, true) < 0))
			return -1;
	}
	return 0;
}

void pipeline_free(struct pipeline *pipeline)
{
	free(pipeline->cpus);
	free(pipeline->kept_by_type);
	*pipeline = (struct pipeline){ 0 };
}
