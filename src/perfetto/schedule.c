// SPDX-License-Identifier: MIT
#include "perfetto/schedule.h"

#include <stdlib.h>

#include "perfetto/ids.h"
#include "perfetto/task_state.h"

/* Switch records tell no priority. No task can have this one, so it marks a slice as added. */
#define ADDED_PRIORITY 999
#define IDLE_THREAD 0

/* What is on one CPU. A run is written when it ends, since one of no length must be left out. */
struct run {
	int32_t tid;
	int32_t priority;
	uint64_t since;
	uint64_t until; /* the last time at which it is known to be running */
	int32_t last_left;
	uint64_t last_left_at;
};

/* What the dry run learns of a thread. */
struct last_times {
	uint64_t last_followed; /* it left a CPU, or a record had it come in */
	uint64_t last_named;    /* any switch named it */
};

struct schedule {
	struct packets *packets;
	const struct writer_setup *setup;
	struct threads *threads;
	struct run *runs; /* by CPU */
	/* By thread index. One more serves the idle task, and whatever else is not listed. */
	struct last_times *last_times;
	const struct event_type *recorded; /* sched_switch, or NULL */
	const struct field *prev_state;    /* these two may be NULL */
	const struct field *next_priority;
	bool lacks_cpus;
};

struct schedule *schedule_new(struct threads *threads)
{
	const struct writer_setup *setup = threads->packets->setup;
	const struct event_type *type = selection_find(setup->selection, "sched", "sched_switch");
	struct schedule *schedule = allocate(setup->ctx, 1, sizeof(*schedule));

	if (!schedule)
		return NULL;
	*schedule = (struct schedule){
		.packets = threads->packets,
		.setup = setup,
		.threads = threads,
		.runs = allocate(setup->ctx, setup->trace->cpu_count, sizeof(*schedule->runs)),
		.last_times = allocate(setup->ctx, setup->trace->threads.count + 1,
				       sizeof(*schedule->last_times)),
		.lacks_cpus = selection_lacks_cpus(setup->selection),
	};
	if (!schedule->runs || !schedule->last_times) {
		schedule_free(schedule);
		return NULL;
	}
	for (uint32_t cpu = 0; cpu < setup->trace->cpu_count; cpu++)
		schedule->runs[cpu].tid = schedule->runs[cpu].last_left = UNKNOWN_THREAD;
	if (type && type->format->role == ROLE_SWITCH) {
		schedule->recorded = type;
		schedule->prev_state = format_field(type->format, "prev_state", FIELD_NUMBER);
		schedule->next_priority = format_field(type->format, "next_prio", FIELD_NUMBER);
	}
	return schedule;
}

static struct last_times *last_times_of(struct schedule *schedule, int32_t tid, uint64_t time)
{
	const struct thread *thread = threads_find(schedule->threads, tid, time);
	const struct trace *trace = schedule->setup->trace;

	return &schedule->last_times[thread ? (size_t)(thread - trace->threads.items)
					    : trace->threads.count];
}

/* A recorded switch passes the filters for either of its threads. */
static int32_t kept_or_unknown(const struct schedule *schedule, int32_t tid, uint64_t time)
{
	const struct writer_setup *setup = schedule->setup;

	return tid >= 0 && selection_keeps_thread(setup->selection, tid,
						  time - (uint64_t)setup->time_shift)
		       ? tid
		       : UNKNOWN_THREAD;
}

static void note_seen(struct schedule *schedule, int32_t tid, uint64_t time, bool is_followed)
{
	struct last_times *last_times = last_times_of(schedule, tid, time);

	if (kept_or_unknown(schedule, tid, time) == UNKNOWN_THREAD)
		return;
	last_times->last_named = MAX(last_times->last_named, time);
	if (is_followed)
		last_times->last_followed = MAX(last_times->last_followed, time);
}

