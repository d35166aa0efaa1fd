// SPDX-License-Identifier: MIT
/*
 * Tells what is amiss with the user stacks that were written. The summary gets every flaw. One is
 * printed only if it spoils a good part of the stacks, and the user can mend it.
 */
#ifndef CONVERT_STACK_ADVICE_H
#define CONVERT_STACK_ADVICE_H

#include "convert/result.h"

void advise_on_stacks(struct context *ctx, const struct conversion_result *result,
		      const struct symbols *symbols);

#endif
