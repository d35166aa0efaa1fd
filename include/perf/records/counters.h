// SPDX-License-Identifier: MIT
/* Turns the totals that samples read from their counters into changes, as perf prints them. */
#ifndef PERF_RECORDS_COUNTERS_H
#define PERF_RECORDS_COUNTERS_H

#include "perf/records/sample.h"
#include "trace/event.h"

/* Zeroed, it has seen no value. */
struct counters {
	ARRAY(uint64_t) totals;
	struct table by_id;
	ARRAY(struct counter) read; /* of the last sample */
	struct buffer record;
};

/* Fills in `read` with the sample's values as they are. */
MUST_CHECK int counters_read(struct context *ctx, struct counters *counters,
			     const struct attrs *attrs, const struct sample *sample,
			     struct span values, bool big_endian);
/* The same with each counter's change since its last call, so in the order of perf's buffer. */
MUST_CHECK int counters_subtract(struct context *ctx, struct counters *counters,
				 const struct attrs *attrs, const struct sample *sample,
				 struct span values, bool big_endian);
/* Sets `*copy` to the sample's record with the numbers of `read` in place of its values. */
MUST_CHECK int counters_rewrite(struct context *ctx, struct counters *counters,
				const struct sample *sample, struct span values, bool big_endian,
				struct span *copy);
void counters_free(struct counters *counters);

#endif
