// SPDX-License-Identifier: MIT
#include "perf/survey/holes.h"

#include <stdlib.h>

/* Fewer switches than this say nothing of how they were recorded. */
#define ENOUGH_SWITCHES 32

/* A filter or a cgroup leaves the same holes between switches as recording by task does. */
bool switch_chain_is_broken(const struct switch_chain *chain, uint64_t losses, bool was_filtered)
{
	uint64_t holes = chain->holes - MIN(chain->holes, chain->out_of_step + losses);

	if (was_filtered)
		return holes != 0;
	return chain->switches >= ENOUGH_SWITCHES && holes > chain->switches / 4;
}

/* Only the thread that came in can go out, and none comes in before the last has gone. */
void switch_chain_follow_record(struct switch_chain *chain, const struct switch_record *record)
{
	struct chain_end *end = &chain->cpus[record->cpu];
	bool comes_in = record->kind == SWITCH_IN || record->kind == SWITCH_EXEC;

	/* Recorded by CPU, an exec and an exit are no switches. */
	chain->is_cpu_wide |= record->is_cpu_wide != 0;
	if (record->cpu == NO_CPU || (chain->is_cpu_wide && !record->is_cpu_wide))
		return;
	if (end->record_file != chain->file && end->record_tid && record->ids.tid >= 0 &&
	    !chain->has_loss)
		chain->record_holes_at_start +=
			~end->record_tid != (record->kind == SWITCH_IN ? 0 : record->ids.tid);
	end->record_file = chain->file;
	end->record_tid = ~(comes_in ? record->ids.tid : 0);
}

#define SMALLEST_BUFFER KIB(4)

/* Sets `*cpu`, if the record came through a backward buffer. */
static bool is_backward(const struct attrs *attrs, const struct record *record, bool big_endian,
			uint32_t *cpu)
{
	struct trailer trailer;

	if (record->type == RECORD_SAMPLE) {
		const struct sample_id *sid = sample_find_id(attrs, record->bytes, big_endian);
		const struct attr *attr = &attrs->all.items[sid ? sid->attr : 0];

		*cpu = sid ? sid->cpu : NO_INDEX;
		if (attr->sample.cpu && record->bytes.size >= attr->sample.fixed_size)
			*cpu = load32(record->bytes.data + attr->sample.cpu, big_endian);
		return attr->backward;
	}
	if (record->type >= RECORD_FIRST_OF_TOOL)
		return false;
	/* What perf made up itself has no time. */
	trailer = trailer_decode(attrs, record_body(record, big_endian));
	*cpu = trailer.cpu;
	return trailer.time && attrs->all.items[trailer.sid ? trailer.sid->attr : 0].backward;
}

int overwrite_note(struct context *ctx, struct overwrite *overwrite, const struct attrs *attrs,
		   const struct record *record, bool big_endian)
{
	uint32_t cpu;

	if (!is_backward(attrs, record, big_endian, &cpu))
		return 0;
	if (!overwrite->bytes && !(overwrite->bytes = allocate(ctx, NO_CPU + 1, sizeof(uint64_t))))
		return -1;
	overwrite->bytes[MIN(cpu, NO_CPU)] += record->bytes.size;
	overwrite->largest_record = MAX(overwrite->largest_record, record->bytes.size);
	return 0;
}

uint64_t overwrite_finish(struct overwrite *overwrite, const struct cpu_stats *stats)
{
	uint64_t size = SMALLEST_BUFFER, latest = 0;

	for (uint32_t cpu = 0; overwrite->bytes && cpu <= NO_CPU; cpu++)
		while (size < overwrite->bytes[cpu])
			size *= 2;
	/* perf drops the oldest record, which the newest has partly overwritten. */
	for (uint32_t cpu = 0; overwrite->bytes && cpu <= NO_CPU; cpu++)
		if (overwrite->bytes[cpu] &&
		    size - overwrite->bytes[cpu] < overwrite->largest_record && stats[cpu].events)
			latest = MAX(latest, stats[cpu].first_time);
	free(overwrite->bytes);
	*overwrite = (struct overwrite){ 0 };
	return latest;
}
