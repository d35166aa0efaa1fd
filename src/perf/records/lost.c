// SPDX-License-Identifier: MIT
#include "perf/records/lost.h"

#include <stdlib.h>

static struct loss_counts *loss_on(struct lost_events *loss, uint32_t cpu)
{
	if (!loss->cpus && !(loss->cpus = allocate(loss->ctx, NO_CPU + 1, sizeof(*loss->cpus))))
		return NULL;
	if (cpu != NO_CPU)
		loss->trace->cpu_count = MAX(loss->trace->cpu_count, cpu + 1);
	return &loss->cpus[cpu];
}

void loss_begin_run(struct lost_events *loss, uint16_t run)
{
	free(loss->cpus);
	loss->cpus = NULL;
	loss->run = run;
	loss->all = (struct loss_counts){ 0 };
	loss->pending.count = 0;
}

static int put_marker(struct lost_events *loss, struct loss_marker marker)
{
	struct span count = { (const uint8_t *)&marker.count, sizeof(marker.count) };

	loss->trace->cpu_stats[marker.cpu].losses++;
	return order_put_aside(
		loss->ctx, loss->order,
		(struct item){ ITEM_LOSS, marker.cpu, marker.time, loss->run, false, count });
}

/* Puts the pending loss in its place, if that is known by now. */
static int mark(struct lost_events *loss)
{
	struct loss_marker marker = loss->pending;
	struct loss_counts *own;

	if (!marker.count || marker.cpu == NO_INDEX)
		return 0;
	own = loss_on(loss, marker.cpu);
	if (!own)
		return -1;
	own->marked = add_saturating(own->marked, marker.count);
	loss->all.marked = add_saturating(loss->all.marked, marker.count);
	loss->pending.count = 0;
	return put_marker(loss, marker);
}

int loss_precedes(struct lost_events *loss, uint32_t cpu, uint64_t time)
{
	struct loss_marker *pending = &loss->pending;

	if (pending->cpu == NO_INDEX || (pending->cpu == cpu && time < pending->time)) {
		pending->cpu = cpu;
		pending->time = time;
	}
	return mark(loss);
}

/* Before Linux 5.10, a LOST record is stamped a little later than the sample written after it. */
static bool stamps_loss_late(const struct trace *trace)
{
	return trace->machine.release[0] && strverscmp(trace->machine.release, "5.10") < 0;
}

static int note_lost(struct lost_events *loss, struct loss_marker marker)
{
	if (mark(loss) < 0)
		return -1;
	marker.count = add_saturating(marker.count, loss->pending.count);
	if (!marker.time)
		marker.cpu = NO_INDEX;
	loss->pending = marker;
	return stamps_loss_late(loss->trace) ? 0 : mark(loss);
}

static void add_restated(struct loss_counts *counts, bool is_converted, uint64_t count)
{
	uint64_t *sum = is_converted ? &counts->restated : &counts->unconverted;

	*sum = add_saturating(*sum, count);
}

static int restate(struct lost_events *loss, const struct attrs *attrs, const struct sample_id *sid,
		   uint64_t count)
{
	bool is_converted = !sid || attr_feeds_trace(&attrs->all.items[sid->attr]);
	struct loss_counts *own;

	add_restated(&loss->all, is_converted, count);
	/* perf fills in nothing of this trailer but the id: its CPU 0 means nothing. */
	if (!sid || sid->cpu == NO_INDEX ||
	    (!attrs->all.items[sid->attr].sample.cpu && !attrs->all.items[sid->attr].sample.id))
		return 0;
	own = loss_on(loss, sid->cpu);
	if (!own)
		return -1;
	add_restated(own, is_converted, count);
	return 0;
}

/* LOST: u64 id, lost. LOST_SAMPLES: u64 lost. */
int loss_read(struct lost_events *loss, const struct attrs *attrs, const struct record *record)
{
	struct cursor body = record_body(record, loss->trace->big_endian);
	struct trailer trailer;
	uint64_t count;

	if (record->type == RECORD_LOST)
		cursor_u64(&body); /* the id of whichever event wrote next */
	count = cursor_u64(&body);
	if (body.overrun)
		return fail(loss->ctx, ERROR_DAMAGED,
			    "a record of loss is shorter than its fields");
	trailer = trailer_decode(attrs, body);
	if (!count || (trailer.sid && trailer.sid->guest))
		return 0;
	if (record->type == RECORD_LOST_SAMPLES && (record->misc & MISC_LOST_TO_BPF)) {
		loss->filtered_by_bpf = add_saturating(loss->filtered_by_bpf, count);
		return 0;
	}
	loss->lost_records = true;
	if (record->type == RECORD_LOST)
		return note_lost(loss, (struct loss_marker){ count, trailer.time, trailer.cpu });
	return restate(loss, attrs, trailer.sid, count);
}

static bool is_harmless(struct loss_counts counts)
{
	return !counts.restated && counts.unconverted >= counts.marked;
}

/* What was restated and not marked was lost at the end. It may all be of converted events. */
static uint64_t unmarked(struct loss_counts counts)
{
	uint64_t all = add_saturating(counts.restated, counts.unconverted);

	return MIN(all - MIN(all, counts.marked), counts.restated);
}

uint64_t loss_at_end(const struct lost_events *loss, uint32_t cpu)
{
	return loss->cpus ? unmarked(loss->cpus[cpu]) : 0;
}

static uint64_t key_for(uint16_t run, uint32_t cpu)
{
	return (uint64_t)run << 32 | cpu;
}

bool loss_is_harmless(const struct lost_events *loss, const struct item *item)
{
	return table_get(&loss->harmless, key_for(item->file, item->queue)) != NO_INDEX;
}

static int mark_end_of_run(struct lost_events *loss, uint64_t end)
{
	for (uint32_t cpu = 0; cpu < loss->trace->cpu_count; cpu++) {
		struct loss_marker marker = { add_saturating(loss_at_end(loss, cpu),
							     cpu ? 0 : loss->unplaced_at_end),
					      end, cpu };

		if (marker.count && put_marker(loss, marker) < 0)
			return -1;
	}
	return 0;
}

int loss_end_run(struct lost_events *loss, bool is_last, uint64_t end)
{
	uint64_t marked = 0, placed = 0, told;
	struct loss_counts all;

	if (mark(loss) < 0)
		return -1;
	all = loss->all;
	all.marked = add_saturating(all.marked, loss->pending.count);
	for (uint32_t cpu = 0; loss->cpus && cpu <= NO_CPU;
	     cpu = next_queue(cpu, loss->trace->cpu_count)) {
		struct loss_counts own = loss->cpus[cpu];

		if (own.marked && (is_harmless(own) || is_harmless(all))) {
			if (table_set(loss->ctx, &loss->harmless, key_for(loss->run, cpu), 0) < 0)
				return -1;
			continue;
		}
		marked = add_saturating(marked, own.marked);
		placed = add_saturating(placed, add_saturating(own.marked, unmarked(own)));
	}
	told = is_harmless(all) ? 0
				: MAX(add_saturating(marked, loss->pending.count), all.restated);
	loss->unplaced_at_end = told - MIN(told, placed);
	loss->marked = add_saturating(loss->marked, marked);
	loss->unplaced = add_saturating(loss->unplaced, loss->unplaced_at_end);
	loss->trace->lost = add_saturating(loss->trace->lost, MAX(told, placed));
	return is_last ? 0 : mark_end_of_run(loss, end);
}

void loss_free(struct lost_events *loss)
{
	free(loss->cpus);
	table_free(&loss->harmless);
}
