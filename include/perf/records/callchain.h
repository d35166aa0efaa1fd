// SPDX-License-Identifier: MIT
/* Turns perf's callchains into a kernel and a user stack, with deferred user stacks joined on. */
#ifndef PERF_RECORDS_CALLCHAIN_H
#define PERF_RECORDS_CALLCHAIN_H

#include "base/sorter.h"
#include "perf/records/sample.h"
#include "trace/event.h"

/* Zeroed, it is ready. */
struct callchains {
	uint64_t *kernel;
	uint64_t *user;
	struct sorter deferred; /* by cookie: the time in the host's byte order, then the frames */
	struct buffer item;
	struct run_reader reader;
	size_t deepest_kernel;
	size_t deepest_user;
	size_t deepest_deferred;
	bool expects_deferred;
};

/* The first pass gives it every callchain and every CALLCHAIN_DEFERRED record. */
MUST_CHECK int callchains_measure(struct context *ctx, struct callchains *chains,
				  const struct sample *sample, bool big_endian);
MUST_CHECK int callchains_defer(struct context *ctx, struct callchains *chains,
				const struct attrs *attrs, struct cursor body);
MUST_CHECK int callchains_finish(struct context *ctx, struct callchains *chains);
/* Sets the stacks of `detail`, which are valid until the next call. */
MUST_CHECK int callchains_resolve(struct context *ctx, struct callchains *chains,
				  const struct sample *sample, bool big_endian,
				  struct event_detail *detail);
void callchains_free(struct callchains *chains);

#endif
