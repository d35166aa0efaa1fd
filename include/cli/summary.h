// SPDX-License-Identifier: MIT
/* The JSON of --summary. Scripts rely on its keys: add, but never change or remove. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "convert/convert.h"

/* `error` is NULL after a conversion that succeeded. */
void summary_put(struct buffer *out, const struct context *ctx,
		 const struct conversion_options *options, const struct conversion_result *result,
		 const struct error *error);

#endif
