// SPDX-License-Identifier: MIT
/*
 * Names the code that runtimes make, from their jitdumps and their JIT maps. As in dso.h, a file
 * that is missing, refused or damaged is no error.
 */
#ifndef SYMBOLS_USER_JIT_H
#define SYMBOLS_USER_JIT_H

#include "symbols/user/dso.h"
#include "symbols/user/jit_dump.h"
#include "symbols/user/maps.h"

struct jit;

/* `dsos` and `maps` must outlive the result, which the caller frees with jit_free(). */
struct jit *jit_new(struct context *ctx, struct dsos *dsos, struct maps *maps, bool wants_lines);
void jit_free(struct jit *jit);

/* Takes a map that the caller is to give to the maps, in time order with all others. */
typedef int (*jit_map_fn)(void *user, const struct map *map);

/*
 * Reads the jitdump that `process` mapped as `dso`, and gives `add` a map for each load.
 * It comes after the last dsos_add(), and once for each DSO.
 */
MUST_CHECK int jit_add_dump(struct jit *jit, uint32_t dso, uint32_t process, jit_map_fn add,
			    void *user);

/* Leaves `function` and `line` alone, as far as they are not known. */
MUST_CHECK int jit_find(struct jit *jit, struct map_view view, const struct dso_address *where,
			struct function *function, struct source_line *line);
/*
 * Returns 1 if a jitdump has an unwind table for the address, 0 or -1. Then it sets `code`, whose
 * handle stays until jit_free(), and `table`, a number that no DSO and no other load has.
 */
MUST_CHECK int jit_find_code(struct jit *jit, struct map_view view, uint64_t address,
			     struct dso_code *code, uint32_t *table);
/* Adds what became of the JIT code in a DSO. */
void jit_describe(const struct jit *jit, uint32_t dso, struct dso_report *report);

#endif
