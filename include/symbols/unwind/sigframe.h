// SPDX-License-Identifier: MIT
/* The kernel's signal frames on arm64 and s390x, whose vdso has no tables that describe them. */
#ifndef SYMBOLS_UNWIND_SIGFRAME_H
#define SYMBOLS_UNWIND_SIGFRAME_H

#include "symbols/unwind/registers.h"

/*
 * For a frame at `pc` in the vdso. If a signal frame is surely at its stack pointer, replaces `pc`
 * and `registers` with those that the signal interrupted, and returns true.
 */
bool sigframe_step(const struct architecture *arch, const struct stack_dump *stack, bool is_exact,
		   struct registers *registers, uint64_t *pc);

#endif
