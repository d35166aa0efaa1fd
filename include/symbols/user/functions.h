// SPDX-License-Identifier: MIT
/* The functions of one file or JIT map by address, where their ranges may overlap. */
#ifndef SYMBOLS_USER_FUNCTIONS_H
#define SYMBOLS_USER_FUNCTIONS_H

#include "base/memory.h"
#include "symbols/user/demangle.h"
#include "symbols/user/dso_types.h"

#define MOST_RANGES (1U << 23)

struct range {
	uint64_t start;
	uint64_t end;
	uint32_t value;
	uint32_t rank;
};

/* The index of the range that counts from `start` up to the next piece, or to its own end. */
struct range_piece {
	uint64_t start;
	uint32_t range;
};

/* Address ranges that may overlap, and which of them counts at an address. Zeroed, it is empty. */
struct ranges {
	ARRAY(struct range) all;
	ARRAY(struct range_piece) pieces;
};

enum overlap_rule {
	LAST_START_WINS, /* and then the highest rank */
	HIGHEST_RANK_WINS,
};

/* Leaves out a range that is empty, or that comes after MOST_RANGES others. */
MUST_CHECK int ranges_add(struct context *ctx, struct ranges *ranges, struct range range);
/* Comes between the last addition and the first look-up. The lowest value settles a tie. */
MUST_CHECK int ranges_seal(struct context *ctx, struct ranges *ranges, enum overlap_rule rule);
/*
 * A label is a symbol without a size, as hand-written assembly has them. Adds each of `labels` that
 * no range covers yet, and ends it early where the next range or label starts.
 */
MUST_CHECK int ranges_add_labels(struct context *ctx, struct ranges *ranges, struct ranges *labels);
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
void ranges_free(struct ranges *ranges);

/* Zeroed, it is empty. Nothing may be added after the first look-up. */
struct functions {
	struct buffer names;  /* as they were found, each with its NUL */
	struct ranges ranges; /* whose values are offsets into `names` */
	enum overlap_rule rule;
	bool is_sealed;
	struct demangler demangler;
};

/* Ranks it above those that were added before it. */
MUST_CHECK int functions_add(struct context *ctx, struct functions *functions, uint64_t address,
			     uint64_t size, struct span name);
/* Leaves `function` alone if none covers the address. */
MUST_CHECK int functions_find(struct context *ctx, struct functions *functions, uint64_t address,
			      struct function *function);
void functions_free(struct functions *functions);

#endif
