// SPDX-License-Identifier: MIT
/* All that goes to standard error, but for progress. Whatever a message quotes is escaped here. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include "convert/convert.h"

void show_error(const struct error *error);
void show_warnings(const struct context *ctx);
/* The one line that follows a conversion. */
void show_result(const struct conversion_result *result);

#endif
