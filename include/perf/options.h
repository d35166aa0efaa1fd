// SPDX-License-Identifier: MIT
/* What the user asks of the reader. */
#ifndef PERF_OPTIONS_H
#define PERF_OPTIONS_H

#include <stdbool.h>

struct recording_options {
	bool stacks;
	bool switches;
	bool other_samples;
	bool salvage;
	bool allow_empty;
	const char *formats_from; /* a path, "live" or NULL */
};

#endif
