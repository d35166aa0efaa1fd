// SPDX-License-Identifier: MIT
/* Address ranges that may overlap, and which of them counts at an address. Zeroed, it is empty. */
#ifndef SYMBOLS_USER_RANGES_H
#define SYMBOLS_USER_RANGES_H

#include "base/memory.h"

#define MOST_RANGES (1U << 23)

struct range {
	uint64_t start;
	uint64_t end;
	uint32_t value;
	uint32_t rank;
};

/* From `start` to the next piece, or to its own end, this range hides all others. */
struct range_piece {
	uint64_t start;
	uint32_t range;
};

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
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
void ranges_free(struct ranges *ranges);

#endif
