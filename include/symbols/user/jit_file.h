// SPDX-License-Identifier: MIT
/* Finds a process's jitdump or JIT map, and reads it if it can be trusted to be that process's. */
#ifndef SYMBOLS_USER_JIT_FILE_H
#define SYMBOLS_USER_JIT_FILE_H

#include "symbols/user/dso.h"
#include "symbols/user/jit_dump.h"
#include "symbols/user/jit_map.h"

enum jit_state {
	JIT_MISSING,
	JIT_REFUSED,
	JIT_UNVERIFIED,
	JIT_VERIFIED,
};

/* A jitdump or a JIT map. A jitdump whose times are of no use is turned into a JIT map. */
struct jit_file {
	char *path;
	enum jit_state state;
	bool is_dump;
	struct jit_dump dump;
	struct jit_map map;
};

/*
 * These two need a dsos_root(). A file that is missing, refused or damaged is no error, and has
 * that `state`. The caller frees the result with jit_file_free().
 */
struct jit_file *jit_file_read_dump(struct context *ctx, struct dsos *dsos, uint32_t dso,
				    uint32_t process, bool wants_lines);
/* `dso` is the memory with the code. */
struct jit_file *jit_file_read_map(struct context *ctx, struct dsos *dsos, uint32_t dso,
				   uint32_t process);
void jit_file_free(struct jit_file *file);

#endif
