// SPDX-License-Identifier: MIT
/* Which file each process had mapped where, at any time of the recording. Zeroed, it is empty. */
#ifndef SYMBOLS_MAPS_H
#define SYMBOLS_MAPS_H

#include "base/timeline.h"

struct map {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint64_t since;
	uint32_t name; /* in the trace's names */
	uint32_t space;
	uint32_t age; /* higher for later maps, also where times are equal */
	/* Over the subtree of which this map is the root: see maps.c. */
	uint32_t highest_age;
	uint64_t highest_end;
	uint64_t lowest_since;
};

/* What a process has between one fork or exec and the next. */
struct space {
	uint32_t parent; /* whose maps it was born with, or NO_INDEX */
	uint64_t forked_at;
	size_t first_map;
	size_t map_count;
};

struct maps {
	ARRAY(struct map) all;
	ARRAY(struct space) spaces;
	struct timeline by_process;
	size_t longest_name;
};

/* These three come in time order. maps_add() takes `map` as far as its name. */
MUST_CHECK int maps_fork(struct context *ctx, struct maps *maps, uint32_t process, uint32_t parent,
			 uint64_t time);
MUST_CHECK int maps_exec(struct context *ctx, struct maps *maps, uint32_t process, uint64_t time);
MUST_CHECK int maps_add(struct context *ctx, struct maps *maps, uint32_t process, struct map map);
/* Ends the adding, and allows the look-ups. */
void maps_seal(struct maps *maps);

/* NULL if nothing was mapped there. */
const struct map *maps_find(const struct maps *maps, uint32_t process, uint64_t time,
			    uint64_t address);
void maps_free(struct maps *maps);

#endif
