// SPDX-License-Identifier: MIT
#include "perf/replay/replay.h"

#include "perf/file/open.h"
#include "perf/file/walk.h"
#include "perf/replay/state.h"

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

		if (!replay->found->files[item->file].adds_switches && sample.cpu == item->queue)
			return pipeline_event(replay->pipeline, &event);
	} else if (sample_decode(replay->ctx, &file->attrs, item->bytes, file->big_endian, &sample,
				 &extras) != SKIP_NONE) {
		return replay_fail_changed(replay);
	}
	if (sample.cpu != item->queue)
		return replay_fail_changed(replay);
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
	case ITEM_GAP:
		return deliver_gap(replay, item);
	default:
		return deliver_loss(replay, item);
	}
}

/* Returns 1 once all before the item is handed over, 0 if the item was put aside, or -1. */
static HOT_INLINE int await_turn(struct replay *replay, const struct item *item)
{
	struct order *order = &replay->found->order;

	if (unlikely(item->queue >= replay->cpu_count) && item->queue != NO_CPU)
		return replay_fail_changed(replay);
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
		return replay_fail_changed(replay);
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
		return status < 0 ? replay_fail_changed(replay) : 0;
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
		return status < 0 ? replay_fail_changed(replay) : 0;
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
	return pipeline_event(replay->pipeline, &event);
}

static int replay_file(struct replay *replay, uint16_t index)
{
	const struct file_findings *own = &replay->found->files[index];
	int status;

	replay->file = replay->source->files[index];
	replay->index = index;
	replay->digest = 0;
	/* Where switches are added, each event tells who runs, and takes the long way. */
	replay->plain = own->adds_switches ? (struct plain_attrs){ 0 } : replay->file->attrs.plain;
	status = walk_records(replay->file, "writing", visit, replay);
	if (status == 0 && replay->digest != own->digest)
		status = replay_fail_changed(replay);
	return status < 0 && replay->ctx->error.code == ERROR_INPUT ? perf_file_blame(replay->file)
								    : status;
}

static int finish_cpu(struct replay *replay, uint32_t cpu)
{
	const struct lost_events *loss = &replay->found->loss;
	uint64_t lost = cpu < replay->cpu_count ? loss_at_end(loss, cpu) : 0;

	if ((lost || loss->unplaced_at_end ? switches_lose_track(&replay->switches, cpu, UINT64_MAX)
					   : switches_finish(&replay->switches, cpu)) < 0)
		return -1;
	pipeline_loss(replay->pipeline, cpu, 0, lost);
	return 0;
}

static int replay_files(struct replay *replay)
{
	const struct trace *trace = replay->source->trace;
	struct findings *found = replay->found;

	if (switches_init(replay->ctx, &replay->switches, trace->cpu_count) < 0 ||
	    order_rewind(replay->ctx, &found->order, replay->cpu_count) < 0)
		return -1;
	for (uint16_t i = 0; i < replay->source->file_count; i++)
		if (replay_file(replay, i) < 0)
			return -1;
	for (uint32_t cpu = 0; cpu <= NO_CPU; cpu = next_queue(cpu, replay->cpu_count))
		if (order_release_rest(replay->ctx, &found->order, cpu, release, replay) < 0)
			return -1;
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		if (finish_cpu(replay, cpu) < 0)
			return -1;
	return pipeline_finish(replay->pipeline, add_saturating(found->loss.unplaced_at_end,
								replay->loss_without_cpu));
}

int replay_records(const struct source *source, struct findings *found, struct pipeline *pipeline)
{
	const struct trace *trace = source->trace;
	struct callchains *chains = &found->callchains;
	struct replay replay = {
		.ctx = source->ctx,
		.source = source,
		.found = found,
		.pipeline = pipeline,
		.cpu_count = trace->cpu_count - trace->lane_count,
		.switches = { .pipeline = pipeline, .tasks = &found->tasks },
	};
	int status;

	chains->maps = source->symbols->maps;
	chains->cut_stacks = 0;
	if (!chains->unwinder)
		chains->unwinder = unwinder_new(source->ctx, chains->maps, source->symbols->dsos,
						trace->machine.architecture, trace->big_endian);
	status = chains->unwinder ? replay_files(&replay) : -1;
	switches_free(&replay.switches);
	counters_free(&replay.counters);
	return status;
}
