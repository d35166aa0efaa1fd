// SPDX-License-Identifier: MIT
#include "waits/states.h"

#include <stdlib.h>

#include "waits/causes.h"

#define DELAY_BUDGET MIB(4)
/* A CPU takes a thread back sooner than this, unless it has other work. */
#define PROMPT_RETURN (NANOSECONDS / 1000)
/* An exit within the last such part of a wait is taken for what ended it. */
#define LAST_PART 20

struct standing {
	uint64_t since;
	enum thread_state state;
	uint32_t cpu;
	struct place place;
	bool was_woken; /* on its way to sleep, before it had left the CPU */
	bool was_lost;  /* it is in an unknown state, having run */
};

struct sweep {
	struct findings *findings;
	struct interval covered;
	struct standing *threads;
	uint64_t *last_exits; /* of any thread in a process, by its main thread */
	struct spool turns;
	struct sorter delays; /* by thread and length */
	uint32_t ranked_thread;
	uint64_t rank;
};

int marks_add(struct context *ctx, struct sorter *marks, uint64_t time, enum mark_kind kind,
	      const struct mark *mark)
{
	return sorter_add(ctx, marks, (struct sort_key){ .key = time, .tie = kind },
			  (struct span){ (const uint8_t *)mark, sizeof(*mark) });
}

/* While a thread is off its CPU, what is missing on any other may be a whole stint of it. */
static bool is_whole(const struct sweep *sweep, uint64_t since, uint64_t until)
{
	return since >= sweep->covered.from && until <= sweep->covered.until &&
	       !breaks_between(sweep->findings->setup->breaks, ANY_CPU, since, until);
}

static int count_episode(struct sweep *sweep, const struct episode *episode)
{
	struct thread_times *times = &sweep->findings->threads.items[episode->thread];
	struct sort_key by_length = { .group = episode->thread, .key = episode->length };

	if (episode->state == STATE_RUNNING)
		times->running += episode->length;
	if (is_blocked(episode->state))
		return findings_add_wait(sweep->findings, episode);
	if (episode->state != STATE_RUNNABLE)
		return 0;
	tally_add(&times->delays, episode, episode->length);
	return sorter_add_room(sweep->findings->setup->ctx, &sweep->delays, by_length, 0) ? 0 : -1;
}

static uint64_t *last_exit_beside(const struct sweep *sweep, uint32_t thread, uint64_t time)
{
	return &sweep->last_exits[findings_leader(sweep->findings, thread, time)];
}

/*
 * By task, perf lets go of a thread before that wakes the one that joins it. Such a wait would pass
 * for a sleep of the thread's own choice, and so for a cause.
 */
static bool may_be_join(const struct sweep *sweep, const struct episode *wait, uint64_t end)
{
	return sweep->findings->lacks_wakeups &&
	       end - *last_exit_beside(sweep, wait->thread, end) < wait->length / LAST_PART;
}

/* Ends the thread's state, which counts only if it `was_kept` up to `time`. */
static int end_state(struct sweep *sweep, const struct mark *mark, uint64_t time, bool was_kept)
{
	struct findings *findings = sweep->findings;
	const struct standing *own = &sweep->threads[mark->thread];
	struct episode episode = { own->since, time - own->since, mark->thread, own->state, { 0 } };
	bool is_wait = own->state == STATE_RUNNABLE || is_blocked(own->state);
	struct turn turn = { .time = time, .thread = mark->thread, .waker = NO_INDEX };

	if (!was_kept || (is_wait && !is_whole(sweep, own->since, time)))
		episode.state = STATE_UNKNOWN;
	findings->left_out += episode.state == STATE_UNKNOWN && (is_wait || own->was_lost);
	turn.state = episode.state;
	if (is_blocked(episode.state))
		turn.place = episode.place = own->place;
	/* A waker that is not in the recording is as good as a device. */
	if (is_blocked(episode.state) && mark->waker != NO_INDEX &&
	    findings->threads.items[mark->waker].has_run) {
		turn.waker = mark->waker;
		turn.place = mark->place;
	} else if (is_blocked(episode.state) && may_be_join(sweep, &episode, time)) {
		turn.state = STATE_UNKNOWN;
	}
	if (count_episode(sweep, &episode) < 0)
		return -1;
	return findings->knows_wakers
		       ? spool_append(findings->setup->ctx, &sweep->turns, &turn, sizeof(turn))
		       : 0;
}

