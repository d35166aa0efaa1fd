// SPDX-License-Identifier: MIT
/* The sched_switch events that are made from context-switch records. */
#ifndef TRACEDAT_SWITCH_EVENTS_H
#define TRACEDAT_SWITCH_EVENTS_H

#include "tracedat/state.h"

/* Viewers know one sched_switch, so they take the recorded one's format if there is one. */
MUST_CHECK int switch_events_declare(struct tracedat *dat);
MUST_CHECK int switch_events_write(struct tracedat *dat, const struct context_switch *change);

#endif
