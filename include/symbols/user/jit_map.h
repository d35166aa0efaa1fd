// SPDX-License-Identifier: MIT
/* Names of JIT code that come without times, as in /tmp/perf-PID.map. */
#ifndef SYMBOLS_USER_JIT_MAP_H
#define SYMBOLS_USER_JIT_MAP_H

#include "symbols/user/functions.h"

#define MOST_JIT_MAP_BYTES MIB(512)

/* Zeroed, it is empty. */
struct jit_map {
	struct functions functions;
	struct ranges ambiguous; /* where functions of different names overlap */
};

/* Adds the lines of the form "START SIZE NAME", and skips all others. */
MUST_CHECK int jit_map_parse(struct context *ctx, struct span text, struct jit_map *map);
/* Comes between the last addition to `functions` and the first look-up. */
MUST_CHECK int jit_map_seal(struct context *ctx, struct jit_map *map);
void jit_map_free(struct jit_map *map);

#endif
