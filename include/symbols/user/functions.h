// SPDX-License-Identifier: MIT
/* The functions of one file or JIT map, by address. Zeroed, it is empty. */
#ifndef SYMBOLS_USER_FUNCTIONS_H
#define SYMBOLS_USER_FUNCTIONS_H

#include "symbols/user/demangle.h"
#include "symbols/user/dso.h"
#include "symbols/user/ranges.h"

/* Nothing may be added after the first look-up. */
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
