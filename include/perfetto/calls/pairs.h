// SPDX-License-Identifier: MIT
/* Which tracepoints are the entry and the exit of one call. */
#ifndef PERFETTO_CALLS_PAIRS_H
#define PERFETTO_CALLS_PAIRS_H

#include "trace/filter.h"

enum pair_trait {
	PAIR_INTERRUPT = 1 << 0, /* it runs in an interrupt, whatever its events' flags say */
	PAIR_RECURSIVE = 1 << 1, /* a call may hold another with the same key */
	PAIR_PROBE = 1 << 2,
	PAIR_SYSCALL = 1 << 3,
	PAIR_NUMBERED = 1 << 4, /* the key tells what was called, and so is part of the name */
};

enum side {
	SIDE_ENTRY,
	SIDE_EXIT,
	SIDE_COUNT
};

struct pair {
	const struct event_type *types[SIDE_COUNT];
	const struct field *keys[SIDE_COUNT]; /* equal in one call's halves; or both NULL */
	const struct field *label;            /* of the entry, for the slice's name; or NULL */
	const struct field *phase; /* of an entry that repeats within a call, with a new value */
	const struct field *return_site; /* of a return probe */
	const char *const *key_names;    /* by the value of the key, up to a NULL; or NULL */
	const char *name_prefix;
	struct span name;
	unsigned int traits;
};

/* Fills in `pair` if `exit` ends a call, and both halves are kept and recorded in full. */
bool pair_find(const struct selection *selection, const struct event_type *exit, struct pair *pair);

#endif
