// SPDX-License-Identifier: MIT
#include "perf/replay.h"

#include "perf/file/open.h"
#include "perf/file/walk.h"
#include "perf/records/counters.h"
#include "perf/records/task.h"

struct replay {
	struct context *ctx;
	const struct source *source;
	struct replay_plan *plan;
	struct pipeline *pipeline;
	uint32_t cpu_count; /* without the lanes */
	struct counters counters;
	uint64_t loss_without_cpu; /* it goes to the lane of the next event */

	/* These are of the file that is being read. */
	struct perf_file *file;
	uint16_t index;
	struct plain_attrs plain; /* whose samples need nothing but their place in the order */
	uint64_t digest;
};

/* The survey passed all that this pass reads, so any surprise has this one cause. */
static int fail_changed(const struct replay *replay)
{
	return fail(replay->ctx, ERROR_INPUT,
		    "the file changed while it was being read; convert it once perf has finished");
}

static HOT_INLINE struct event tracepoint_event(const struct sample *sample, bool big_endian)
{
	return (struct event){ sample->time,
			       sample->attr->event_type,
			       sample->payload,
			       sample->cpu,
			       sample_payload_tid(sample, big_endian),
			       NULL,
			       RECORDS_NOT_USED };
}

static int enter_lane(struct replay *replay, int32_t perf_tid, uint64_t time, uint32_t *cpu)
{
	uint64_t lost = replay->loss_without_cpu;

	*cpu = lanes_find(&replay->plan->lanes, perf_tid);
	if (*cpu == NO_INDEX)
		return fail_changed(replay);
	replay->loss_without_cpu = 0;
	return pipeline_loss(replay->pipeline, *cpu, time, lost);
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

static int find_detail(struct replay *replay, uint16_t run, int32_t perf_pid,
		       const struct sample *sample, const struct sample_extras *extras,
		       struct event_detail *detail)
{
	const struct source *source = replay->source;
	const struct trace *trace = source->trace;
	uint32_t maps_id = history_scoped_id(&replay->plan->history, run, perf_pid);

	detail->space.process = (uint32_t)perf_pid;
	if (maps_view(source->symbols->maps, maps_id, sample->time, &detail->space.view) < 0)
		return -1;
	if (source->options->stacks && (extras->callchain.size || extras->user_stack.size) &&
	    callchains_resolve(replay->ctx, &replay->plan->callchains, sample, extras, maps_id,
			       trace->big_endian, detail) < 0)
		return -1;
	if ((detail->kernel.depth && !trace->has_kernel_stacks) ||
	    (detail->user.depth && !trace->has_user_stacks))
		return fail_changed(replay);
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

/*
 * An off-CPU sample is of another thread than the current one, and has the kernel's ids for it.
 * They share one word, and versions of perf differ in which half is the thread's.
 */
static struct perf_ids off_cpu_ids(const struct trace *trace, struct span off_cpu, uint64_t time)
{
	uint64_t word = load64(off_cpu.data, trace->big_endian);
	int32_t high = (int32_t)(word >> 32), low = (int32_t)(uint32_t)word;
	const struct thread *in_high = threads_find(&trace->threads, high, time);

	return in_high && in_high->process == low ? (struct perf_ids){ low, high }
						  : (struct perf_ids){ high, low };
}

/* By task, an event can also be of a thread that only woke one of those that perf follows. */
static enum switch_records records_for(const struct replay *replay, const struct file_plan *file,
				       const struct sample *sample, int32_t perf_tid)
{
	/* Beside real CPUs, a lane would show its thread running in two places. */
	if (!file->adds_switches || (sample->cpu == NO_CPU && replay->cpu_count))
		return RECORDS_NOT_USED;
	return history_follows(&replay->plan->history, file->run, perf_tid, sample->time)
		       ? RECORDS_OF_THREAD
		       : RECORDS_OF_OTHERS;
}

static int deliver_sample(struct replay *replay, uint16_t file, const struct sample *sample,
			  const struct sample_extras *extras)
{
	bool big_endian = replay->source->trace->big_endian;
	struct perf_ids ids = sample_current_ids(sample, big_endian);
	uint16_t run = replay->plan->files[file].run;
	struct event event = { .time = sample->time,
			       .type = sample->attr->event_type,
			       .cpu = sample->cpu };
	struct event_detail detail = { 0 };

	if (extras->off_cpu.size) {
		ids = off_cpu_ids(replay->source->trace, extras->off_cpu, sample->time);
		event.tid = ids.tid;
	} else {
		if (sample->payload.size)
			event = tracepoint_event(sample, big_endian);
		else
			event.tid = history_kernel_tid(&replay->plan->history, run, ids.tid,
						       sample->time);
		event.records = records_for(replay, &replay->plan->files[file], sample, ids.tid);
	}
	if (sample->cpu == NO_CPU &&
	    enter_lane(replay, sample_lane_tid(sample, big_endian), sample->time, &event.cpu) < 0)
		return -1;
	if (has_detail(replay->source->options, sample, extras) &&
	    pipeline_wants_detail(replay->pipeline, &event)) {
		if (find_detail(replay, run, ids.pid, sample, extras, &detail) < 0)
			return -1;
		event.detail = &detail;
	}
	return pipeline_any_event(replay->pipeline, &event);
}

static int deliver_switch(struct replay *replay, uint16_t file, struct switch_record record)
{
	const struct file_plan *own = &replay->plan->files[file];
	const struct history *history = &replay->plan->history;
	struct tracker *tracker = &replay->pipeline->tracker;
	struct context_switch change = {
		record.time,
		record.cpu,
		history_switched_tid(history, own->run, record.ids.tid, record.time),
		UNKNOWN_THREAD,
		ADDED_PRIORITY,
		record.kind == SWITCH_OUT_PREEMPTED ? STATE_RUNNABLE : STATE_SLEEPING
	};

	if (!own->adds_switches)
		return 0;
	if (record.cpu == NO_CPU &&
	    enter_lane(replay, record.ids.tid, record.time, &change.cpu) < 0)
		return -1;
	if (record.kind == SWITCH_IN || record.kind == SWITCH_EXEC)
		return tracker_come_in(tracker, change.cpu, change.time, change.prev_tid,
				       record.is_cpu_wide);
	if (record.kind == SWITCH_EXIT)
		return own->switches_are_cpu_wide ? 0
						  : tracker_see_exit(tracker, change.cpu,
								     change.time, change.prev_tid);
	if (record.is_cpu_wide)
		change.next_tid =
			history_switched_tid(history, own->run, record.other_perf_tid, record.time);
	return tracker_go_out(tracker, change, record.is_cpu_wide, record.ids.tid == -1);
}

/* An item is of one CPU, or if that is NO_CPU, of all lanes. This is the first of them. */
static uint32_t first_cpu_of(const struct replay *replay, const struct item *item)
{
	return item->queue == NO_CPU ? replay->cpu_count : item->queue;
}

static bool is_cpu_of(const struct replay *replay, const struct item *item, uint32_t cpu)
{
	if (item->queue == NO_CPU)
		return cpu < replay->source->trace->cpu_count;
	return cpu == item->queue && cpu < replay->cpu_count;
}

static int deliver_loss(struct replay *replay, const struct item *item)
{
	uint64_t count = load64(item->bytes.data, HOST_BIG_ENDIAN);

	if (loss_is_harmless(&replay->plan->loss, item))
		return 0;
	for (uint32_t cpu = first_cpu_of(replay, item); is_cpu_of(replay, item, cpu); cpu++)
		if (tracker_lose_track(&replay->pipeline->tracker, cpu, item->time) < 0)
			return -1;
	if (item->queue != NO_CPU)
		return pipeline_loss(replay->pipeline, item->queue, item->time, count);
	replay->loss_without_cpu = add_saturating(replay->loss_without_cpu, count);
	return 0;
}

static int deliver_run_end(struct replay *replay, const struct item *item)
{
	for (uint32_t cpu = first_cpu_of(replay, item); is_cpu_of(replay, item, cpu); cpu++)
		if (pipeline_end_run(replay->pipeline, cpu, item->time) < 0)
			return -1;
	return 0;
}

/* The survey stored the changes, unless the buffer was backward. */
static int read_stored_counters(struct replay *replay, const struct perf_file *file,
				const struct sample *sample, struct span values)
{
	if (sample->attr->backward)
		return counters_subtract(replay->ctx, &replay->counters, &file->attrs, sample,
					 values, file->big_endian);
	return counters_read(replay->ctx, &replay->counters, &file->attrs, sample, values,
			     file->big_endian);
}

static int release_sample(struct replay *replay, const struct item *item)
{
	const struct perf_file *file = replay->source->files[item->file];
	struct sample_extras extras = { 0 };
	struct sample sample;

	if (sample_decode_plain(&file->attrs.plain, item->bytes, file->big_endian, &sample)) {
		struct event event = tracepoint_event(&sample, file->big_endian);

		if (!replay->plan->files[item->file].adds_switches && sample.cpu == item->queue)
			return pipeline_tracepoint(replay->pipeline, &event);
	} else if (sample_decode(replay->ctx, &file->attrs, item->bytes, file->big_endian, &sample,
				 &extras) != SKIP_NONE) {
		return fail_changed(replay);
	}
	if (sample.cpu != item->queue)
		return fail_changed(replay);
	if (extras.counters.size && replay->source->options->other_samples &&
	    read_stored_counters(replay, file, &sample, extras.counters) < 0)
		return -1;
	return deliver_sample(replay, item->file, &sample, &extras);
}

static int release(void *user, const struct item *item)
{
	struct replay *replay = user;
	struct switch_record record;

	switch (item->kind) {
	case ITEM_SAMPLE:
		return release_sample(replay, item);
	case ITEM_SWITCH:
		memcpy(&record, item->bytes.data, sizeof(record));
		return deliver_switch(replay, item->file, record);
	case ITEM_RUN_END:
		return deliver_run_end(replay, item);
	default:
		return deliver_loss(replay, item);
	}
}

/* Returns 1 once all before the item is handed over, 0 if the item was put aside, or -1. */
static HOT_INLINE int await_turn(struct replay *replay, const struct item *item)
{
	struct order *order = &replay->plan->order;

	if (unlikely(item->queue >= replay->cpu_count) && item->queue != NO_CPU)
		return fail_changed(replay);
	if (!order_in_step(order, item))
		return 0;
	if (unlikely(order_has_due(order, item)) &&
	    order_release_before(replay->ctx, order, item->queue, item->time, release, replay) < 0)
		return -1;
	return 1;
}

static HOT_INLINE int await_sample(struct replay *replay, const struct sample *sample)
{
	struct item item = sample_as_item(sample, replay->index);

	if (unlikely(!sample->attr->event_type))
		return fail_changed(replay);
	replay->digest = sample_digest(replay->digest, sample);
	return await_turn(replay, &item);
}

static NO_INLINE int replay_any_sample(struct replay *replay, struct span bytes)
{
	const struct perf_file *file = replay->file;
	struct sample_extras extras;
	struct sample sample;
	int status =
		sample_decode(replay->ctx, &file->attrs, bytes, file->big_endian, &sample, &extras);

	if (status != SKIP_NONE)
		return status < 0 ? fail_changed(replay) : 0;
	status = await_sample(replay, &sample);
	/* A sample that was put aside has moved its counters' totals on all the same. */
	if (status >= 0 && extras.counters.size && replay->source->options->other_samples &&
	    !sample.attr->backward &&
	    counters_subtract(replay->ctx, &replay->counters, &file->attrs, &sample,
			      extras.counters, file->big_endian) < 0)
		return -1;
	return status > 0 ? deliver_sample(replay, replay->index, &sample, &extras) : status;
}

static NO_INLINE int replay_side_band(struct replay *replay, struct record record)
{
	const struct perf_file *file = replay->file;
	struct switch_record decoded;
	struct item item;
	int status;

	if (!file->attrs.has_switches || !replay->source->options->switches)
		return 0;
	status = switch_decode(replay->ctx, &file->attrs, &record, file->big_endian, &decoded);
	if (status <= 0)
		return status < 0 ? fail_changed(replay) : 0;
	item = switch_as_item(&decoded, replay->index);
	status = await_turn(replay, &item);
	return status > 0 ? deliver_switch(replay, replay->index, decoded) : status;
}

static HOT_INLINE int visit(void *user, const struct record *record, bool big_endian)
{
	struct replay *replay = user;
	struct sample sample;
	struct event event;
	int status;

	if (unlikely(record->type != RECORD_SAMPLE))
		return replay_side_band(replay, *record);
	if (!sample_decode_plain(&replay->plain, record->bytes, big_endian, &sample))
		return replay_any_sample(replay, record->bytes);
	status = await_sample(replay, &sample);
	if (unlikely(status <= 0))
		return status;
	event = tracepoint_event(&sample, big_endian);
	return pipeline_tracepoint(replay->pipeline, &event);
}

static int replay_file(struct replay *replay, uint16_t index)
{
	const struct file_plan *own = &replay->plan->files[index];
	int status;

	replay->file = replay->source->files[index];
	replay->index = index;
	replay->digest = 0;
	/* Where switches are added, each event tells who runs, and takes the long way. */
	replay->plain = own->adds_switches ? (struct plain_attrs){ 0 } : replay->file->attrs.plain;
	status = walk_records(replay->file, "writing", visit, replay);
	if (status == 0 && replay->digest != own->digest)
		status = fail_changed(replay);
	return status < 0 && replay->ctx->error.code == ERROR_INPUT ? perf_file_blame(replay->file)
								    : status;
}

static int deliver_last_loss(struct replay *replay, uint32_t cpu)
{
	const struct lost_events *loss = &replay->plan->loss;
	uint64_t lost = cpu < replay->cpu_count ? loss_at_end(loss, cpu) : 0;

	if ((lost || loss->unplaced_at_end) &&
	    tracker_lose_track(&replay->pipeline->tracker, cpu, UINT64_MAX) < 0)
		return -1;
	return pipeline_loss(replay->pipeline, cpu, 0, lost);
}

static int replay_files(struct replay *replay)
{
	const struct trace *trace = replay->source->trace;
	struct replay_plan *plan = replay->plan;

	if (order_rewind(replay->ctx, &plan->order, replay->cpu_count) < 0)
		return -1;
	for (uint16_t i = 0; i < replay->source->file_count; i++)
		if (replay_file(replay, i) < 0)
			return -1;
	for (uint32_t cpu = 0; cpu <= NO_CPU; cpu = next_queue(cpu, replay->cpu_count))
		if (order_release_rest(replay->ctx, &plan->order, cpu, release, replay) < 0)
			return -1;
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		if (deliver_last_loss(replay, cpu) < 0)
			return -1;
	return pipeline_end_pass(replay->pipeline, add_saturating(plan->loss.unplaced_at_end,
								  replay->loss_without_cpu));
}

int replay_records(const struct source *source, struct replay_plan *plan, struct pipeline *pipeline)
{
	const struct trace *trace = source->trace;
	struct callchains *chains = &plan->callchains;
	struct replay replay = {
		.ctx = source->ctx,
		.source = source,
		.plan = plan,
		.pipeline = pipeline,
		.cpu_count = trace_real_cpu_count(trace),
	};
	int status;

	chains->maps = source->symbols->maps;
	chains->dumps = (struct dump_counts){ 0 };
	if (!chains->unwinder)
		chains->unwinder = unwinder_new(source->ctx, chains->maps, source->symbols->dsos,
						source->symbols->jit, trace->machine.architecture,
						trace->big_endian);
	status = chains->unwinder ? replay_files(&replay) : -1;
	counters_free(&replay.counters);
	return status;
}
