// SPDX-License-Identifier: MIT
/*
 * Each CPU's pages must be one extent of the file, yet the CPUs fill theirs side by side.
 *
 * Where the counts bound each extent closely, room is set aside and pages go straight to their
 * place; the slack stays as zeros between the extents, which viewers never look at. Otherwise,
 * as with --tid or compression, chunks are staged in a spool and gathered at the end.
 */
#ifndef TRACEDAT_FILE_EXTENTS_H
#define TRACEDAT_FILE_EXTENTS_H

#include "base/output.h"
#include "base/spool.h"
#include "base/workers.h"
#include "tracedat/file/compress.h"
#include "tracedat/file/page.h"

struct staged_chunk {
	uint64_t offset; /* in the spool */
	size_t size;
};

struct extent {
	uint64_t offset; /* in the file; if staged, not known before extents_finish() */
	uint64_t size;
	uint64_t room;       /* if not staged */
	struct buffer chunk; /* pages that are being filled */
	ARRAY(struct staged_chunk) staged;
};

/* What goes with a job that compresses a chunk. */
struct packing {
	struct extent *extent; /* NULL once the result is staged */
	struct compressor compressor;
	struct buffer packed;
};

/* Zero it, set the members up to `compression`, and call extents_plan(). */
struct extents {
	struct context *ctx;
	struct output *output;
	uint32_t cpu_count;
	const struct cpu_stats *stats; /* by CPU */
	bool stats_are_exact; /* those events will be written, and at most one more on each CPU */
	bool has_loss;
	struct page_layout layout;
	struct compression compression;

	struct extent *cpus;
	size_t chunk_size;
	bool is_staged;
	struct spool spool;
	struct job_ring ring;
	struct packing packings[JOB_RING_MOST];
};

/* `start` is where the first extent may begin; 0 if that is not known until the end. */
MUST_CHECK int extents_plan(struct extents *extents, uint64_t start);
/* Memory for the CPU's next page. Its last page must be closed. */
uint8_t *extents_next_page(struct extents *extents, uint32_t cpu);
/* Once all pages are closed. Afterwards each extent's size is final. */
MUST_CHECK int extents_finish(struct extents *extents);
/* Makes each extent's offset final, and returns the end of the last. */
uint64_t extents_place(struct extents *extents, uint64_t start);
/* Writes staged chunks to their places, front to back. */
MUST_CHECK int extents_gather(struct extents *extents);
void extents_free(struct extents *extents);

#endif
