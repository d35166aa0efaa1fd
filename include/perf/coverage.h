// SPDX-License-Identifier: MIT
/* Works out how much of each event a recording has: all hits, or only some tasks' or CPUs'. */
#ifndef PERF_COVERAGE_H
#define PERF_COVERAGE_H

#include "perf/recording.h"

/* In a whole recording, each switch is away from the thread that its CPU's last switch let run. */
struct switch_chain {
	int32_t *next_tids; /* by CPU; inverted, so that zero means none yet */
	uint64_t switches;
	uint64_t holes;
	uint64_t out_of_step;
};

static HOT_INLINE void switch_chain_follow(struct switch_chain *chain, const struct sample *sample,
					   bool in_step, bool big_endian)
{
	int32_t tid = sample_payload_tid(sample, big_endian);
	int32_t *expected = &chain->next_tids[sample->cpu];
	uint64_t next = 0;

	if (!in_step) {
		chain->out_of_step++;
		return;
	}
	field_number(sample->attr->format->subject_tid, sample->payload, big_endian, &next);
	chain->switches++;
	chain->holes += *expected && *expected != ~tid;
	*expected = ~(int32_t)next;
}

/* After the survey: tells the trace and its formats, and so the writers. */
void coverage_describe(struct recording *rec, const struct switch_chain *chain);

#endif
