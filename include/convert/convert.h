// SPDX-License-Identifier: MIT
/* One conversion, from the paths to a finished file: joins the reader to a writer. */
#ifndef CONVERT_CONVERT_H
#define CONVERT_CONVERT_H

#include "convert/symbol_search.h"
#include "perfetto/writer.h"
#include "tracedat/writer.h"

enum output_format {
	OUTPUT_TRACEDAT,
	OUTPUT_PERFETTO
};

struct conversion_options {
	const char *input;
	const char *output;
	bool force;
	unsigned int jobs;
	const char *kallsyms; /* a path, "auto" or "none" */
	bool wall_clock;
	int64_t time_offset;
	struct recording_options recording;
	struct filter filter;
	enum output_format format;
	struct tracedat_options tracedat;
	struct perfetto_options perfetto;
};

/* It is large, and stays readable until conversion_free(), for those who report on it. */
struct conversion {
	struct context *ctx;
	const struct conversion_options *options;
	struct output output;
	struct trace trace;
	struct recording recording;
	struct symbol_choice symbols;
	struct flow flow;
	bool has_replaced_formats;
};

/* Whether writing to `path` would harm a file that the conversion reads. */
bool conversion_reads(const struct conversion_options *options, const char *path);
/* Does everything but put the output in place. Call conversion_free() whatever the result. */
MUST_CHECK int conversion_run(struct context *ctx, struct conversion *conversion,
			      const struct conversion_options *options);
MUST_CHECK int conversion_commit(struct conversion *conversion);
/* After a successful run. */
bool conversion_is_complete(const struct conversion *conversion);
void conversion_free(struct conversion *conversion);

#endif
