// SPDX-License-Identifier: MIT
/* The files jit-PID.dump, in which runtimes tell what code they put where, and when. */
#ifndef SYMBOLS_USER_JIT_DUMP_H
#define SYMBOLS_USER_JIT_DUMP_H

#include "base/interner.h"
#include "symbols/user/demangle.h"
#include "symbols/user/dso_types.h"

#define MOST_JIT_LOADS (1U << 20)
/* No process has code above this. */
#define JIT_ADDRESS_LIMIT (UINT64_C(1) << 57)

/* Code that lies at an address from some time on. */
struct jit_load {
	uint64_t time;
	uint64_t start;
	uint64_t end;
	uint32_t name; /* NO_NAME if it is not known */
	uint32_t first_line;
	uint32_t line_count;
	uint32_t eh_frame; /* an offset in `eh_frames` */
	uint32_t eh_frame_size;
};

/* It holds up to the next one's offset. */
struct jit_line {
	uint64_t offset; /* in the load's code */
	uint32_t file;
	uint32_t line;
};

/* Zeroed, it is empty. */
struct jit_dump {
	ARRAY(struct jit_load) loads; /* a move counts as one more */
	ARRAY(struct jit_line) lines;
	struct buffer eh_frames;
	struct interner texts;
	struct demangler demangler;
	uint16_t elf_arch;
	bool big_endian;
	bool counts_cycles; /* its times are a hardware counter's, and not CLOCK_MONOTONIC's */
};

/* The process id in a path that ends in jit-PID.dump, or 0. */
uint32_t jit_dump_pid(const char *path);
/*
 * Returns 1, 0 if the file is no jitdump, or -1. Where damage or a limit ends the reading, one last
 * load without a name covers all others, since the rest of the file may have replaced them.
 */
MUST_CHECK int jit_dump_read(struct context *ctx, int fd, uint64_t size, bool wants_lines,
			     struct jit_dump *dump);
/*
 * Sets the function and the position at an address of the load; what is not known is NULL. The
 * texts are as in struct function.
 */
MUST_CHECK int jit_dump_find(struct context *ctx, struct jit_dump *dump,
			     const struct jit_load *load, uint64_t address,
			     struct source_line *line);
/* Appends an ELF file that has only the load's unwind table, for code at address 0. */
void jit_dump_put_elf(const struct jit_dump *dump, const struct jit_load *load,
		      struct buffer *image);
void jit_dump_free(struct jit_dump *dump);

#endif
