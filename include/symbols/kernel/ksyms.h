// SPDX-License-Identifier: MIT
/* Kernel symbols, and reading them from the text of /proc/kallsyms or a System.map. */
#ifndef SYMBOLS_KERNEL_KSYMS_H
#define SYMBOLS_KERNEL_KSYMS_H

#include "base/buffer.h"
#include "base/memory.h"
#include "base/table.h"

struct ksym {
	uint64_t address;
	uint64_t end;
	uint32_t name;   /* offsets in `text`, which rise in the order the symbols were added */
	uint32_t module; /* NO_INDEX for the kernel proper */
	char type;       /* as nm prints it */
};

/* Zeroed, it is empty. */
struct ksyms {
	ARRAY(struct ksym) all;
	struct buffer text;
	uint64_t stext; /* the address of _stext, which print formats name; 0 if unknown */
};

static inline const char *ksyms_text(const struct ksyms *symbols, uint32_t offset)
{
	return (const char *)symbols->text.data + offset;
}

/* Takes `address`, `end` and `type` from `symbol`. `module` is empty for the kernel proper. */
MUST_CHECK int ksyms_add(struct context *ctx, struct ksyms *symbols, struct ksym symbol,
			 struct span name, struct span module);
/*
 * Sorts, drops symbols that cover nothing, and cuts each off where the next begins. Of those at
 * one address the last added stays, as in perf. The functions below need this done.
 */
void ksyms_seal(struct ksyms *symbols);
/* NULL if no symbol covers the address. */
struct ksym *ksyms_find(const struct ksyms *symbols, uint64_t address);
/* Appends name+0xoffset, or the bare name at its start. False if no symbol covers the address. */
bool ksyms_describe(const struct ksyms *symbols, uint64_t address, struct buffer *text);
/* Leaves it empty. */
void ksyms_free(struct ksyms *symbols);

/*
 * `symbols` is empty, and gets the addresses as written: kernel_image.h moves them. Fails on a line
 * that is no symbol, on no symbols, and on hidden addresses.
 */
MUST_CHECK int kallsyms_parse(struct context *ctx, struct span text, struct ksyms *symbols);
/* The same for a file, plain or wrapped in gzip or zstd. */
MUST_CHECK int kallsyms_read(struct context *ctx, const char *path, struct ksyms *symbols);

#endif
