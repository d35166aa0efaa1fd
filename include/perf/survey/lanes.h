// SPDX-License-Identifier: MIT
/*
 * Lays threads whose events have no CPU out on lanes, which stand in for CPUs. A thread keeps one
 * lane from its first event to its last, and no other thread has that lane meanwhile.
 */
#ifndef PERF_SURVEY_LANES_H
#define PERF_SURVEY_LANES_H

#include "perf/records/sample.h"
#include "trace/trace.h"

/* What a thread needs of a lane. */
struct lane_claim {
	int32_t tid;
	uint32_t lane; /* as the number of a CPU */
	uint64_t events;
	uint64_t first_time;
	uint64_t last_time;
};

/* Zeroed, it is empty. */
struct lanes {
	ARRAY(struct lane_claim) claims;
	struct table by_tid;
};

/* The id by which a sample gets its lane. It is perf's where possible, as in switch records. */
static inline int32_t sample_lane_tid(const struct sample *sample, bool big_endian)
{
	return !sample->attr->sample.tid && sample->payload.size
		       ? sample_payload_tid(sample, big_endian)
		       : sample_current_ids(sample, big_endian).tid;
}

MUST_CHECK int lanes_note(struct context *ctx, struct lanes *lanes, int32_t tid, uint64_t time,
			  bool is_event);
/* Adds the lanes to the trace: after its CPUs, or in their place if none `has_cpus`. */
MUST_CHECK int lanes_lay_out(struct context *ctx, struct lanes *lanes, struct trace *trace,
			     bool has_cpus);
/* NO_INDEX for a thread that was not noted. */
uint32_t lanes_find(const struct lanes *lanes, int32_t tid);
void lanes_free(struct lanes *lanes);

#endif
