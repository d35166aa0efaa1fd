// SPDX-License-Identifier: MIT
/* All that goes to standard error, but for progress. Whatever a message quotes is escaped here. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include "convert/convert.h"

void print_error(const struct error *error);
void print_warnings(const struct context *ctx);
/* The one line that follows a conversion. */
void print_result(const struct conversion *conversion);

#endif
