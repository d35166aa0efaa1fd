// SPDX-License-Identifier: MIT
/*
 * The way out of x86-64's vdso where there is no copy of it, and so no tables. The kernel builds it
 * with frame pointers, and the C library enters it from a few functions that are known by name.
 */
#ifndef SYMBOLS_UNWIND_VDSO_FRAME_H
#define SYMBOLS_UNWIND_VDSO_FRAME_H

#include "symbols/unwind/rule_cache.h"
#include "symbols/unwind/unwind.h"

/*
 * For a thread that was sampled in the vdso. Returns 1, and replaces `pc` and `registers` with the
 * caller's, if the stack leads to one of those functions; otherwise 0, or -1.
 */
MUST_CHECK int vdso_frame_step(const struct rule_cache *cache, const struct user_state *state,
			       const struct stack_dump *stack, struct registers *registers,
			       uint64_t *pc);

#endif
