// SPDX-License-Identifier: MIT
/*
 * Accounts for lost events. A LOST record marks a place, but is written only once there is room
 * again. LOST_SAMPLES restates the same loss at exit, and alone tells of loss at the end.
 */
#ifndef PERF_RECORDS_LOST_H
#define PERF_RECORDS_LOST_H

#include "perf/records/sample.h"
#include "trace/order.h"
#include "trace/trace.h"

struct loss_counts {
	uint64_t marked; /* by LOST records, which do not tell whose events they were */
	uint64_t restated;
	uint64_t unconverted; /* restated for events that are not converted */
};

struct loss_marker {
	uint64_t count;
	uint64_t time;
	uint32_t cpu; /* NO_INDEX if the place is unknown */
};

/* Set the first three members. */
struct lost_events {
	struct context *ctx;
	struct trace *trace;
	struct order *order;

	/* These are of the run of perf that is being surveyed, and after the survey of the last. */
	uint16_t run;
	struct loss_counts *cpus;   /* up to NO_CPU, or NULL */
	struct loss_counts all;     /* on all CPUs, known or not */
	struct loss_marker pending; /* its place depends on the next sample */
	uint64_t unplaced_at_end;

	/* It has a key for each run and CPU that lost only events which are not converted. */
	struct table harmless;
	uint64_t marked;
	uint64_t unplaced;
	uint64_t filtered_by_bpf; /* on purpose, so not lost */
	bool lost_records;        /* of any kind, so a task's name may be among them */
};

void loss_begin_run(struct lost_events *loss, uint16_t run);
/* Takes in a LOST or LOST_SAMPLES record. A marker goes into the order as an item. */
MUST_CHECK int loss_read(struct lost_events *loss, const struct attrs *attrs,
			 const struct record *record);
/* Call this for the next sample or switch while a loss is pending. */
MUST_CHECK int loss_precedes(struct lost_events *loss, uint32_t cpu, uint64_t time);
/* Adds the run's loss to the trace's. If more follows, loss at its end is marked at `end`. */
MUST_CHECK int loss_end_run(struct lost_events *loss, bool is_last, uint64_t end);

/* Whether an ITEM_LOSS stands only for events that are not converted. */
bool loss_is_harmless(const struct lost_events *loss, const struct item *item);
/* The loss after the last marker on that CPU. */
uint64_t loss_at_end(const struct lost_events *loss, uint32_t cpu);
void loss_free(struct lost_events *loss);

#endif
