// SPDX-License-Identifier: MIT
#include "trace/order.h"

#include <stdlib.h>

#include "base/limits.h"

#define SORT_BUDGET MIB(16)
#define READ_BUDGET MIB(4)

int order_init(struct context *ctx, struct order *order)
{
	*order = (struct order){ .sorter.budget = SORT_BUDGET };
	order->lanes = allocate(ctx, LIMIT_CPUS, sizeof(*order->lanes));
	return order->lanes ? 0 : -1;
}

int order_put_aside(struct context *ctx, struct order *order, uint32_t cpu, uint64_t time,
		    enum tie_rule rule, struct span record)
{
	struct sort_key key = { .group = cpu, .key = time, .tie = rule };

	if (rule == TIE_REVERSED)
		key.tie = UINT32_MAX - (order->reversed++ & INT32_MAX);
	order->lanes_with_aside += !order->lanes[cpu].has_aside;
	order->lanes[cpu].has_aside = true;
	return sorter_add(ctx, &order->sorter, key, record);
}

static bool has_more_aside(const struct order_lane *lane, uint32_t cpu)
{
	return lane->aside && lane->aside->has_item && lane->aside->key.group == cpu;
}

static void update_due(struct order_lane *lane, uint32_t cpu)
{
	lane->due = has_more_aside(lane, cpu) ? lane->aside->key.key : UINT64_MAX;
}

int order_rewind(struct context *ctx, struct order *order, uint32_t cpu_count)
{
	size_t step = MIN(READ_BUDGET / MAX(order->lanes_with_aside, 1), KIB(64));
	size_t readers = 0;

	if (sorter_finish(ctx, &order->sorter) < 0)
		return -1;
	order->readers = allocate(ctx, order->lanes_with_aside, sizeof(*order->readers));
	if (!order->readers)
		return -1;
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		struct order_lane *lane = &order->lanes[cpu];

		lane->newest = 0;
		lane->aside = lane->has_aside ? &order->readers[readers++] : NULL;
		if (lane->aside &&
		    sorter_seek(ctx, &order->sorter, (struct sort_key){ .group = cpu }, lane->aside,
				step) < 0)
			return -1;
		update_due(lane, cpu);
	}
	return 0;
}

static int release_up_to(struct context *ctx, struct order *order, struct sort_key last,
			 order_release_fn release, void *user)
{
	struct order_lane *lane = &order->lanes[last.group];
	struct run_reader *aside = lane->aside;

	while (has_more_aside(lane, last.group) && sort_key_compare(&aside->key, &last) <= 0) {
		enum tie_rule rule = (enum tie_rule)MIN(aside->key.tie, (uint32_t)TIE_REVERSED);

		if (release(user, last.group, aside->key.key, rule, aside->bytes) < 0 ||
		    run_reader_advance(ctx, aside) < 0)
			return -1;
	}
	update_due(lane, last.group);
	return 0;
}

int order_release_before(struct context *ctx, struct order *order, uint32_t cpu, uint64_t time,
			 order_release_fn release, void *user)
{
	/* Of two records with one time, the one in step was read first. */
	struct sort_key last = { .group = cpu, .key = time, .tie = TIE_FIRST };

	return release_up_to(ctx, order, last, release, user);
}

int order_release_rest(struct context *ctx, struct order *order, uint32_t cpu,
		       order_release_fn release, void *user)
{
	struct sort_key last = { .group = cpu, .key = UINT64_MAX, .tie = UINT32_MAX };

	return release_up_to(ctx, order, last, release, user);
}

void order_free(struct order *order)
{
	for (uint32_t i = 0; order->readers && i < order->lanes_with_aside; i++)
		run_reader_free(&order->readers[i]);
	free(order->readers);
	free(order->lanes);
	sorter_free(&order->sorter);
}
