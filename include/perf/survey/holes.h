// SPDX-License-Identifier: MIT
/* Finds out what a file lacks where no record says so. */
#ifndef PERF_SURVEY_HOLES_H
#define PERF_SURVEY_HOLES_H

#include "perf/records/task.h"
#include "trace/trace.h"

/*
 * In a recording that has every sched_switch, each is away from the thread that its CPU's last one
 * let run. A hole in that chain just where a part of --switch-output begins shows that the part
 * before it is missing. Zeroed, a CPU's end of the chain is not known.
 */
struct chain_end {
	int32_t next_tid; /* inverted, so that zero means none yet */
	uint16_t file;    /* that had the last sched_switch */
	/* These are the same for context-switch records. The thread is 0 after one has left. */
	uint16_t record_file;
	int32_t record_tid;
};

struct switch_chain {
	struct chain_end *cpus;
	uint16_t file;
	bool is_cpu_wide;
	bool has_loss;           /* so far in this file */
	uint64_t holes_at_start; /* between the last file and this one, that nothing explains */
	uint64_t record_holes_at_start;
	uint64_t switches;
	uint64_t holes;
	uint64_t out_of_step;
};

static HOT_INLINE void switch_chain_follow(struct switch_chain *chain, const struct sample *sample,
					   bool in_step, bool big_endian)
{
	int32_t tid = sample_payload_tid(sample, big_endian);
	struct chain_end *end = &chain->cpus[sample->cpu];
	bool is_hole = end->next_tid && end->next_tid != ~tid;
	uint64_t next = 0;

	if (unlikely(!in_step || sample->cpu == NO_CPU)) {
		chain->out_of_step++;
		return;
	}
	field_number(sample->attr->format->subject_tid, sample->payload, big_endian, &next);
	chain->switches++;
	if (unlikely(end->file != chain->file))
		chain->holes_at_start += is_hole && !chain->has_loss && !chain->out_of_step;
	else
		chain->holes += is_hole;
	end->file = chain->file;
	end->next_tid = ~(int32_t)next;
}

void switch_chain_follow_record(struct switch_chain *chain, const struct switch_record *record);

/* Whether more switches are missing than `losses` places of loss explain. */
bool switch_chain_is_broken(const struct switch_chain *chain, uint64_t losses, bool was_filtered);

/*
 * A buffer of `perf record --overwrite` that wrapped has lost its oldest events. All buffers have
 * one size, a power of two, and one that wrapped is full. Zeroed, this has seen none.
 */
struct overwrite {
	uint64_t *bytes; /* by CPU, up to NO_CPU */
	size_t largest_record;
};

/* Takes in any record of a file that has backward buffers. */
MUST_CHECK int overwrite_note(struct context *ctx, struct overwrite *overwrite,
			      const struct attrs *attrs, const struct record *record,
			      bool big_endian);
/* The latest first event of a CPU whose buffer wrapped, or 0 if none did. It leaves it empty. */
uint64_t overwrite_finish(struct overwrite *overwrite, const struct cpu_stats *stats);

#endif
