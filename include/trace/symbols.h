// SPDX-License-Identifier: MIT
/* Kernel symbols at their run-time addresses, and which of them the trace refers to. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

#include "base/buffer.h"
#include "base/memory.h"
#include "base/table.h"

struct symbol {
	uint64_t address;
	uint64_t end;
	uint32_t name;   /* offsets in `text`, which rise in the order the symbols were added */
	uint32_t module; /* NO_INDEX for the kernel proper */
	char type;       /* as nm prints it */
	bool used;
};

/* Zeroed, it is empty. */
struct symbols {
	ARRAY(struct symbol) all;
	struct buffer text;
	/* Addresses that were asked for and that no symbol covers. */
	ARRAY(uint64_t) strays;
	struct table stray_index;
	bool too_many_strays;
	bool all_used;
	uint64_t stext; /* the address of _stext, which print formats name; 0 if unknown */
};

static inline const char *symbols_text(const struct symbols *symbols, uint32_t offset)
{
	return (const char *)symbols->text.data + offset;
}

/* Takes `address`, `end` and `type` from `symbol`. `module` is empty for the kernel proper. */
MUST_CHECK int symbols_add(struct context *ctx, struct symbols *symbols, struct symbol symbol,
			   struct span name, struct span module);
/*
 * Sorts, drops symbols that cover nothing, and cuts each off where the next begins. Of those at
 * one address the last added stays, as in perf. The functions below need this done.
 */
void symbols_seal(struct symbols *symbols);
/* NULL if no symbol covers the address. */
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
/* Appends name+0xoffset, or the bare name at its start. False if no symbol covers the address. */
bool symbols_describe(const struct symbols *symbols, uint64_t address, struct buffer *text);
/* Notes that a reader will look this address up. */
MUST_CHECK int symbols_use(struct context *ctx, struct symbols *symbols, uint64_t address);
/* Leaves it empty. */
void symbols_free(struct symbols *symbols);

#endif
