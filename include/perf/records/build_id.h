// SPDX-License-Identifier: MIT
/* The entries of perf's table of build ids, which in a pipe come as records. */
#ifndef PERF_RECORDS_BUILD_ID_H
#define PERF_RECORDS_BUILD_ID_H

#include "perf/abi.h"
#include "symbols/build_id.h"

struct build_id_entry {
	const char *path; /* "" for an entry that says nothing of this machine's files */
	struct build_id id;
};

/* Takes one entry, with its record header, off `entries`. */
struct build_id_entry build_id_take_entry(struct cursor *entries);

#endif
