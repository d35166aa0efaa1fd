// SPDX-License-Identifier: MIT
/* Finds the callers of a sampled thread from its registers and a dump of its stack. */
#ifndef SYMBOLS_UNWIND_UNWIND_H
#define SYMBOLS_UNWIND_UNWIND_H

#include "symbols/user/dso.h"
#include "symbols/user/jit.h"
#include "symbols/user/maps.h"

struct unwinder;

/* PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER, in the recording's byte order. */
struct user_state {
	uint32_t process;
	struct map_view view;
	bool is_32_bit;         /* the sample's ABI is PERF_SAMPLE_REGS_ABI_32 */
	uint64_t register_mask; /* the attr's sample_regs_user */
	struct span registers;  /* 8 bytes for each bit of the mask */
	struct span stack;      /* from the stack pointer up, as far as the kernel could copy */
};

/* Why a stack ends before its outermost frame. */
enum cut {
	CUT_NONE,
	CUT_BY_DUMP,   /* the caller's frame lies beyond it */
	CUT_BY_TABLES, /* the file is there, and has none for the address */
	CUT_OTHERWISE,
};

/* The caller provides the arrays, with room for `capacity` frames. */
struct unwound {
	uint64_t *addresses; /* innermost first */
	/*
	 * True where no call precedes the address: in the first frame, a signal's trampoline and
	 * the frame that the signal interrupted.
	 */
	bool *is_exact;
	size_t capacity;
	size_t depth;
	enum cut cut;
};

/*
 * `architecture` is as uname gives it; if it is "", that of the mapped files counts. The caller
 * frees the result with unwinder_free(), before it frees `dsos` and `jit`, which may be NULL.
 */
struct unwinder *unwinder_new(struct context *ctx, struct maps *maps, struct dsos *dsos,
			      struct jit *jit, const char *architecture, bool big_endian);
void unwinder_free(struct unwinder *unwinder);

/*
 * Without unwind tables the result is the sampled address alone. Without that register it is empty.
 */
MUST_CHECK int unwind_stack(struct unwinder *unwinder, const struct user_state *state,
			    struct unwound *result);
/*
 * On arm64 a function that has made no frame record hides its caller from a frame-pointer
 * callchain. Returns 1 and sets `caller` if the unwind tables say that, at `ip`, the return address
 * is in the link register and the frame pointer is still the caller's; otherwise 0, or -1.
 */
MUST_CHECK int unwind_leaf_caller(struct unwinder *unwinder, const struct user_state *state,
				  uint64_t ip, uint64_t *caller);

#endif
