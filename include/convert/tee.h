// SPDX-License-Identifier: MIT
/* Makes one writer of two, so that a report comes from the same pass as the trace. */
#ifndef CONVERT_TEE_H
#define CONVERT_TEE_H

#include "trace/writer.h"

/*
 * `report` takes only tracepoints and stints, and sits out the dry runs of `trace`. The result owns
 * both. Either may be NULL after a failure, and then so is the result.
 */
struct writer *tee_open(struct context *ctx, struct writer *trace, struct writer *report);

#endif
