// SPDX-License-Identifier: MIT
/* The events of the system `perf`, which stand for what ftrace has no event for. */
#ifndef TRACEDAT_PERF_EVENTS_H
#define TRACEDAT_PERF_EVENTS_H

#include "tracedat/state.h"

MUST_CHECK int perf_events_declare_samples(struct tracedat *dat);
/* All the others that this trace can have. */
MUST_CHECK int perf_events_declare(struct tracedat *dat);

/* perf_cycles and its like. */
MUST_CHECK int perf_events_write_sample(struct tracedat *dat, const struct event *event);
/* One perf_counter for each counter that was read with the event. */
MUST_CHECK int perf_events_write_counters(struct tracedat *dat, const struct event *event);
/* A marker of loss rides on an event. perf_lost is the one for loss that no event follows. */
MUST_CHECK int perf_events_write_lost(struct tracedat *dat, uint32_t cpu);
/*
 * KernelShark gives a CPU to the thread of its latest row. perf_running hands it to the next
 * thread after a switch's stacks, and perf_gap takes it from all threads.
 */
MUST_CHECK int perf_events_write_running(struct tracedat *dat, uint32_t cpu, uint64_t time);
MUST_CHECK int perf_events_write_gap(struct tracedat *dat, const struct gap *gap);

#endif
