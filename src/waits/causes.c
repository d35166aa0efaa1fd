// SPDX-License-Identifier: MIT
#include "waits/causes.h"

#include <stdlib.h>

#define TURNS_AT_ONCE 2048

/* A thread in the state that it leaves with `turn`. All sums are from the present on. */
struct node {
	struct turn turn;
	uint32_t holds;   /* how many threads hang under it */
	uint64_t ran;     /* in all its stints that begin later */
	uint64_t reading; /* of its clock, when the two below were last brought up to date */
	uint64_t length;  /* for how long the episode held any thread up */
	uint64_t held_up; /* the same, summed over those threads */
};

static bool has_waker(const struct node *node)
{
	return node->turn.state != STATE_UNKNOWN && node->turn.waker != NO_INDEX;
}

/*
 * A root is charged for all the time that passes. But a running thread has a stack only where it
 * wakes another, so that time is counted at each thread that it will wake, on a clock that moves
 * only while the waker runs.
 */
static uint64_t read_clock(const struct node *nodes, const struct node *node, uint64_t now)
{
	const struct node *waker;

	if (!has_waker(node))
		return node->turn.time - now;
	waker = &nodes[node->turn.waker];
	return waker->ran + (waker->turn.state == STATE_RUNNING ? waker->turn.time - now : 0);
}

static void settle(const struct node *nodes, struct node *node, uint64_t now)
{
	uint64_t reading = read_clock(nodes, node, now), passed = reading - node->reading;
	uint64_t threads = (uint64_t)node->holds + has_waker(node), product;

	node->reading = reading;
	node->length += threads ? passed : 0;
	node->held_up = __builtin_mul_overflow(passed, threads, &product)
				? UINT64_MAX
				: add_saturating(node->held_up, product);
}

/* The node, with all that hang under it, comes under its waker or leaves it. */
static void move_weight(struct node *nodes, const struct node *node, bool comes, uint64_t now)
{
	uint32_t weight = node->holds + 1;

	while (has_waker(node)) {
		struct node *waker = &nodes[node->turn.waker];

		settle(nodes, waker, now);
		waker->holds = comes ? waker->holds + weight : waker->holds - weight;
		node = waker;
	}
}

/* No real threads wait for each other at one time, but a damaged recording can say so. */
static bool closes_circle(const struct node *nodes, const struct turn *turn)
{
	uint32_t at = turn->waker;

	while (at != NO_INDEX && at != turn->thread)
		at = has_waker(&nodes[at]) ? nodes[at].turn.waker : NO_INDEX;
	return at != NO_INDEX;
}

/* The node's state began `now`. */
static int charge(struct findings *findings, const struct node *node, uint64_t now)
{
	const struct turn *turn = &node->turn;
	struct episode cause = { now, node->length, turn->thread, turn->state, turn->place };

	if (!node->length || turn->state == STATE_UNKNOWN || turn->state == STATE_RUNNING)
		return 0;
	if (has_waker(node))
		cause = (struct episode){ turn->time, node->length, turn->waker, STATE_RUNNING,
					  turn->place };
	return findings_add_cause(findings, &cause, node->held_up);
}

static int undo_turn(struct findings *findings, struct node *nodes, const struct turn *turn)
{
	struct node *node = &nodes[turn->thread];
	uint64_t now = turn->time;

	settle(nodes, node, now);
	move_weight(nodes, node, false, now);
	if (charge(findings, node, now) < 0)
		return -1;
	if (node->turn.state == STATE_RUNNING)
		node->ran += node->turn.time - now;
	node->turn = *turn;
	if (closes_circle(nodes, turn))
		node->turn.state = STATE_UNKNOWN;
	node->reading = read_clock(nodes, node, now);
	node->length = node->held_up = 0;
	move_weight(nodes, node, true, now);
	return 0;
}

int causes_find(struct findings *findings, const struct spool *turns)
{
	struct context *ctx = findings->setup->ctx;
	struct node *nodes = allocate(ctx, findings->threads.count, sizeof(*nodes));
	struct turn *some = allocate(ctx, TURNS_AT_ONCE, sizeof(*some));
	int status = nodes && some ? 0 : -1;

	for (uint64_t left = spool_size(turns); status == 0 && left;) {
		size_t size = (size_t)MIN(left, TURNS_AT_ONCE * sizeof(*some));

		left -= size;
		status = checkpoint(ctx, 0) < 0 ? -1 : spool_read(ctx, turns, some, size, left);
		for (size_t i = size / sizeof(*some); status == 0 && i-- > 0;)
			status = undo_turn(findings, nodes, &some[i]);
	}
	free(nodes);
	free(some);
	return status;
}
