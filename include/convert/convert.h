// SPDX-License-Identifier: MIT
/* One conversion, from the paths to a finished file: joins the reader to a writer. */
#ifndef CONVERT_CONVERT_H
#define CONVERT_CONVERT_H

#include "convert/result.h"

struct conversion_options {
	ARRAY(const char *) inputs; /* at least one */
	const char *output;
	bool force;
	unsigned int jobs;
	const char *kallsyms; /* a path, "auto" or "none" */
	struct dso_options dso;
	bool wall_clock;
	int64_t time_offset;
	struct recording_options recording;
	struct filter filter;
	const struct writer_type *writer_type;
	struct writer_options writer;
};

struct conversion {
	struct conversion_result result; /* it stays readable until conversion_free() */

	/* The rest is private. */
	struct context *ctx;
	const struct conversion_options *options;
	struct output output;
	struct trace trace;
	struct symbols symbols;
	struct symbol_choice kernel_symbols;
	struct recording *recording;
	struct selection selection;
	struct writer_setup setup;
	struct writer *writer;
	struct pipeline pipeline;
	bool is_committed;
	bool is_freed;
};

/* Whether writing to `path` would harm a file that the conversion reads. */
bool conversion_reads(const struct conversion_options *options, const char *path);

/* Does everything but put the output in place. Call conversion_free() whatever the result. */
MUST_CHECK int conversion_run(struct context *ctx, struct conversion *conversion,
			      const struct conversion_options *options);
MUST_CHECK int conversion_commit(struct conversion *conversion);
/*
 * After any failure: makes the result that of a failure, keeps a piped recording, which the pending
 * error then tells of, and gives back all other room on the disk.
 */
void conversion_abandon(struct conversion *conversion);
void conversion_free(struct conversion *conversion);

#endif
