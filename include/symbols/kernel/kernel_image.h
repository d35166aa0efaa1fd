// SPDX-License-Identifier: MIT
/* Where the recorded kernel lay in memory, and the fitting of a symbol table to that. */
#ifndef SYMBOLS_KERNEL_KERNEL_IMAGE_H
#define SYMBOLS_KERNEL_KERNEL_IMAGE_H

#include "base/interner.h"
#include "symbols/build_id.h"
#include "symbols/kernel/ksyms.h"

/* A module, or a piece of code that the kernel made, such as a BPF program. */
struct kernel_region {
	uint64_t start;
	uint64_t end;
	uint32_t name;
	bool ambiguous; /* another region had these addresses at another time */
};

/* Zeroed, it knows nothing. */
struct kernel_image {
	char anchor[32]; /* a symbol, _text or _stext, whose address perf recorded; or "" */
	uint64_t anchor_address;
	uint64_t length; /* from the anchor to _etext, _edata or the very end, or junk */
	struct build_id build_id;
	ARRAY(struct kernel_region) modules;
	ARRAY(struct kernel_region) programs;
	bool has_stored_symbols; /* the programs include the functions that samples fall in */
	struct interner names;
};

enum symbol_fit {
	FIT_VERIFIED,
	FIT_LENGTH_UNKNOWN, /* moved into place, but possibly of another build */
	FIT_ANCHOR_UNKNOWN, /* left as they were */
};

/* `path` is a module's file or its name in brackets. */
MUST_CHECK int kernel_image_add_module(struct context *ctx, struct kernel_image *image,
				       struct span path, uint64_t start, uint64_t length);
MUST_CHECK int kernel_image_add_program(struct context *ctx, struct kernel_image *image,
					struct span name, uint64_t start, uint64_t length);
/* Whether `length` can tell one build from another. */
bool kernel_image_length_is_plausible(const struct kernel_image *image);

/*
 * Moves freshly parsed symbols to where they were during the recording, and drops those whose
 * place is unknown. `same_boot` says that they need no moving. Fails if they are another build's.
 */
MUST_CHECK int kernel_image_fit(struct context *ctx, const struct kernel_image *image,
				struct ksyms *symbols, bool same_boot, enum symbol_fit *fit);
/* 1 if freshly parsed symbols have the kernel and its modules where the recording does; else 0. */
MUST_CHECK int kernel_image_is_unmoved(struct context *ctx, const struct kernel_image *image,
				       const struct ksyms *symbols);
/* Adds a symbol for each program. */
MUST_CHECK int kernel_image_name_programs(struct context *ctx, struct kernel_image *image,
					  struct ksyms *symbols);
void kernel_image_free(struct kernel_image *image);

#endif
