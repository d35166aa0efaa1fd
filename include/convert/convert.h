// SPDX-License-Identifier: MIT
/* One conversion, from the paths to a finished file: joins the reader to a writer. */
#ifndef CONVERT_CONVERT_H
#define CONVERT_CONVERT_H

#include "convert/preflight.h"
#include "convert/result.h"
#include "waits/findings.h"

struct conversion {
	struct conversion_result result; /* its counts last until conversion_free() */
	struct findings waits;           /* with `finds_waits` */

	/* The rest is private. */
	struct context *ctx;
	const struct conversion_options *options;
	struct output output;
	struct trace trace;
	struct symbols symbols;
	struct symbol_choice kernel_symbols;
	bool sought_kernel_symbols;
	struct recording_options recording_options; /* with --samples, once that is implied */
	struct recording *recording;
	struct selection selection;
	struct writer_setup setup;
	struct writer *writer;
	struct pipeline pipeline;
	bool is_committed;
	bool is_freed;
};

/* Call conversion_free() whatever follows. */
void conversion_init(struct context *ctx, struct conversion *conversion,
		     const struct conversion_options *options);
/* Does everything but put the output in place. */
MUST_CHECK int conversion_write(struct conversion *conversion);
MUST_CHECK int conversion_commit(struct conversion *conversion);
/*
 * After any failure: makes the result that of a failure, keeps a piped recording, which the pending
 * error then tells of, and gives back all other room on the disk.
 */
void conversion_abandon(struct conversion *conversion);
void conversion_free(struct conversion *conversion);

#endif
