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
static int hand_over_loss(struct pipeline *pipeline, uint32_t cpu, uint64_t time)
{
	struct loss loss = { time, cpu, pipeline->cpus[cpu].pending_loss };

	pipeline->cpus[cpu].pending_loss = 0;
	return pipeline->writer->loss(pipeline->writer, &loss);
}

int pipeline_any_event(struct pipeline *pipeline, const struct event *event)
{
	struct pipeline_cpu *cpu = &pipeline->cpus[event->cpu];
	struct event shifted = *event;

	if (pipeline->is_filtering) {
		enum filter_result result = selection_test(pipeline->setup->selection, event);

		if (result != FILTER_KEEPS) {
			pipeline->results[result]++;
			return 0;
		}
	}
	if (shift(pipeline, &shifted.time) < 0 ||
	    (cpu->pending_loss && hand_over_loss(pipeline, event->cpu, shifted.time) < 0))
		return -1;
	pipeline->first_time = MIN(pipeline->first_time, event->time);
	cpu->has_events = true;
	cpu->is_clear = !pipeline->is_filtering && !pipeline->setup->time_shift;
	return pipeline_hand_over(pipeline, &shifted, event->time);
}

void pipeline_loss(struct pipeline *pipeline, uint32_t cpu, uint64_t time, uint64_t count)
{
	struct pipeline_cpu *own = &pipeline->cpus[cpu];

	if (!id_list_has(&pipeline->setup->selection->filter->cpus, cpu))
		return;
	own->pending_loss = add_saturating(own->pending_loss, count);
	own->is_clear = false;
	if (!own->has_events)
		own->last_time = MAX(own->last_time, time);
}

/* It is just after the CPU's last event, where the thread that is running is still known. */
static uint64_t time_of_last_loss(const struct pipeline *pipeline, const struct pipeline_cpu *cpu)
{
	const struct filter *filter = pipeline->setup->selection->filter;
	uint64_t time = cpu->last_time;

	if (!cpu->has_events && time)
		return filter->by_time ? MIN(MAX(time, filter->start), filter->stop) : time;
	if (!cpu->has_events)
		time = pipeline->last_time;
	return time + (time < UINT64_MAX && !(filter->by_time && time >= filter->stop));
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

	for (size_t i = 0; i < trace->types.all.count; i++)
		pipeline->results[FILTER_KEEPS] += pipeline->kept_by_type[i];
	pipeline_loss(pipeline, find_last_event(pipeline), 0, unplaced_loss);
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		uint64_t time = time_of_last_loss(pipeline, &pipeline->cpus[cpu]);

		if (pipeline->cpus[cpu].pending_loss &&
		    (shift(pipeline, &time) < 0 || hand_over_loss(pipeline, cpu, time) < 0))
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