static int wake(struct sweep *sweep, const struct mark *mark, uint64_t time)
{
	struct standing *own = &sweep->threads[mark->thread];

	own->was_woken |= own->state == STATE_RUNNING;
	if (own->state == STATE_RUNNING || own->state == STATE_RUNNABLE ||
	    !sweep->findings->threads.items[mark->thread].has_run)
		return 0;
	if (end_state(sweep, mark, time, true) < 0)
		return -1;
	*own = (struct standing){ .since = time, .state = STATE_RUNNABLE };
	return 0;
}

static int come_in(struct sweep *sweep, const struct mark *mark, uint64_t time)
{
	struct standing *own = &sweep->threads[mark->thread];
	bool is_known = own->state != STATE_RUNNING;

	/*
	 * With no later wake-up, the early one was for this sleep. Or else it kept the thread from
	 * an earlier one, and the later is missing.
	 */
	if (is_blocked(own->state) && own->was_woken) {
		own->state = STATE_RUNNABLE;
		is_known = !sweep->findings->lacks_wakeups || time - own->since < PROMPT_RETURN;
	}
	sweep->findings->has_unwoken_waits |= is_blocked(own->state);
	if (end_state(sweep, mark, time, is_known) < 0)
		return -1;
	*own = (struct standing){ .since = time, .state = STATE_RUNNING, .cpu = mark->cpu };
	return 0;
}

static int go_out(struct sweep *sweep, const struct mark *mark, uint64_t time)
{
	struct standing *own = &sweep->threads[mark->thread];
	bool is_known = mark->state == STATE_RUNNABLE || is_blocked(mark->state);

	if (mark->state == STATE_DEAD)
		*last_exit_beside(sweep, mark->thread, time) = time;
	/* The CPUs' clocks differ a little, and it has already come in on another. */
	if (mark->saw_start && (own->state != STATE_RUNNING || own->cpu != mark->cpu))
		return 0;
	if (end_state(sweep, mark, time, mark->saw_start && mark->saw_end) < 0)
		return -1;
	*own = (struct standing){ .since = time,
				  .state = is_known ? mark->state : STATE_UNKNOWN,
				  .place = mark->place,
				  .was_woken = own->was_woken,
				  .was_lost = !is_known };
	return 0;
}

static int take_mark(void *user, struct sort_key key, struct span bytes)
{
	struct mark mark;

	memcpy(&mark, bytes.data, sizeof(mark));
	if (key.tie == MARK_WAKE)
		return wake(user, &mark, key.key);
	return key.tie == MARK_IN ? come_in(user, &mark, key.key) : go_out(user, &mark, key.key);
}

/* A percentile is the shortest delay that so many in a hundred do not exceed. */
static int take_delay(void *user, struct sort_key key, struct span bytes)
{
	struct sweep *sweep = user;
	struct thread_times *times = &sweep->findings->threads.items[key.group];

	(void)bytes;
	if (key.group != sweep->ranked_thread)
		sweep->rank = 0;
	sweep->ranked_thread = key.group;
	if (sweep->rank * 100 < times->delays.count * 50)
		times->median_delay = key.key;
	if (sweep->rank * 100 < times->delays.count * 99)
		times->p99_delay = key.key;
	sweep->rank++;
	return 0;
}

int states_follow(struct findings *findings, struct sorter *marks, struct interval covered)
{
	struct context *ctx = findings->setup->ctx;
	struct sweep sweep = {
		.findings = findings,
		.covered = covered,
		.threads = allocate(ctx, findings->threads.count, sizeof(*sweep.threads)),
		.last_exits = allocate(ctx, findings->threads.count, sizeof(uint64_t)),
		.delays.budget = DELAY_BUDGET
	};
	int status = 0;

	if (!sweep.threads || !sweep.last_exits ||
	    sorter_drain(ctx, marks, take_mark, &sweep) < 0 ||
	    sorter_drain(ctx, &sweep.delays, take_delay, &sweep) < 0 ||
	    causes_find(findings, &sweep.turns) < 0)
		status = -1;
	free(sweep.threads);
	free(sweep.last_exits);
	spool_free(&sweep.turns);
	sorter_free(&sweep.delays);
	return status;
}
