// SPDX-License-Identifier: MIT
/* Turns a sample's callchain, deferred frames and stack dump into a kernel and a user stack. */
#ifndef PERF_RECORDS_CALLCHAIN_H
#define PERF_RECORDS_CALLCHAIN_H

#include "base/sorter.h"
#include "perf/dump_counts.h"
#include "perf/records/sample.h"
#include "symbols/unwind/unwind.h"
#include "trace/event.h"
#include "trace/trace.h"

/* Zeroed, it is ready. */
struct callchains {
	uint64_t *kernel;
	uint64_t *user;
	bool *is_exact;
	struct sorter deferred; /* by cookie: the time in the host's byte order, then the frames */
	struct buffer item;
	struct sort_reader reader;

	/* The second pass needs these two set. */
	struct maps *maps;
	struct unwinder *unwinder;
	struct dump_counts dumps;
};

/* The first pass gives it every sample with a stack, and every CALLCHAIN_DEFERRED record. */
void callchains_note(struct trace *trace, const struct sample *sample,
		     const struct sample_extras *extras);
MUST_CHECK int callchains_defer(struct context *ctx, struct callchains *chains,
				const struct attrs *attrs, struct cursor body);
MUST_CHECK int callchains_finish(struct context *ctx, struct callchains *chains);

/*
 * Sets the stacks of `detail`, which are valid until the next call. It has its address space, but a
 * deferred stack is taken later and changes that. The process's maps are kept under `maps_id`.
 */
MUST_CHECK int callchains_resolve(struct context *ctx, struct callchains *chains,
				  const struct sample *sample, const struct sample_extras *extras,
				  uint32_t maps_id, bool big_endian, struct event_detail *detail);
void callchains_free(struct callchains *chains);

#endif
