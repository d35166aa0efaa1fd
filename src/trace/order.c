// SPDX-License-Identifier: MIT
#include "trace/order.h"

#include <stdlib.h>

#define SORT_BUDGET MIB(16)
#define READ_BUDGET MIB(4)

/* The place of an item among those of its nanosecond. Backward items count down from the top. */
enum {
	TIE_FIRST,
	TIE_AS_READ
};

/* What is stored before an item's bytes. The rest of the item is in its sort key. */
struct label {
	uint16_t kind;
	uint16_t file;
};

int order_init(struct context *ctx, struct order *order)
{
	*order = (struct order){ .sorter.budget = SORT_BUDGET };
	order->queues = allocate(ctx, NO_CPU + 1, sizeof(*order->queues));
	return order->queues ? 0 : -1;
}

static uint32_t tie_for(struct order *order, const struct item *item)
{
	/* A loss has the time of the event that follows it. */
	if (item->kind == ITEM_LOSS)
		return TIE_FIRST;
	return item->backward ? UINT32_MAX - (order->backward_items++ & INT32_MAX) : TIE_AS_READ;
}

int order_put_aside(struct context *ctx, struct order *order, struct item item)
{
	struct sort_key key = { .group = item.queue,
				.key = item.time,
				.tie = tie_for(order, &item) };
	struct label label = { (uint16_t)item.kind, item.file };
	uint8_t *room = sorter_add_room(ctx, &order->sorter, key, sizeof(label) + item.bytes.size);

	if (!room)
		return -1;
	memcpy(room, &label, sizeof(label));
	if (item.bytes.size)
		memcpy(room + sizeof(label), item.bytes.data, item.bytes.size);
	order->queues_with_aside += !order->queues[item.queue].has_aside;
	order->queues[item.queue].has_aside = true;
	return 0;
}

int order_finish(struct context *ctx, struct order *order)
{
	if (sorter_finish(ctx, &order->sorter) < 0)
		return -1;
	order->readers = allocate(ctx, order->queues_with_aside, sizeof(*order->readers));
	return order->readers ? 0 : -1;
}

static bool has_more_aside(const struct order_queue *queue, uint32_t index)
{
	return queue->aside && queue->aside->has_item && queue->aside->key.group == index;
}

static void update_due(struct order_queue *queue, uint32_t index)
{
	queue->due = has_more_aside(queue, index) ? queue->aside->key.key : UINT64_MAX;
}

int order_rewind(struct context *ctx, struct order *order, uint32_t cpu_count)
{
	size_t step = MIN(READ_BUDGET / MAX(order->queues_with_aside, 1), KIB(64));
	size_t readers = 0;

	for (uint32_t index = 0; index <= NO_CPU; index = next_queue(index, cpu_count)) {
		struct order_queue *queue = &order->queues[index];

		queue->newest = 0;
		queue->aside = queue->has_aside ? &order->readers[readers++] : NULL;
		if (queue->aside &&
		    sorter_seek(ctx, &order->sorter, (struct sort_key){ .group = index },
				queue->aside, step) < 0)
			return -1;
		update_due(queue, index);
	}
	return 0;
}

static struct item item_at(const struct sort_reader *aside)
{
	struct item item = { .queue = aside->key.group,
			     .time = aside->key.key,
			     .bytes = aside->bytes };
	struct label label;

	memcpy(&label, item.bytes.data, sizeof(label));
	span_advance(&item.bytes, sizeof(label));
	item.kind = (enum item_kind)label.kind;
	item.file = label.file;
	return item;
}

static int release_up_to(struct context *ctx, struct order *order, struct sort_key last,
			 order_release_fn release, void *user)
{
	struct order_queue *queue = &order->queues[last.group];
	struct sort_reader *aside = queue->aside;

	while (has_more_aside(queue, last.group) && sort_key_compare(&aside->key, &last) <= 0) {
		struct item item = item_at(aside);

		if (release(user, &item) < 0 || sort_reader_advance(ctx, aside) < 0)
			return -1;
	}
	update_due(queue, last.group);
	return 0;
}

int order_release_before(struct context *ctx, struct order *order, uint32_t queue, uint64_t time,
			 order_release_fn release, void *user)
{
	/* Of two records with one time, the one in step was read first. */
	struct sort_key last = { .group = queue, .key = time, .tie = TIE_FIRST };

	return release_up_to(ctx, order, last, release, user);
}

int order_release_rest(struct context *ctx, struct order *order, uint32_t queue,
		       order_release_fn release, void *user)
{
	struct sort_key last = { .group = queue, .key = UINT64_MAX, .tie = UINT32_MAX };

	return release_up_to(ctx, order, last, release, user);
}

void order_free(struct order *order)
{
	for (uint32_t i = 0; order->readers && i < order->queues_with_aside; i++)
		sort_reader_free(&order->readers[i]);
	free(order->readers);
	free(order->queues);
	sorter_free(&order->sorter);
}
