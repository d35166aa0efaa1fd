// SPDX-License-Identifier: MIT
/* Counts the program's calls to the system, and makes a chosen one go wrong. */
#ifndef FAULTS_INJECT_H
#define FAULTS_INJECT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Bits, so that they make sets. */
enum call {
	CALL_ALLOCATE = 1 << 0,
	CALL_OPEN = 1 << 1,
	CALL_READ = 1 << 2,
	CALL_WRITE = 1 << 3,
	CALL_LINK = 1 << 4,
	CALL_RENAME = 1 << 5,
	CALL_THREAD = 1 << 6,
	CALL_OTHER = 1 << 7,
	CALL_ANY = (1 << 8) - 1,
};

enum effect {
	EFFECT_NONE,
	EFFECT_FAIL,
	EFFECT_KEEP_FAILING, /* all later calls of that kind too, as on a full disk */
	EFFECT_INTERRUPT,    /* EINTR */
	EFFECT_SHORTEN,      /* half of the bytes are read or written */
	EFFECT_SHRINK_INPUT,
	EFFECT_SIGNAL,
};

/* It lies in shared memory, so the parent can read it even after a SIGKILL. */
struct injection {
	enum effect effect;
	unsigned int calls; /* the set of those that count */
	unsigned int turn;  /* how many of them go well first */
	int signal_number;
	const char *input;
	bool like_nfs; /* no O_TMPFILE */

	atomic_uint counted;
	atomic_uint struck; /* the kind of the call whose turn it was, or 0 */
	const char *function;
	bool has_read_options;
	bool has_failed_readlink;
};

/* NULL ends the injection. */
void inject(struct injection *injection);
/* Counts a call, and returns what is left for its wrapper to do to it. */
enum effect effect_on(enum call call, const char *function);
bool is_injecting(void);

/* The blocks that were allocated during the injection and are not yet freed. */
size_t heap_live_blocks(void);

enum heap_treatment {
	HEAP_IGNORED, /* allocations are for libc or a sanitizer to keep; a thread starts so */
	HEAP_SPARED,  /* allocations succeed, but must be freed */
	HEAP_LEAKY,   /* allocations may fail, and need not be freed */
	HEAP_FAULTY,
};

/* For the calling thread, until its next call. */
void heap_treat(enum heap_treatment how);

#endif
