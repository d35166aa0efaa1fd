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

struct cpu_loss {
	uint64_t marked; /* by LOST records */
	uint64_t restated;
};

struct loss_marker {
	uint64_t count;
	uint64_t time;
	uint32_t cpu; /* NO_INDEX if the place is unknown */
};

/* Zeroed, it knows of no loss. */
struct lost_events {
	struct cpu_loss *cpus; /* LIMIT_CPUS of them, or NULL */
	uint64_t marked;       /* on all CPUs, known or not */
	uint64_t restated;
	struct loss_marker pending; /* its place depends on the next sample */
	uint64_t unplaced;          /* at the end, on an unknown CPU; set by loss_settle() */
	uint64_t filtered_by_bpf;   /* on purpose, so not lost */
};

/* Call this for the next sample while a loss is pending. A marker goes into `order` as an item. */
MUST_CHECK int loss_precedes(struct context *ctx, struct lost_events *loss, struct trace *trace,
			     struct order *order, uint32_t cpu, uint64_t time);
/* Takes in a LOST or LOST_SAMPLES record. */
MUST_CHECK int loss_read(struct context *ctx, struct lost_events *loss, struct trace *trace,
			 struct order *order, const struct attrs *attrs,
			 const struct record *record);
/* Works out `trace->lost` after the first pass. */
MUST_CHECK int loss_settle(struct context *ctx, struct lost_events *loss, struct trace *trace,
			   struct order *order);
/* The loss after the last marker on that CPU. */
uint64_t loss_at_end(const struct lost_events *loss, uint32_t cpu);
void loss_free(struct lost_events *loss);

#endif
