// SPDX-License-Identifier: MIT
/*
 * Finds where a pipe's description of its events ends, while the pipe is still being written. perf
 * sends attrs, features and tracing data before all else, except with --overwrite.
 */
#ifndef PERF_FILE_PREAMBLE_H
#define PERF_FILE_PREAMBLE_H

#include "perf/file/spill.h"

enum preamble_state {
	PREAMBLE_UNFINISHED,
	PREAMBLE_WHOLE,
	PREAMBLE_ABSENT, /* the description comes later, or it is no pipe */
};

/* Zeroed, it stands at the start. */
struct preamble {
	enum preamble_state state;
	uint64_t size; /* of what has been passed */
	bool big_endian;
	bool has_attrs;
	bool has_tracepoints;
};

/* Goes on as far as what is `stored` allows. */
void preamble_scan(struct preamble *preamble, const struct spilled *stored);

#endif
