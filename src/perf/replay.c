// SPDX-License-Identifier: MIT
/* The second pass: hands each CPU's events and losses to the flow, in time order. */
#include "perf/recording.h"

#include "perf/records.h"

struct replay {
	struct recording *rec;
	struct flow *flow;
	uint32_t cpu_count;
	uint64_t digest;
};

/* The survey passed all that this pass reads, so any surprise has this one cause. */
static int fail_changed(const struct recording *rec)
{
	return fail(rec->ctx, ERROR_INPUT,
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
	struct recording *rec = replay->rec;
	const struct attr *attr = sample.attr;
	bool big_endian = rec->big_endian;
	struct event_detail detail = { .process = UINT32_MAX, .user_time = sample.time };

	if (attr->sample.tid)
		detail.process = load32(sample.used.data + attr->sample.tid, big_endian);
	if (sample.callchain.size && rec->options.stacks &&
	    callchains_resolve(rec->ctx, &rec->callchains, &sample, big_endian, &detail) < 0)
		return -1;
	if (detail.kernel.depth > rec->trace->deepest_kernel_stack ||
	    detail.user.depth > rec->trace->deepest_user_stack)
		return fail_changed(rec);
	if (attr->type != TYPE_TRACEPOINT) {
		event.tid =
			tasks_kernel_tid(&rec->tasks, sample_tid(&sample, big_endian), sample.time);
		detail.in_kernel = !sample_is_in_user(&sample, big_endian);
		detail.ip = field_or(&sample, attr->sample.ip, 0, big_endian);
		detail.address = field_or(&sample, attr->sample.addr, 0, big_endian);
		detail.period = field_or(&sample, attr->sample.period,
					 attr->by_frequency ? 0 : attr->period, big_endian);
	}
	return flow_any_event(replay->flow, &event, &detail);
}

static HOT_INLINE int deliver(struct replay *replay, const struct sample *sample, bool big_endian)
{
	struct event event = {
		.time = sample->time,
		.format = sample->attr->format,
		.payload = sample->payload,
		.cpu = sample->cpu,
	};

	if (!sample->payload.size)
		return deliver_with_detail(replay, *sample, event);
	event.tid = sample_payload_tid(sample, big_endian);
	if (sample->callchain.size && replay->rec->options.stacks)
		return deliver_with_detail(replay, *sample, event);
	return flow_bare_event(replay->flow, &event, big_endian);
}

static int release(void *user, uint32_t cpu, uint64_t time, enum tie_rule rule, struct span bytes)
{
	struct replay *replay = user;
	struct recording *rec = replay->rec;
	struct sample sample;

	if (rule == TIE_FIRST) {
		flow_loss(replay->flow, cpu, time, load64(bytes.data, HOST_BIG_ENDIAN));
		return 0;
	}
	if (!sample_decode_plain(&rec->attrs.plain, bytes, rec->big_endian, &sample) &&
	    sample_decode(rec->ctx, &rec->attrs, bytes, rec->big_endian, &sample) != FATE_CONVERTED)
		return fail_changed(rec);
	if (sample.cpu != cpu)
		return fail_changed(rec);
	return deliver(replay, &sample, rec->big_endian);
}

static HOT_INLINE int replay_converted(struct replay *replay, const struct sample *sample,
				       bool big_endian)
{
	struct recording *rec = replay->rec;

	if (unlikely(sample->cpu >= replay->cpu_count || !sample->attr->format))
		return fail_changed(rec);
	replay->digest = sample_digest(replay->digest, sample);
	if (unlikely(sample->attr->backward ||
		     !order_in_step(&rec->order, sample->cpu, sample->time)))
		return 0;
	if (unlikely(order_has_due(&rec->order, sample->cpu, sample->time)) &&
	    order_release_before(rec->ctx, &rec->order, sample->cpu, sample->time, release,
				 replay) < 0)
		return -1;
	return deliver(replay, sample, big_endian);
}

static NO_INLINE int replay_any_sample(struct replay *replay, struct span bytes)
{
	struct recording *rec = replay->rec;
	struct sample sample;
	int fate = sample_decode(rec->ctx, &rec->attrs, bytes, rec->big_endian, &sample);

	if (fate != FATE_CONVERTED)
		return fate < 0 ? fail_changed(rec) : 0;
	return replay_converted(replay, &sample, rec->big_endian);
}

static HOT_INLINE int visit(void *user, const struct record *record, bool big_endian)
{
	struct replay *replay = user;
	struct sample sample;

	if (unlikely(record->type != RECORD_SAMPLE))
		return 0;
	if (!sample_decode_plain(&replay->rec->attrs.plain, record->bytes, big_endian, &sample))
		return replay_any_sample(replay, record->bytes);
	return replay_converted(replay, &sample, big_endian);
}

int recording_replay(struct recording *rec, struct flow *flow)
{
	struct replay replay = { .rec = rec, .flow = flow, .cpu_count = rec->trace->cpu_count };

	if (walk_records(rec, "writing", visit, &replay) < 0) {
		if (rec->ctx->error.code == ERROR_INPUT)
			error_prepend(rec->ctx, "%s: ", rec->input.name);
		return -1;
	}
	if (replay.digest != rec->digest)
		return fail_changed(rec);
	for (uint32_t cpu = 0; cpu < rec->trace->cpu_count; cpu++) {
		if (order_release_rest(rec->ctx, &rec->order, cpu, release, &replay) < 0)
			return -1;
		flow_loss(flow, cpu, 0, loss_at_end(&rec->loss, cpu));
	}
	return flow_finish(flow, rec->loss.unplaced);
}
