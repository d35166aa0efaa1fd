// SPDX-License-Identifier: MIT
#include "threads/history.h"

#include <stdlib.h>

#include "base/limits.h"

/* As many as history_scoped_id() has bits for. */
#define MOST_NAMESPACES (UINT32_MAX / PID_LIMIT)
/* The kernel's second thread has this id, and cannot be seen from a PID namespace. */
#define KTHREADD_ID 2

int history_begin_run(struct history *history, uint16_t run, uint64_t begins_at)
{
	while (history->runs.count <= run)
		if (array_push(history->ctx, &history->runs, (struct run){ 0 }) < 0)
			return -1;
	history->runs.items[run].begins_at = begins_at;
	return 0;
}

int history_end_run(struct history *history, uint16_t run)
{
	if (sightings_show_namespace(&history->sightings)) {
		if (history->namespace_count == MOST_NAMESPACES)
			return fail_limit_with(history->ctx, "runs in containers", MOST_NAMESPACES,
					       "convert them in several batches");
		history->runs.items[run].pid_namespace = ++history->namespace_count;
	}
	return sightings_end_run(history->ctx, &history->sightings, run);
}

static int add_life(struct history *history, struct life life)
{
	if (history->lives.count == LIMIT_THREADS)
		return fail_limit(history->ctx, "threads", LIMIT_THREADS);
	if (!history_in_namespace(history, life.run))
		life.thread.tid = life.perf_tid;
	life.next_thread = NO_INDEX;
	if (array_push(history->ctx, &history->lives, life) < 0)
		return -1;
	return timeline_add(history->ctx, &history->by_perf_tid,
			    history_scoped_id(history, life.run, life.perf_tid), life.thread.born,
			    history->lives.count - 1);
}

static uint32_t latest_life(const struct history *history, uint16_t run, int32_t perf_tid)
{
	return timeline_latest(&history->by_perf_tid, history_scoped_id(history, run, perf_tid));
}

/* A thread that exited before a run began is not the one that the run means by its id. */
static uint32_t current_life(const struct history *history, uint16_t run, int32_t perf_tid)
{
	uint32_t index = latest_life(history, run, perf_tid);
	const struct life *life = index == NO_INDEX ? NULL : &history->lives.items[index];

	if (life && life->thread.exited && life->exit_run != run &&
	    life->thread.exited < history->runs.items[run].begins_at)
		return NO_INDEX;
	return index;
}

/* A thread whose birth was not recorded must still come after the last holder of its id. */
static uint64_t unseen_birth(const struct history *history, uint16_t run, int32_t perf_tid)
{
	return latest_life(history, run, perf_tid) == NO_INDEX ? 0
							       : history->runs.items[run].begins_at;
}

/* As current_life(), but adds one for a thread that was there before the records begin. */
static int find_or_add_life(struct history *history, uint16_t run, int32_t perf_tid,
			    uint32_t *index)
{
	struct life life = {
		.perf_tid = perf_tid, .leader = NO_INDEX, .parent = NO_INDEX, .run = run
	};

	*index = current_life(history, run, perf_tid);
	if (*index != NO_INDEX || perf_tid <= 0)
		return 0;
	*index = (uint32_t)history->lives.count;
	life.thread.born = unseen_birth(history, run, perf_tid);
	return add_life(history, life);
}

static void join_process(struct history *history, uint32_t index, uint32_t leader)
{
	struct life *lives = history->lives.items;

	if (lives[index].leader == NO_INDEX && leader != NO_INDEX && leader != index &&
	    lives[index].next_thread == NO_INDEX) {
		lives[index].next_thread = lives[leader].next_thread;
		lives[leader].next_thread = index;
	}
	lives[index].leader = leader;
}

/*
 * An exec ends all other threads of the process. If it is not the main thread's, that one exits
 * too, and the thread that made it takes over the main thread's id, with no EXIT record for its
 * own.
 */
static void play_exec(struct history *history, struct life *leader, uint16_t run, uint64_t time)
{
	for (uint32_t *link = &leader->next_thread; *link != NO_INDEX;) {
		struct life *life = &history->lives.items[*link];

		if (leader->thread.exited && !life->thread.exited) {
			life->thread.exited = time;
			life->thread.ends_in_exec = true;
			life->exit_run = run;
		}
		*link = life->next_thread;
	}
	leader->thread.exited = 0;
}

static int play_name(struct history *history, const struct task_change *change, uint64_t time)
{
	struct threads *threads = history->threads;
	uint32_t index, leader;
	struct life *life;

	if (change->ids.tid == KTHREADD_ID &&
	    strcmp(interned_name(&threads->names, change->name), "kthreadd") == 0)
		history->runs.items[change->run].saw_kernel_threads = true;
	if (find_or_add_life(history, change->run, change->ids.pid, &leader) < 0 ||
	    find_or_add_life(history, change->run, change->ids.tid, &index) < 0)
		return -1;
	life = &history->lives.items[index];
	join_process(history, index, leader);
	life->has_name = true;
	life->named_at = time;
	if (change->is_exec && index == leader)
		play_exec(history, life, change->run, time);
	if (change->name == NO_NAME || change->name == life->thread.name)
		return 0;
	/* Until threads_list() knows the kernel's id, the life's index stands in for it. */
	if (life->thread.name != NO_NAME &&
	    array_push(history->ctx, &threads->former_names,
		       (struct former_name){ time, (int32_t)index, life->thread.name }) < 0)
		return -1;
	life->thread.name = change->name;
	return 0;
}

