// SPDX-License-Identifier: MIT
/* What the user asks of a conversion. */
#ifndef CONVERT_OPTIONS_H
#define CONVERT_OPTIONS_H

#include "perf/options.h"
#include "trace/writer.h"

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
	bool finds_waits;
};

#endif
