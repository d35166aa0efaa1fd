// SPDX-License-Identifier: MIT
/* A pipe can be read only once, so all that can be checked is checked before its events come. */
#ifndef CONVERT_PREFLIGHT_H
#define CONVERT_PREFLIGHT_H

#include "convert/options.h"

/* Whether writing to `path` would harm a file that the conversion reads. */
bool conversion_reads(const struct conversion_options *options, const char *path);

/* It also opens the output, and chooses the scratch folder. */
MUST_CHECK int check_before_reading(struct context *ctx, const struct conversion_options *options,
				    struct output *output);
/* Fails if a recording is at `path`. */
MUST_CHECK int protect_output(struct context *ctx, const char *path);

#endif
