// SPDX-License-Identifier: MIT
/* What the survey leaves for the replay. */
#ifndef PERF_SURVEY_PLAN_H
#define PERF_SURVEY_PLAN_H

#include "perf/records/callchain.h"
#include "perf/records/lost.h"
#include "perf/survey/lanes.h"
#include "threads/history.h"

struct file_plan {
	uint64_t digest; /* of its samples, to notice a file that changes between the passes */
	uint16_t run;    /* the index of its run's first file */
	bool adds_switches;
	bool switches_are_cpu_wide;
};

struct replay_plan {
	struct file_plan *files;
	struct order order;
	struct history history;
	struct callchains callchains;
	struct lost_events loss;
	struct lanes lanes;
};

#endif
