// SPDX-License-Identifier: MIT
/*
 * Time order for each CPU, over two passes through the same records.
 *
 * A record that is no older than all before it on its CPU is "in step", and nearly all are: those
 * are never copied. The first pass puts the others aside, where they are sorted, on disk if there
 * are many. The second pass skips them, and slips each in before the first later record in step.
 */
#ifndef TRACE_ORDER_H
#define TRACE_ORDER_H

#include "base/sorter.h"

/* The place of a record that is put aside, among those of the same nanosecond. */
enum tie_rule {
	TIE_FIRST,
	TIE_AS_READ,
	TIE_REVERSED, /* its buffer was written backwards */
};

struct order_lane {
	uint64_t newest; /* of the records in step */
	uint64_t due;    /* a record in step from this time on may have to wait for one put aside */
	bool has_aside;
	struct run_reader *aside;
};

struct order {
	struct order_lane *lanes; /* LIMIT_CPUS of them */
	uint32_t lanes_with_aside;
	uint32_t reversed;
	struct sorter sorter;
	struct run_reader *readers;
};

/* Call order_free() whatever the result. */
MUST_CHECK int order_init(struct context *ctx, struct order *order);

/* Both passes ask this of the same records, and get the same answers. */
static inline bool order_in_step(struct order *order, uint32_t cpu, uint64_t time)
{
	if (time < order->lanes[cpu].newest)
		return false;
	order->lanes[cpu].newest = time;
	return true;
}

MUST_CHECK int order_put_aside(struct context *ctx, struct order *order, uint32_t cpu,
			       uint64_t time, enum tie_rule rule, struct span record);
/* Between the passes. */
MUST_CHECK int order_rewind(struct context *ctx, struct order *order, uint32_t cpu_count);

typedef int (*order_release_fn)(void *user, uint32_t cpu, uint64_t time, enum tie_rule rule,
				struct span record);

static inline bool order_has_due(const struct order *order, uint32_t cpu, uint64_t time)
{
	return time >= order->lanes[cpu].due;
}

/* Releases the records put aside that come before one in step at `time`. */
MUST_CHECK int order_release_before(struct context *ctx, struct order *order, uint32_t cpu,
				    uint64_t time, order_release_fn release, void *user);
/* Releases all that are left, at the end of the second pass. */
MUST_CHECK int order_release_rest(struct context *ctx, struct order *order, uint32_t cpu,
				  order_release_fn release, void *user);
void order_free(struct order *order);

#endif
