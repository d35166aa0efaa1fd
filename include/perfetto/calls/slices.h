// SPDX-License-Identifier: MIT
/* Slices for the calls whose entry and exit are both tracepoints. */
#ifndef PERFETTO_CALLS_SLICES_H
#define PERFETTO_CALLS_SLICES_H

#include "perfetto/packets.h"
#include "perfetto/typed.h"

struct slices;

/* `plans` tells what the trace processor draws itself. The caller frees with slices_free(). */
struct slices *slices_new(struct packets *packets, const struct typed_plan *plans);
/* For every tracepoint, paired or not. */
MUST_CHECK int slices_see_event(struct slices *slices, const struct event *event);
MUST_CHECK int slices_write(struct slices *slices);
/* Takes NULL. */
void slices_free(struct slices *slices);

#endif
