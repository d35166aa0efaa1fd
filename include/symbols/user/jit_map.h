// SPDX-License-Identifier: MIT
/* The files /tmp/perf-PID.map, in which runtimes name the code that they make. */
#ifndef SYMBOLS_USER_JIT_MAP_H
#define SYMBOLS_USER_JIT_MAP_H

#include "symbols/user/functions.h"
#include "symbols/user/provenance.h"

#define MOST_JIT_MAP_BYTES MIB(512)

struct jit_map {
	char *path;
	struct functions functions;
};

/* Zeroed, it is empty. */
struct jit_maps {
	struct table by_process; /* 0 for one that has no map, or else the index plus 1 */
	ARRAY(struct jit_map *) all;
};

/* Whether an MMAP record with this path is of memory that a runtime could have filled. */
bool is_anonymous_memory(const char *path);
/* Takes lines of "START SIZE NAME", and skips all others. */
MUST_CHECK int jit_map_parse(struct context *ctx, struct span text, struct functions *functions);
/*
 * Reads the process's map below `root` when first asked, and sets `map` to it or to NULL. With a
 * `provenance`, the file must be shown to be that process's.
 */
MUST_CHECK int jit_maps_find(struct context *ctx, struct jit_maps *maps, const char *root,
			     uint32_t process, struct provenance *provenance,
			     struct map_time mapped, struct jit_map **map);
void jit_maps_free(struct jit_maps *maps);

#endif
