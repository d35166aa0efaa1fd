// SPDX-License-Identifier: MIT
/* What became of the stack dumps of `perf record --call-graph dwarf`. */
#ifndef PERF_DUMP_COUNTS_H
#define PERF_DUMP_COUNTS_H

#include <stdint.h>

struct dump_counts {
	uint64_t all;
	uint64_t cut; /* they were written as far as they could be unwound */
	/* Of those: */
	uint64_t too_small;
	uint64_t without_tables; /* for the sampled function or its caller */
};

#endif
