// SPDX-License-Identifier: MIT
#include "perf/loss.h"

#include <stdlib.h>

static struct cpu_loss *loss_on(struct context *ctx, struct loss *loss, struct trace *trace,
				uint32_t cpu)
{
	if (!loss->cpus && !(loss->cpus = allocate(ctx, LIMIT_CPUS, sizeof(*loss->cpus))))
		return NULL;
	trace->cpu_count = MAX(trace->cpu_count, cpu + 1);
	return &loss->cpus[cpu];
}

int loss_mark(struct context *ctx, struct loss *loss, struct trace *trace, struct order *order,
	      uint32_t cpu, uint64_t time)
{
	struct cpu_loss *own = loss_on(ctx, loss, trace, cpu);
	uint64_t count = loss->unmarked;

	if (!own)
		return -1;
	own->marked = add_saturating(own->marked, count);
	loss->marked = add_saturating(loss->marked, count);
	loss->unmarked = 0;
	trace->census[cpu].losses++;
	return order_put_aside(ctx, order, cpu, time, TIE_FIRST,
			       (struct span){ (const uint8_t *)&count, sizeof(count) });
}

static int restate(struct context *ctx, struct loss *loss, struct trace *trace,
		   struct trailer trailer, uint64_t count)
{
	/* perf fills in nothing of this trailer but the id: its CPU 0 means nothing. */
	uint32_t cpu = trailer.instance ? trailer.instance->cpu : NO_INDEX;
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

int loss_read(struct context *ctx, struct loss *loss, struct trace *trace, struct order *order,
	      const struct attrs *attrs, const struct record *record)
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
	if (!count || (trailer.instance && trailer.instance->guest))
		return 0;
	if (record->type == RECORD_LOST) {
		loss->unmarked = add_saturating(loss->unmarked, count);
		if (!trailer.time || trailer.cpu == NO_INDEX)
			return 0;
		return loss_mark(ctx, loss, trace, order, trailer.cpu, trailer.time);
	}
	if (!(record->misc & MISC_LOST_TO_BPF))
		return restate(ctx, loss, trace, trailer, count);
	loss->filtered_by_bpf = add_saturating(loss->filtered_by_bpf, count);
	return 0;
}

uint64_t loss_at_end(const struct loss *loss, uint32_t cpu)
{
	const struct cpu_loss *own = loss->cpus ? &loss->cpus[cpu] : NULL;

	return own && own->restated > own->marked ? own->restated - own->marked : 0;
}

void loss_settle(struct loss *loss, struct trace *trace)
{
	uint64_t placed = loss->marked;

	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		placed = add_saturating(placed, loss_at_end(loss, cpu));
	trace->lost =
		MAX(MAX(placed, loss->restated), add_saturating(loss->marked, loss->unmarked));
	loss->unplaced = trace->lost - placed;
}

void loss_free(struct loss *loss)
{
	free(loss->cpus);
}
