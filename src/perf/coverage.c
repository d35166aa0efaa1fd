// SPDX-License-Identifier: MIT
#include "perf/coverage.h"

/* Fewer switches than this say nothing of how they were recorded. */
#define ENOUGH_SWITCHES 32

/* A filter or a cgroup leaves the same holes between switches as recording by task does. */
static bool has_unexplained_holes(const struct recording *rec, const struct switch_chain *chain)
{
	uint64_t explained = chain->out_of_step, holes;

	for (uint32_t cpu = 0; cpu < rec->trace->cpu_count; cpu++)
		explained += rec->trace->census[cpu].losses;
	holes = chain->holes - MIN(chain->holes, explained);
	if (rec->command.filters)
		return holes != 0;
	return chain->switches >= ENOUGH_SWITCHES && holes > chain->switches / 4;
}

void coverage_describe(struct recording *rec, const struct switch_chain *chain)
{
	bool has_holes = has_unexplained_holes(rec, chain);
	const struct attrs *attrs = &rec->attrs;

	for (size_t i = 0; i < attrs->all.count; i++) {
		const struct attr *attr = &attrs->all.items[i];
		struct format *format = attr->format;

		if (!format)
			continue;
		format->samples += attr->samples;
		format->is_thinned |= attr_is_thinned(attr);
		format->is_partial |=
			(attr->reach ? attr->reach : rec->reach) == REACH_TASKS ||
			(format->role == ROLE_SWITCH && has_holes && format->times_recorded == 1);
	}
	rec->trace->lacks_cpus = attrs->buffers_are_per_cpu && attrs->buffers < rec->online_cpus;
}
