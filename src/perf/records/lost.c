// SPDX-License-Identifier: MIT
#include "perf/records/lost.h"

#include <stdlib.h>

static struct cpu_loss *loss_on(struct context *ctx, struct lost_events *loss, struct trace *trace,
				uint32_t cpu)
{
	if (!loss->cpus && !(loss->cpus = allocate(ctx, LIMIT_CPUS, sizeof(*loss->cpus))))
		return NULL;
	trace->cpu_count = MAX(trace->cpu_count, cpu + 1);
	return &loss->cpus[cpu];
}

/* Puts the pending loss in its place, which is known by now. */
static int mark(struct context *ctx, struct lost_events *loss, struct trace *trace,
		struct order *order)
{
	struct loss_marker marker = loss->pending;
	struct cpu_loss *own = loss_on(ctx, loss, trace, marker.cpu);

	if (!own)
		return -1;
	own->marked = add_saturating(own->marked, marker.count);
	loss->marked = add_saturating(loss->marked, marker.count);
	loss->pending.count = 0;
	trace->cpu_stats[marker.cpu].losses++;
	return order_put_aside(
		ctx, order,
		(struct item){ ITEM_LOSS, marker.cpu, marker.time,
			       .bytes = { (const uint8_t *)&marker.count, sizeof(marker.count) } });
}

static int mark_if_placed(struct context *ctx, struct lost_events *loss, struct trace *trace,
			  struct order *order)
{
	return loss->pending.count && loss->pending.cpu != NO_INDEX ? mark(ctx, loss, trace, order)
								    : 0;
}

int loss_precedes(struct context *ctx, struct lost_events *loss, struct trace *trace,
		  struct order *order, uint32_t cpu, uint64_t time)
{
	struct loss_marker *pending = &loss->pending;

	if (pending->cpu == NO_INDEX || (pending->cpu == cpu && time < pending->time)) {
		pending->cpu = cpu;
		pending->time = time;
	}
	return mark(ctx, loss, trace, order);
}

/* Before Linux 5.10, a LOST record is stamped a little later than the sample written after it. */
static bool stamps_loss_late(const struct trace *trace)
{
	return trace->machine.release[0] && strverscmp(trace->machine.release, "5.10") < 0;
}

static int note_lost(struct context *ctx, struct lost_events *loss, struct trace *trace,
		     struct order *order, struct loss_marker marker)
{
	if (mark_if_placed(ctx, loss, trace, order) < 0)
		return -1;
	marker.count = add_saturating(marker.count, loss->pending.count);
	if (!marker.time)
		marker.cpu = NO_INDEX;
	loss->pending = marker;
	return stamps_loss_late(trace) ? 0 : mark_if_placed(ctx, loss, trace, order);
}

static int restate(struct context *ctx, struct lost_events *loss, struct trace *trace,
		   struct trailer trailer, uint64_t count)
{
	/* perf fills in nothing of this trailer but the id: its CPU 0 means nothing. */
	uint32_t cpu = trailer.sid ? trailer.sid->cpu : NO_INDEX;
	struct cpu_loss *own;

	loss->restated = add_saturating(loss->restated, count);
	if (cpu == NO_INDEX)
		return 0;
	own = loss_on(ctx, loss, trace, cpu);
	if (!own)
		return -1;
	own->restated = add_saturating(own->restated, count);
	return 0;
}

/* LOST: u64 id, lost. LOST_SAMPLES: u64 lost. */
int loss_read(struct context *ctx, struct lost_events *loss, struct trace *trace,
	      struct order *order, const struct attrs *attrs, const struct record *record)
{
	struct cursor body = record_body(record, trace->big_endian);
	struct trailer trailer;
	uint64_t count;

	if (record->type == RECORD_LOST)
		cursor_u64(&body); /* the id of whichever event wrote next */
	count = cursor_u64(&body);
	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a record of loss is shorter than its fields");
	trailer = trailer_decode(attrs, body);
	if (!count || (trailer.sid && trailer.sid->guest))
		return 0;
	if (record->type == RECORD_LOST)
		return note_lost(ctx, loss, trace, order,
				 (struct loss_marker){ count, trailer.time, trailer.cpu });
	if (!(record->misc & MISC_LOST_TO_BPF))
		return restate(ctx, loss, trace, trailer, count);
	loss->filtered_by_bpf = add_saturating(loss->filtered_by_bpf, count);
	return 0;
}

uint64_t loss_at_end(const struct lost_events *loss, uint32_t cpu)
{
	const struct cpu_loss *own = loss->cpus ? &loss->cpus[cpu] : NULL;

	return own && own->restated > own->marked ? own->restated - own->marked : 0;
}

int loss_settle(struct context *ctx, struct lost_events *loss, struct trace *trace,
		struct order *order)
{
	uint64_t placed, told;

	if (mark_if_placed(ctx, loss, trace, order) < 0)
		return -1;
	placed = loss->marked;
	told = add_saturating(loss->marked, loss->pending.count);
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		placed = add_saturating(placed, loss_at_end(loss, cpu));
	trace->lost = MAX(MAX(placed, loss->restated), told);
	loss->unplaced = trace->lost - placed;
	return 0;
}

void loss_free(struct lost_events *loss)
{
	free(loss->cpus);
}