void schedule_survey_event(struct schedule *schedule, const struct event *event)
{
	if (event->type != schedule->recorded)
		return;
	note_seen(schedule, event->tid, event->time, true);
	note_seen(schedule, thread_running_after(event, schedule->setup->trace->big_endian),
		  event->time, !event->type->is_partial);
}

void schedule_survey_switch(struct schedule *schedule, const struct context_switch *change)
{
	note_seen(schedule, change->prev_tid, change->time, true);
	note_seen(schedule, change->next_tid, change->time, true);
}

bool schedule_runs_later(struct schedule *schedule, int32_t tid, uint64_t time)
{
	return time < last_times_of(schedule, tid, time)->last_followed;
}

static int write_start(struct schedule *schedule, uint32_t number, const struct run *run)
{
	threads_mention(schedule->threads, run->tid, run->since);
	return task_state_write_running(schedule->packets, run->since, number, run->tid,
					run->priority);
}

/*
 * A thread's state becomes unknown only when another takes its CPU unannounced. The idle task does
 * that here, for no time at all.
 */
static int write_unknown(struct schedule *schedule, uint32_t number, uint64_t time)
{
	if (task_state_write_running(schedule->packets, time, number, IDLE_THREAD, ADDED_PRIORITY) <
	    0)
		return -1;
	return task_state_write(schedule->packets, time, number, IDLE_THREAD, TASK_RUNNABLE);
}

/* `tid` is the thread that runs, unless it is unknown what does. */
static int end_run(struct schedule *schedule, uint32_t cpu, int32_t tid, uint64_t time,
		   enum task_state state)
{
	uint32_t number = cpu_number(schedule->setup->trace, cpu);
	struct run *run = &schedule->runs[cpu];
	bool has_slice = run->tid != UNKNOWN_THREAD && time > run->since;

	if (tid == UNKNOWN_THREAD || number >= MOST_CPUS)
		return 0;
	if (has_slice && write_start(schedule, number, run) < 0)
		return -1;
	run->tid = UNKNOWN_THREAD;
	/* After its EXIT record a thread may still sleep, and run again. */
	if (state == TASK_DEAD && schedule_runs_later(schedule, tid, time))
		state = TASK_UNKNOWN;
	/* It may go on, unseen, on a CPU that is missing. */
	if (schedule->lacks_cpus && state != TASK_DEAD)
		state = TASK_UNKNOWN;
	if (!has_slice &&
	    (state == TASK_UNKNOWN || (tid == run->last_left && time <= run->last_left_at)))
		return 0;
	run->last_left = tid;
	run->last_left_at = time;
	threads_mention(schedule->threads, tid, time);
	if (state == TASK_UNKNOWN)
		return write_unknown(schedule, number, time);
	return task_state_write(schedule->packets, time, number, tid, state);
}

/* Ends the run just after its thread was last seen, and no later than `time`. */
static int lose_track(struct schedule *schedule, uint32_t cpu, uint64_t time)
{
	const struct run *run = &schedule->runs[cpu];

	return end_run(schedule, cpu, run->tid, MIN(run->until + 1, time), TASK_UNKNOWN);
}

/* perf stops on one CPU after the other, so a thread can leave one unseen and turn up on the next.
 */
static bool may_have_left(struct schedule *schedule, const struct run *run)
{
	return run->tid > 0 &&
	       last_times_of(schedule, run->tid, run->since)->last_named > run->until;
}

static int switch_threads(struct schedule *schedule, const struct context_switch *change,
			  enum task_state state, int32_t priority)
{
	struct run *run = &schedule->runs[change->cpu];

	if ((run->tid != change->prev_tid && lose_track(schedule, change->cpu, change->time) < 0) ||
	    end_run(schedule, change->cpu, change->prev_tid, change->time, state) < 0)
		return -1;
	run->tid = change->next_tid;
	run->priority = priority;
	run->since = run->until = change->time;
	if (run->tid == run->last_left && run->since <= run->last_left_at)
		run->since = run->last_left_at + (run->last_left_at < INT64_MAX);
	return 0;
}

static enum task_state state_after(const struct schedule *schedule, const struct event *event)
{
	uint64_t state;

