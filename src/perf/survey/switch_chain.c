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
