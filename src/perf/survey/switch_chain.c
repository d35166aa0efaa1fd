// SPDX-License-Identifier: MIT
#include "perf/survey/switch_chain.h"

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
	if (end->record_file != chain->file && end->record_tid && record->perf_tid >= 0 &&
	    !chain->has_loss)
		chain->record_holes_at_start +=
			~end->record_tid != (record->kind == SWITCH_IN ? 0 : record->perf_tid);
	end->record_file = chain->file;
	end->record_tid = ~(comes_in ? record->perf_tid : 0);
}
