// SPDX-License-Identifier: MIT
#include "perf/replay/replay.h"

#include "perf/file/open.h"
#include "perf/file/walk.h"

struct replay {
	struct context *ctx;
	const struct source *source;
	struct perf_file *file;
	struct findings *found;
	struct pipeline *pipeline;
	uint32_t cpu_count;
	uint64_t digest;
};

/* The survey passed all that this pass reads, so any surprise has this one cause. */
static int fail_changed(const struct replay *replay)
{
	return fail(replay->ctx, ERROR_INPUT,
		    "the file changed while it was being read; convert it once perf has finished");
}

static uint64_t field_or(const struct sample *sample, size_t offset, uint64_t otherwise,
			 bool big_endian)
{
	return offset ? load64(sample->used.data + offset, big_endian) : otherwise;
}

static NO_INLINE int deliver_with_detail(struct replay *replay, struct sample sample,
					 struct event event)
{
	struct event_detail detail = { .process = UINT32_MAX, .user_time = sample.time };
	const struct trace *trace = replay->source->trace;
	const struct attr *attr = sample.attr;
	bool big_endian = trace->big_endian;

	if (attr->sample.tid)
		detail.process = load32(sample.used.data + attr->sample.tid, big_endian);
	if (sample.callchain.size && replay->source->options->stacks &&
	    callchains_resolve(replay->ctx, &replay->found->callchains, &sample, big_endian,
			       &detail) < 0)
		return -1;
	if (detail.kernel.depth > trace->deepest_kernel_stack ||
	    detail.user.depth > trace->deepest_user_stack)
		return fail_changed(replay);
	if (attr->type != TYPE_TRACEPOINT) {
		event.tid = tasks_kernel_tid(&replay->found->tasks, sample_tid(&sample, big_endian),
					     sample.time);
		detail.in_kernel = !sample_is_in_user(&sample, big_endian);
		detail.ip = field_or(&sample, attr->sample.ip, 0, big_endian);
		detail.address = field_or(&sample, attr->sample.addr, 0, big_endian);
		detail.period = field_or(&sample, attr->sample.period,
					 attr->by_frequency ? 0 : attr->period, big_endian);
	}
	event.detail = &detail;
	return pipeline_event(replay->pipeline, &event);
}

static HOT_INLINE int deliver(struct replay *replay, const struct sample *sample, bool big_endian)
{
	struct event event = {
		.time = sample->time,
		.type = sample->attr->event_type,
		.payload = sample->payload,
		.cpu = sample->cpu,
	};

	if (!sample->payload.size)
		return deliver_with_detail(replay, *sample, event);
	event.tid = sample_payload_tid(sample, big_endian);
	if (sample->callchain.size && replay->source->options->stacks)
		return deliver_with_detail(replay, *sample, event);
	return pipeline_event(replay->pipeline, &event);
}

static int release(void *user, const struct item *item)
{
	struct replay *replay = user;
	const struct perf_file *file = replay->file;
	struct sample sample;

	if (item->kind == ITEM_LOSS) {
		pipeline_loss(replay->pipeline, item->queue, item->time,
			      load64(item->bytes.data, HOST_BIG_ENDIAN));
		return 0;
	}
	if (!sample_decode_plain(&file->attrs.plain, item->bytes, file->big_endian, &sample) &&
	    sample_decode(replay->ctx, &file->attrs, item->bytes, file->big_endian, &sample) !=
		    SKIP_NONE)
		return fail_changed(replay);
	if (sample.cpu != item->queue)
		return fail_changed(replay);
	return deliver(replay, &sample, file->big_endian);
}

static HOT_INLINE int replay_converted(struct replay *replay, const struct sample *sample,
				       bool big_endian)
{
	struct order *order = &replay->found->order;
	struct item item = sample_as_item(sample, 0);

	if (unlikely(sample->cpu >= replay->cpu_count || !sample->attr->event_type))
		return fail_changed(replay);
	replay->digest = sample_digest(replay->digest, sample);
	if (!order_in_step(order, &item))
		return 0;
	if (unlikely(order_has_due(order, &item)) &&
	    order_release_before(replay->ctx, order, item.queue, item.time, release, replay) < 0)
		return -1;
	return deliver(replay, sample, big_endian);
}

static NO_INLINE int replay_any_sample(struct replay *replay, struct span bytes)
{
	const struct perf_file *file = replay->file;
	struct sample sample;
	int skip = sample_decode(replay->ctx, &file->attrs, bytes, file->big_endian, &sample);

	if (skip != SKIP_NONE)
		return skip < 0 ? fail_changed(replay) : 0;
	return replay_converted(replay, &sample, file->big_endian);
}

static HOT_INLINE int visit(void *user, const struct record *record, bool big_endian)
{
	struct replay *replay = user;
	struct sample sample;

	if (unlikely(record->type != RECORD_SAMPLE))
		return 0;
	if (!sample_decode_plain(&replay->file->attrs.plain, record->bytes, big_endian, &sample))
		return replay_any_sample(replay, record->bytes);
	return replay_converted(replay, &sample, big_endian);
}

int replay_records(const struct source *source, struct findings *found, struct pipeline *pipeline)
{
	struct replay replay = {
		source->ctx, source, source->file, found, pipeline, source->trace->cpu_count, 0
	};

	if (order_rewind(source->ctx, &found->order, replay.cpu_count) < 0)
		return -1;
	if (walk_records(source->file, "writing", visit, &replay) < 0)
		return source->ctx->error.code == ERROR_INPUT ? perf_file_blame(source->file) : -1;
	if (replay.digest != found->digest)
		return fail_changed(&replay);
	for (uint32_t cpu = 0; cpu < replay.cpu_count; cpu++) {
		if (order_release_rest(source->ctx, &found->order, cpu, release, &replay) < 0)
			return -1;
		pipeline_loss(pipeline, cpu, 0, loss_at_end(&found->loss, cpu));
	}
	return pipeline_finish(pipeline, found->loss.unplaced);
}
