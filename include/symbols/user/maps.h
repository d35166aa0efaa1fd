// SPDX-License-Identifier: MIT
/* Which file each process had mapped where, at any time of the recording. */
#ifndef SYMBOLS_USER_MAPS_H
#define SYMBOLS_USER_MAPS_H

#include "base/table.h"
#include "symbols/user/dso_types.h"

struct maps;

/*
 * A process's maps between two changes. Equal views give equal answers, so a view and an address
 * are a key under which to keep a result.
 */
struct map_view {
	uint32_t space; /* what a process has between one fork or exec and the next, or NO_INDEX */
	uint32_t map_count; /* of all processes, up to the latest that the space had got by then */
};

/* The caller frees the result with maps_free(). */
struct maps *maps_new(struct context *ctx);
void maps_free(struct maps *maps);

/* These three come in time order. */
MUST_CHECK int maps_fork(struct maps *maps, uint32_t process, uint32_t parent, uint64_t time);
MUST_CHECK int maps_exec(struct maps *maps, uint32_t process, uint64_t time);
MUST_CHECK int maps_add(struct maps *maps, uint32_t process, const struct map *map);
/* Ends the adding, and allows the look-ups. */
void maps_seal(struct maps *maps);

/* The view of a process that was not seen has no maps. */
MUST_CHECK int maps_view(struct maps *maps, uint32_t process, uint64_t time, struct map_view *view);
/* What the process was born with, and from whom. After an exec that view has no maps. */
struct map_view maps_inherited(const struct maps *maps, struct map_view view, uint32_t *parent);
/* Returns 1 and sets `map`, 0 if nothing was mapped there, or -1. */
MUST_CHECK int maps_find(struct maps *maps, struct map_view view, uint64_t address,
			 struct map *map);

#endif
