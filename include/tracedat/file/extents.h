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

/* The memory for the pages that are being filled, unless one for each CPU is more. */
#define CHUNKS_BUDGET MIB(32)

struct staged_chunk {
	uint64_t offset; /* in the spool */
	size_t size;
};

struct extent {
	uint64_t offset; /* in the file; if staged, not known before extents_finish() */
	uint64_t size;
	uint64_t room; /* that its pages take at most, if not staged; 0 for a CPU with no events */
	struct buffer chunk; /* pages that are being filled */
	ARRAY(struct staged_chunk) staged;
};

/* What goes with a job that compresses a chunk. */
struct packing {
	struct extent *extent; /* NULL once the result is staged */
	struct compressor compressor;
	struct buffer packed;
};

/* Zero it and set the members up to `cpus`. Then size the extents, and call extents_plan(). */
struct extents {
	struct context *ctx;
	struct output *output;
	uint32_t cpu_count;
	struct page_layout layout;
	struct compression compression;
	struct extent *cpus;

	size_t chunk_size;
	bool is_staged;
	struct spool spool;
	struct job_ring ring;
	struct packing packings[JOB_RING_MOST];
};

/*
 * Sets the size of a page and each extent's room from the survey's counts, which are by CPU. If
 * they `are_exact`, those events will be written, and with `has_loss` at most one more on each CPU.
 */
void extents_size_by_stats(struct extents *extents, const struct cpu_stats *stats, bool are_exact,
			   bool has_loss);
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