/* A recording can have one FORK twice. */
static bool was_just_born(const struct history *history, uint32_t index, uint64_t time)
{
	const struct life *life = index == NO_INDEX ? NULL : &history->lives.items[index];

	return life && time && life->thread.born == time && !life->thread.exited;
}

static int play_fork(struct history *history, const struct task_change *change, uint64_t time)
{
	uint16_t run = change->run;
	bool is_process = change->ids.tid == change->ids.pid;
	uint32_t forker = current_life(history, run, change->parent.tid);
	uint32_t known = current_life(history, run, change->ids.tid);
	struct life life = {
		.thread.born =
			change->was_found ? unseen_birth(history, run, change->ids.tid) : time,
		.run = run,
		.perf_tid = change->ids.tid,
		.leader = NO_INDEX,
		.parent = NO_INDEX,
	};
	uint32_t index, leader = NO_INDEX;

	if (!change->was_found && was_just_born(history, known, time))
		return 0;
	if ((is_process ? find_or_add_life(history, run, change->parent.pid, &life.parent)
			: find_or_add_life(history, run, change->ids.pid, &leader)) < 0)
		return -1;
	if (forker != NO_INDEX) {
		life.thread.name = history->lives.items[forker].thread.name;
		life.has_name = history->lives.items[forker].has_name;
	}
	/* A thread that perf found may have been mentioned already. */
	index = change->was_found && known != NO_INDEX ? known : (uint32_t)history->lives.count;
	if (index != known && add_life(history, life) < 0)
		return -1;
	history->lives.items[index].parent = life.parent;
	join_process(history, index, is_process ? index : leader);
	return 0;
}

int history_play(struct history *history, const struct task_change *change, uint64_t time)
{
	uint32_t index;

	if (change->kind == TASK_NAMED)
		return play_name(history, change, time);
	if (change->kind == TASK_FORKED)
		return play_fork(history, change, time);
	index = current_life(history, change->run, change->ids.tid);
	if (index != NO_INDEX && !change->was_found) {
		history->lives.items[index].thread.exited = time;
		history->lives.items[index].exit_run = change->run;
	}
	return 0;
}

/*
 * An overwritten buffer or a later part of a run may have no record of a thread but its events.
 * These come after all changes, since a child's first sample can be older than its FORK.
 */
int history_seal(struct history *history)
{
	const struct sighting *all = history->sightings.all.items;
	size_t count = history->sightings.all.count;
	uint32_t index;

	for (size_t i = 0; i < count; i++)
		if (find_or_add_life(history, all[i].run, all[i].ids.tid, &index) < 0 ||
		    (latest_life(history, all[i].run, all[i].ids.pid) == NO_INDEX &&
		     find_or_add_life(history, all[i].run, all[i].ids.pid, &index) < 0))
			return -1;
	timeline_seal(&history->by_perf_tid);
	for (size_t i = 0; i < count; i++) {
		struct life *life =
			history_find(history, all[i].run, all[i].ids.tid, all[i].first_time);
		const struct life *leader =
			history_find(history, all[i].run, all[i].ids.pid, all[i].first_time);

		if (life && leader && life->leader == NO_INDEX)
			life->leader = (uint32_t)(leader - history->lives.items);
	}
	return 0;
}

struct life *history_find(const struct history *history, uint16_t run, int32_t perf_tid,
			  uint64_t time)
{
	uint32_t id = history_scoped_id(history, run, perf_tid);
	uint32_t latest = timeline_latest(&history->by_perf_tid, id);

	if (latest == NO_INDEX)
		return NULL;
	if (history->lives.items[latest].thread.born <= time)
		return &history->lives.items[latest];
	return &history->lives.items[timeline_at(&history->by_perf_tid, id, time)];
}

/* A thread that never switches has no such record, but perf describes each one that it records. */
bool history_follows(const struct history *history, uint16_t run, int32_t perf_tid, uint64_t time)
{
	const struct life *life;

	if (sightings_of_followed(&history->sightings, run, perf_tid))
		return true;
	life = history_find(history, run, perf_tid, time);
	return life && life->run == run && life->has_name &&
	       (!life->thread.exited || time < life->thread.exited);
}

int32_t history_kernel_tid(const struct history *history, uint16_t run, int32_t perf_tid,
			   uint64_t time)
{
	const struct life *life;

	if (!history_in_namespace(history, run))
		return perf_tid;
	life = history_find(history, run, perf_tid, time);
	return life && life->thread.tid ? life->thread.tid : -1;
}

int32_t history_switched_tid(const struct history *history, uint16_t run, int32_t perf_tid,
			     uint64_t time)
{
	int32_t tid = perf_tid > 0 ? history_kernel_tid(history, run, perf_tid, time) : perf_tid;
	/* In a PID namespace, 0 is also any thread outside it. */
	bool zero_is_idle =
		history->runs.items[run].saw_kernel_threads && !history_in_namespace(history, run);

	return tid < 0 || (tid == IDLE_THREAD && !zero_is_idle) ? UNKNOWN_THREAD : tid;
}

void history_free(struct history *history)
{
	free(history->runs.items);
	sightings_free(&history->sightings);
	free(history->lives.items);
	timeline_free(&history->by_perf_tid);
}
