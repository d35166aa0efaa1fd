// SPDX-License-Identifier: MIT
/* Keeps the warnings of a conversion in its context, each fit for one line. */
#ifndef BASE_WARNING_H
#define BASE_WARNING_H

#include "base/context.h"

/*
 * A warning gives the cause and then one cure. Only the first of each `text` is kept, so that no
 * input can flood a log. `text` may have one PATH_TO_FIT in place of a "%s": that loses as much of
 * its start as the line is too long.
 */
void keep_warning(struct context *ctx, enum warning_code code, bool is_printed, const char *text,
		  ...) PRINTF_LIKE(4, 5);
#define FIT_MARK "\037"
#define PATH_TO_FIT FIT_MARK "%s" FIT_MARK
#define add_warning(ctx, code, ...) keep_warning(ctx, code, true, __VA_ARGS__)
/* For the summary alone: what the user neither needs to know nor can mend. */
#define add_note(ctx, code, ...) keep_warning(ctx, code, false, __VA_ARGS__)

#endif
