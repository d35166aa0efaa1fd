// SPDX-License-Identifier: MIT
/* Slices for the calls whose entry and exit are both tracepoints. */
#ifndef PERFETTO_DURATIONS_H
#define PERFETTO_DURATIONS_H

#include "perfetto/packets.h"
#include "perfetto/typed.h"

struct durations;

/* `plans` tells what the trace processor draws itself. The caller frees with durations_free(). */
struct durations *durations_new(const struct writer_setup *setup, struct packets *packets,
				const struct typed_plan *plans);
/* For every tracepoint, paired or not. */
MUST_CHECK int durations_see_event(struct durations *durations, const struct event *event);
/* For every loss and every gap, with its time. */
MUST_CHECK int durations_see_break(struct durations *durations, uint32_t cpu, uint64_t time);
/* Adds the slices to the packets, which the caller then flushes. */
MUST_CHECK int durations_finish(struct durations *durations);
/* Takes NULL. */
void durations_free(struct durations *durations);

#endif
