// SPDX-License-Identifier: MIT
/*
 * Finds out whether a recording has every sched_switch. In one that does, each switch is away from
 * the thread that its CPU's last switch let run.
 */
#ifndef PERF_SURVEY_SWITCH_CHAIN_H
#define PERF_SURVEY_SWITCH_CHAIN_H

#include "perf/records/sample.h"

struct switch_chain {
	int32_t *next_tids; /* by CPU; inverted, so that zero means none yet */
	uint16_t *files;    /* by CPU: that which had its last switch */
	uint16_t file;
	uint64_t holes_at_start; /* between the last file and this one */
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

	if (unlikely(!in_step || sample->cpu == NO_CPU)) {
		chain->out_of_step++;
		return;
	}
	field_number(sample->attr->format->subject_tid, sample->payload, big_endian, &next);
	chain->switches++;
	if (unlikely(chain->files[sample->cpu] != chain->file))
		chain->holes_at_start += *expected && *expected != ~tid;
	else
		chain->holes += *expected && *expected != ~tid;
	chain->files[sample->cpu] = chain->file;
	*expected = ~(int32_t)next;
}

/* Whether more switches are missing than `losses` places of loss explain. */
bool switch_chain_is_broken(const struct switch_chain *chain, uint64_t losses, bool was_filtered);

#endif
