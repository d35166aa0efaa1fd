// SPDX-License-Identifier: MIT
/* The report of waits on one screen, which reads well both rendered and as it is. */
#ifndef WAITS_MARKDOWN_H
#define WAITS_MARKDOWN_H

#include "waits/findings.h"

void markdown_put(struct buffer *out, const struct findings *findings);

#endif
