// SPDX-License-Identifier: MIT
/* Turns each item of the ordered stream into what happened, and hands that to the pipeline. */
#include "perf/replay/state.h"

static int enter_lane(struct replay *replay, int32_t perf_tid, uint64_t time, uint32_t *cpu)
{
	*cpu = lanes_find(&replay->found->lanes, perf_tid);
	if (*cpu == NO_INDEX)
		return replay_fail_changed(replay);
	pipeline_loss(replay->pipeline, *cpu, time, replay->loss_without_cpu);
	replay->loss_without_cpu = 0;
	return 0;
}

static uint64_t field_or(const struct sample *sample, size_t offset, uint64_t otherwise,
			 bool big_endian)
{
	return offset ? load64(sample->used.data + offset, big_endian) : otherwise;
}

static void describe_sample(const struct sample *sample, const struct sample_extras *extras,
			    bool big_endian, struct event_detail *detail)
{
	const struct attr *attr = sample->attr;

	if (extras->off_cpu.size) {
		detail->ip = detail->user.depth ? detail->user.frames[0] : 0;
		detail->period = load64(extras->off_cpu.data + 8, big_endian);
		return;
	}
	detail->in_kernel = !sample_is_in_user(sample, big_endian);
	detail->ip = field_or(sample, attr->sample.ip, 0, big_endian);
	detail->address = field_or(sample, attr->sample.addr, 0, big_endian);
	detail->period = field_or(sample, attr->sample.period,
				  attr->by_frequency ? 0 : attr->period, big_endian);
}

static int find_detail(struct replay *replay, uint16_t run, const struct sample *sample,
		       const struct sample_extras *extras, struct event_detail *detail)
{
	const struct source *source = replay->source;
	const struct trace *trace = source->trace;
	uint32_t perf_pid = (uint32_t)sample_perf_ids(sample, extras, trace->big_endian).pid;
	uint32_t maps_id = tasks_scoped_id(&replay->found->tasks, run, perf_pid);

	detail->space.process = perf_pid;
	if (maps_view(source->symbols->maps, maps_id, sample->time, &detail->space.view) < 0)
		return -1;
	if (source->options->stacks && (extras->callchain.size || extras->user_stack.size) &&
	    callchains_resolve(replay->ctx, &replay->found->callchains, sample, extras, maps_id,
			       trace->big_endian, detail) < 0)
		return -1;
	if ((detail->kernel.depth && !trace->has_kernel_stacks) ||
	    (detail->user.depth && !trace->has_user_stacks))
		return replay_fail_changed(replay);
	if (extras->counters.size && source->options->other_samples) {
		detail->counters = replay->counters.read.items;
		detail->counter_count = replay->counters.read.count;
	}
	if (!sample->payload.size)
		describe_sample(sample, extras, trace->big_endian, detail);
	return 0;
}

static bool has_detail(const struct recording_options *options, const struct sample *sample,
		       const struct sample_extras *extras)
{
	return !sample->payload.size || (options->other_samples && extras->counters.size) ||
	       (options->stacks && (extras->callchain.size || extras->user_stack.size));
}

int deliver_sample(struct replay *replay, uint16_t file, const struct sample *sample,
		   const struct sample_extras *extras)
{
	bool big_endian = replay->source->trace->big_endian;
	int32_t perf_tid = sample_perf_ids(sample, extras, big_endian).tid;
	uint16_t run = replay->found->files[file].run;
	struct event event = { .time = sample->time,
			       .type = sample->attr->event_type,
			       .cpu = sample->cpu };
	struct event_detail detail = { 0 };

	if (sample->payload.size)
		event = tracepoint_event(sample, big_endian);
	else
		event.tid = tasks_kernel_tid(&replay->found->tasks, run, perf_tid, sample->time);
	if (sample->cpu == NO_CPU &&
	    enter_lane(replay, sample_lane_tid(sample, big_endian), sample->time, &event.cpu) < 0)
		return -1;
	if (replay->found->files[file].adds_switches && !extras->off_cpu.size &&
	    switches_see_event(&replay->switches, run, &event, perf_tid, big_endian) < 0)
		return -1;
	if (has_detail(replay->source->options, sample, extras) &&
	    pipeline_keeps(replay->pipeline, &event)) {
		if (find_detail(replay, run, sample, extras, &detail) < 0)
			return -1;
		event.detail = &detail;
	}
	return pipeline_event(replay->pipeline, &event);
}

int deliver_switch(struct replay *replay, uint16_t file, struct switch_record record)
{
	const struct file_findings *own = &replay->found->files[file];

	if (!own->adds_switches)
		return 0;
	if (record.cpu == NO_CPU &&
	    enter_lane(replay, record.perf_tid, record.time, &record.cpu) < 0)
		return -1;
	if (record.kind == SWITCH_EXIT)
		record.is_cpu_wide = own->switches_are_cpu_wide;
	return switches_see_record(&replay->switches, own->run, &record);
}

/* A switch may be among the records that were lost, so no bar goes across the loss. */
int deliver_loss(struct replay *replay, const struct item *item)
{
	uint64_t count = load64(item->bytes.data, HOST_BIG_ENDIAN);
	const struct trace *trace = replay->source->trace;

	if (loss_is_harmless(&replay->found->loss, item))
		return 0;
	if (item->queue != NO_CPU) {
		if (switches_lose_track(&replay->switches, item->queue, item->time) < 0)
			return -1;
		pipeline_loss(replay->pipeline, item->queue, item->time, count);
		return 0;
	}
	replay->loss_without_cpu = add_saturating(replay->loss_without_cpu, count);
	for (uint32_t lane = replay->cpu_count; trace->added_switches && lane < trace->cpu_count;
	     lane++)
		if (switches_lose_track(&replay->switches, lane, item->time) < 0)
			return -1;
	return 0;
}

static int end_run_on(struct replay *replay, uint32_t cpu, uint64_t time)
{
	if (switches_finish(&replay->switches, cpu) < 0)
		return -1;
	switches_forget(&replay->switches, cpu);
	return pipeline_gap(replay->pipeline, (struct gap){ time, cpu });
}

int deliver_gap(struct replay *replay, const struct item *item)
{
	if (item->queue != NO_CPU)
		return end_run_on(replay, item->queue, item->time);
	for (uint32_t lane = replay->cpu_count; lane < replay->source->trace->cpu_count; lane++)
		if (end_run_on(replay, lane, item->time) < 0)
			return -1;
	return 0;
}
