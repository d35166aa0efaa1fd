// SPDX-License-Identifier: MIT
/* The events of the system `perf`, which stand for what ftrace has no event for. */
#ifndef TRACEDAT_EVENTS_PERF_H
#define TRACEDAT_EVENTS_PERF_H

#include "tracedat/events/added.h"
#include "tracedat/events/frame_text.h"

struct perf_events {
	struct added_events *added;
	struct frame_texts places; /* of samples */
	/* Each is NULL if this trace cannot have such an event. */
	struct stored_format *lost;
	struct stored_format *counter;
	struct stored_format *running;
	struct stored_format *gap;
};

/* This one comes first. Call frame_texts_free() on `places` whatever the result. */
MUST_CHECK int perf_events_declare_samples(struct perf_events *perf, struct added_events *added);
MUST_CHECK int perf_events_declare_others(struct perf_events *perf);

/* perf_cycles and its like. */
MUST_CHECK int perf_events_write_sample(struct perf_events *perf, const struct event *event);
/* One perf_counter for each counter that was read with the event. */
MUST_CHECK int perf_events_write_counters(struct perf_events *perf, const struct event *event);
/* A marker of loss rides on an event. perf_lost is the one for loss that no event follows. */
MUST_CHECK int perf_events_write_lost(struct perf_events *perf, const struct loss *loss);
/*
 * KernelShark gives a CPU to the thread of its latest row. perf_running hands it to the next
 * thread after a switch's stacks, and perf_gap takes it from all threads.
 */
MUST_CHECK int perf_events_write_running(struct perf_events *perf,
					 const struct event *sched_switch);
MUST_CHECK int perf_events_write_gap(struct perf_events *perf, const struct gap *gap);

#endif
