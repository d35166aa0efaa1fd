// SPDX-License-Identifier: MIT
/* The ways out of the vdso that no unwind table describes, or none that can be found. */
#ifndef SYMBOLS_UNWIND_VDSO_H
#define SYMBOLS_UNWIND_VDSO_H

#include "symbols/unwind/registers.h"
#include "symbols/user/dso.h"
#include "symbols/user/maps.h"

/*
 * For a frame at `pc` in the vdso of arm64 or s390x. If a signal frame is surely at its stack
 * pointer, replaces `pc` and `registers` with those that the signal interrupted, and returns true.
 */
bool sigframe_step(const struct architecture *arch, const struct stack_dump *stack, bool is_exact,
		   struct registers *registers, uint64_t *pc);

/* All that names the addresses of the sampled process. */
struct process_code {
	struct maps *maps;
	struct dsos *dsos;
	uint32_t process;
	struct map_view view;
};

/*
 * For a thread that was sampled in x86-64's vdso. The kernel builds that with frame pointers, and
 * the C library enters it from a few functions that are known by name. Returns 1, and replaces `pc`
 * and `registers` with the caller's, if the stack leads to one of those; otherwise 0, or -1.
 */
MUST_CHECK int vdso_frame_step(const struct process_code *code, const struct stack_dump *stack,
			       struct registers *registers, uint64_t *pc);

#endif
