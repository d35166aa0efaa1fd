// SPDX-License-Identifier: MIT
/* The events of the system `perf`, which stand for what ftrace has no event for. */
#ifndef TRACEDAT_PERF_EVENTS_H
#define TRACEDAT_PERF_EVENTS_H

#include "tracedat/state.h"

MUST_CHECK int sample_events_declare(struct tracedat *dat);
MUST_CHECK int sample_event_write(struct tracedat *dat, const struct event *event);

/* A marker of loss rides on an event. This is the one for loss that no event follows. */
MUST_CHECK int lost_event_declare(struct tracedat *dat);
MUST_CHECK int lost_event_write(struct tracedat *dat, uint32_t cpu);

#endif