	if (!schedule->prev_state || !field_number(schedule->prev_state, event->payload,
						   schedule->setup->trace->big_endian, &state))
		return TASK_UNKNOWN;
	return task_state_of(state);
}

static int see_recorded_switch(struct schedule *schedule, const struct event *event)
{
	bool big_endian = schedule->setup->trace->big_endian;
	uint64_t priority = ADDED_PRIORITY;
	struct context_switch change = {
		.time = event->time,
		.cpu = event->cpu,
		.prev_tid = kept_or_unknown(schedule, event->tid, event->time),
		.next_tid = kept_or_unknown(schedule, thread_running_after(event, big_endian),
					    event->time),
	};

	/* Recorded by task, a switch also names threads of which no more is ever known. */
	if (schedule->recorded->is_partial &&
	    !schedule_runs_later(schedule, change.next_tid, event->time))
		change.next_tid = UNKNOWN_THREAD;
	if (schedule->next_priority &&
	    !field_number(schedule->next_priority, event->payload, big_endian, &priority))
		priority = ADDED_PRIORITY;
	return switch_threads(schedule, &change, state_after(schedule, event), (int32_t)priority);
}

int schedule_see_event(struct schedule *schedule, const struct event *event)
{
	struct run *run = &schedule->runs[event->cpu];

	if (event->type == schedule->recorded)
		return see_recorded_switch(schedule, event);
	if (event->tid == run->tid)
		run->until = event->time;
	return 0;
}

int schedule_see_switch(struct schedule *schedule, const struct context_switch *change)
{
	static const enum task_state states[] = {
		[SWITCH_SLEEPS] = TASK_SLEEPING,
		[SWITCH_PREEMPTED] = TASK_RUNNABLE,
		[SWITCH_EXITS] = TASK_DEAD,
	};
	struct run *run = &schedule->runs[change->cpu];

	/* A thread's own record comes after the sched_switch that named it, and is the better
	 * start. */
	if (change->prev_tid == UNKNOWN_THREAD && change->next_tid == run->tid) {
		if (run->until == run->since)
			run->since = change->time;
		run->until = change->time;
		return 0;
	}
	return switch_threads(schedule, change, states[change->reason], ADDED_PRIORITY);
}

int schedule_see_gap(struct schedule *schedule, const struct gap *gap)
{
	const struct run *run = &schedule->runs[gap->cpu];

	if (may_have_left(schedule, run))
		return lose_track(schedule, gap->cpu, gap->time);
	return end_run(schedule, gap->cpu, run->tid, gap->time, TASK_UNKNOWN);
}

int schedule_see_loss(struct schedule *schedule, const struct loss *loss)
{
	return lose_track(schedule, loss->cpu, loss->time);
}

static int finish_cpu(struct schedule *schedule, uint32_t cpu)
{
	uint32_t number = cpu_number(schedule->setup->trace, cpu);
	const struct run *run = &schedule->runs[cpu];

	if (number >= MOST_CPUS) {
		if (trace_cpu_is_lane(schedule->setup->trace, cpu))
			add_warning(schedule->setup->ctx, WARNING_SWITCH_GENERIC,
				    "Perfetto has room for %u lanes, so the threads on the others "
				    "have no slices; record with `perf record --sample-cpu`",
				    MOST_CPUS - FIRST_LANE);
		return 0;
	}
	if (may_have_left(schedule, run))
		return lose_track(schedule, cpu, INT64_MAX);
	return run->tid == UNKNOWN_THREAD ? 0 : write_start(schedule, number, run);
}

int schedule_finish(struct schedule *schedule)
{
	for (uint32_t cpu = 0; cpu < schedule->setup->trace->cpu_count; cpu++)
		if (finish_cpu(schedule, cpu) < 0)
			return -1;
	return 0;
}

void schedule_free(struct schedule *schedule)
{
	if (!schedule)
		return;
	free(schedule->runs);
	free(schedule->last_times);
	free(schedule);
}
