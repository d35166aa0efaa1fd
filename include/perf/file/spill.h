// SPDX-License-Identifier: MIT
/* Copies input that cannot be read twice, or is wrapped in gzip or zstd, to a scratch file. */
#ifndef PERF_FILE_SPILL_H
#define PERF_FILE_SPILL_H

#include "base/context.h"

struct spilled {
	int fd;
	uint64_t base; /* where the input starts in that file */
	uint64_t size;
	bool was_wrapped;
	bool wrapper_cut; /* the wrapper ends early, at byte `packed_size` */
	uint64_t packed_size;
};

/* All inputs of a conversion share one, so that a thousand of them need one descriptor. */
struct spill_file {
	int fd; /* -1 until it is needed; its owner closes it */
	uint64_t size;
	/* If set, it is called once a pipe has described its events. Its failure ends the copy. */
	int (*preview)(struct spill_file *file, const struct spilled *description);
};

/* Reads `source` from where it stands to its end. `path` is for messages. */
MUST_CHECK int spill_input(struct context *ctx, int source, const char *path,
			   struct spill_file *file, struct spilled *spilled);
/*
 * Saves what was spilled as a file in the scratch folder, and adds to the pending error where it is
 * or why it is lost.
 */
void keep_spilled(struct context *ctx, const struct spilled *spilled);

#endif
