// SPDX-License-Identifier: MIT
/* All that turns an address into a name. The reader adds what the recording says. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "symbols/kernel/kernel_image.h"
#include "symbols/user/dso.h"
#include "symbols/user/jit.h"
#include "symbols/user/maps.h"

/* How many of the user frames that were written lie in one DSO. */
struct frame_count {
	uint64_t named;
	uint64_t unnamed;
	/* The stacks whose innermost frame is here, and of those: */
	uint64_t stacks;
	uint64_t alone;  /* with no other frame */
	uint64_t strays; /* with a caller that lies in no map */
	/* Other stacks, which go on from a frame here to several in no map. */
	uint64_t late_strays;
};

struct symbols {
	struct kernel_image image;
	struct ksyms kernel;
	struct maps *maps;
	struct dsos *dsos;
	struct jit *jit;
	const char *symfs; /* the folder that --symfs names, or NULL */
	bool shows_lines;  /* --source-lines */
	/* By DSO, and then one for the frames that lie in no map. */
	struct frame_count *frame_counts;
	uint64_t stack_seed; /* all caches hash stacks alike */
};

/* `symbols` is zeroed. Call symbols_free() whatever the result. */
MUST_CHECK int symbols_init(struct context *ctx, struct symbols *symbols,
			    const struct dso_options *options);
/* Once all DSOs are known, and again before each pass over the frames. */
MUST_CHECK int symbols_reset_counts(struct context *ctx, struct symbols *symbols);
struct dso_report symbols_describe(const struct symbols *symbols, uint32_t dso);
void symbols_free(struct symbols *symbols);

#endif
