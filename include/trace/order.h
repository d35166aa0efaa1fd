// SPDX-License-Identifier: MIT
/*
 * Time order for each CPU, over two passes through the same records.
 *
 * An item that is no older than all before it in its CPU's queue is "in step", and nearly all are:
 * those are never copied. The first pass puts the others aside, where they are sorted, on disk if
 * there are many. The second pass skips them, and slips each in before the first later item that
 * is in step.
 */
#ifndef TRACE_ORDER_H
#define TRACE_ORDER_H

#include "base/limits.h"
#include "base/sorter.h"

/* The queue of the items whose CPU is not known. */
#define NO_CPU LIMIT_CPUS

/* Counts through the CPUs and then NO_CPU, after which the result is larger than that. */
static inline uint32_t next_queue(uint32_t queue, uint32_t cpu_count)
{
	return queue + 1 < cpu_count || queue == NO_CPU ? queue + 1 : NO_CPU;
}

enum item_kind {
	ITEM_SAMPLE,  /* its bytes are the record */
	ITEM_SWITCH,  /* its bytes are the reader's account of the record */
	ITEM_RUN_END, /* it has no bytes */
	ITEM_LOSS,    /* its bytes are a count, in the host's byte order */
};

struct item {
	enum item_kind kind;
	uint32_t queue;
	uint64_t time;
	uint16_t file; /* that it is from; for a loss, the first file of its run */
	bool backward; /* its buffer was written backwards, so the newest item was read first */
	struct span bytes;
};

struct order_queue {
	uint64_t newest; /* of the items in step */
	uint64_t due;    /* an item in step from this time on may have to wait for one put aside */
	bool has_aside;
	struct sort_reader *aside;
};

struct order {
	struct order_queue *queues; /* by CPU, up to NO_CPU */
	uint32_t queues_with_aside;
	uint32_t backward_items;
	struct sorter sorter;
	struct sort_reader *readers;
};

/* Call order_free() whatever the result. */
MUST_CHECK int order_init(struct context *ctx, struct order *order);

/* Both passes ask this of the same records, and get the same answers. */
static inline bool order_in_step(struct order *order, const struct item *item)
{
	struct order_queue *queue = &order->queues[item->queue];

	if (unlikely(item->backward || item->time < queue->newest))
		return false;
	queue->newest = item->time;
	return true;
}

MUST_CHECK int order_put_aside(struct context *ctx, struct order *order, struct item item);
/* Ends the first pass. */
MUST_CHECK int order_finish(struct context *ctx, struct order *order);
/* Begins the second pass, which can be repeated. */
MUST_CHECK int order_rewind(struct context *ctx, struct order *order, uint32_t cpu_count);

typedef int (*order_release_fn)(void *user, const struct item *item);

static inline bool order_has_due(const struct order *order, const struct item *item)
{
	return item->time >= order->queues[item->queue].due;
}

/* Releases the items put aside that come before one in step at `time`. */
MUST_CHECK int order_release_before(struct context *ctx, struct order *order, uint32_t queue,
				    uint64_t time, order_release_fn release, void *user);
/* Releases all that are left, at the end of the second pass. */
MUST_CHECK int order_release_rest(struct context *ctx, struct order *order, uint32_t queue,
				  order_release_fn release, void *user);
void order_free(struct order *order);

#endif
