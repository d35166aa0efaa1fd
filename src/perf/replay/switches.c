// SPDX-License-Identifier: MIT
#include "perf/replay/switches.h"

#include <stdlib.h>

void switches_forget(struct switches *switches, uint32_t cpu)
{
	switches->cpus[cpu] =
		(struct shown_thread){ .tid = UNKNOWN_THREAD, .last_left = UNKNOWN_THREAD };
}

int switches_init(struct context *ctx, struct switches *switches, uint32_t cpu_count)
{
	switches->cpus = allocate(ctx, cpu_count, sizeof(*switches->cpus));
	if (!switches->cpus)
		return -1;
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
		switches_forget(switches, cpu);
	return 0;
}

static int32_t kernel_tid(const struct tasks *tasks, uint16_t run, int32_t perf_tid, uint64_t time)
{
	int32_t tid = perf_tid > 0 ? tasks_kernel_tid(tasks, run, perf_tid, time) : perf_tid;
	/* In a PID namespace, 0 is also any thread outside it. */
	bool zero_is_idle =
		tasks->runs.items[run].saw_kernel_threads && !tasks_in_namespace(tasks, run);

	return tid < 0 || (tid == 0 && !zero_is_idle) ? UNKNOWN_THREAD : tid;
}

int switches_lose_track(struct switches *switches, uint32_t cpu, uint64_t time)
{
	struct shown_thread *shown = &switches->cpus[cpu];
	struct gap gap = { MIN(add_saturating(shown->until, 1), time), cpu };

	if (shown->tid == UNKNOWN_THREAD)
		return 0;
	switches_forget(switches, cpu);
	return pipeline_gap(switches->pipeline, gap);
}

/* Another thread than the one that is shown turns out to run, so that one has left unseen. */
static int make_way_for(struct switches *switches, uint32_t cpu, int32_t tid, uint64_t time)
{
	return switches->cpus[cpu].tid == tid ? 0 : switches_lose_track(switches, cpu, time);
}

static int come_in(struct switches *switches, uint32_t cpu, int32_t tid, uint64_t time)
{
	struct shown_thread *shown = &switches->cpus[cpu];
	/* A sched_switch by task names the next thread some time before that runs, if it is
	 * followed at all. */
	bool is_shown = shown->tid == tid && shown->is_followed;

	if (make_way_for(switches, cpu, tid, time) < 0)
		return -1;
	*shown = (struct shown_thread){ tid, UNKNOWN_THREAD, time, true };
	if (is_shown || tid == UNKNOWN_THREAD)
		return 0;
	return pipeline_switch(
		switches->pipeline,
		(struct context_switch){ time, cpu, UNKNOWN_THREAD, tid, SWITCH_SLEEPS });
}

int switches_see_event(struct switches *switches, uint16_t run, const struct event *event,
		       int32_t perf_tid, bool big_endian)
{
	const struct format *format = event->type->format;
	struct shown_thread *shown = &switches->cpus[event->cpu];
	bool is_switch = format && format->role == ROLE_SWITCH;

	/* An interrupt can still sample a thread between its switch and the next thread's start. */
	if (event->tid < 0 || (!is_switch && event->tid == shown->last_left))
		return 0;
	if (!is_switch && tasks_followed(switches->tasks, run, perf_tid))
		return come_in(switches, event->cpu, event->tid, event->time);
	if (make_way_for(switches, event->cpu, event->tid, event->time) < 0)
		return -1;
	/* A wake-up is also recorded for its target, so its waker may be a thread that is not
	 * followed. */
	*shown = (struct shown_thread){
		.tid = thread_running_after(event, big_endian),
		.last_left = is_switch ? event->tid : UNKNOWN_THREAD,
		.until = event->time,
		.is_followed = !is_switch && shown->tid == event->tid && shown->is_followed,
	};
	return 0;
}

static enum switch_reason reason_for(const struct switches *switches, uint16_t run,
				     const struct switch_record *record)
{
	const struct task *task;

	if (record->kind == SWITCH_OUT_PREEMPTED)
		return SWITCH_PREEMPTED;
	task = tasks_at(switches->tasks, run, record->perf_tid, record->time);
	/* A thread that was reaped has no id any more. */
	return record->perf_tid == -1 || (task && task->exited && task->exited <= record->time)
		       ? SWITCH_EXITS
		       : SWITCH_SLEEPS;
}

static int go_out(struct switches *switches, uint16_t run, const struct switch_record *record,
		  int32_t tid, enum switch_reason reason)
{
	struct shown_thread *shown = &switches->cpus[record->cpu];
	struct context_switch change = { record->time, record->cpu, tid, UNKNOWN_THREAD, reason };

	if (record->is_cpu_wide)
		change.next_tid =
			kernel_tid(switches->tasks, run, record->other_perf_tid, record->time);
	if (make_way_for(switches, record->cpu, tid, record->time) < 0)
		return -1;
	*shown = (struct shown_thread){ change.next_tid, tid, record->time, record->is_cpu_wide };
	if (tid == UNKNOWN_THREAD)
		change.reason = SWITCH_SLEEPS;
	return tid == UNKNOWN_THREAD && change.next_tid == UNKNOWN_THREAD
		       ? 0
		       : pipeline_switch(switches->pipeline, change);
}

static int see_switch_out(struct switches *switches, uint16_t run,
			  const struct switch_record *record, int32_t tid)
{
	struct shown_thread *shown = &switches->cpus[record->cpu];

	/* A recorded sched_switch comes a little before the record of the same switch. */
	if (shown->last_left != UNKNOWN_THREAD &&
	    (tid == shown->last_left || tid == UNKNOWN_THREAD)) {
		shown->until = record->time;
		shown->is_followed = record->is_cpu_wide;
		return 0;
	}
	if (record->perf_tid == -1 && shown->is_followed)
		tid = shown->tid;
	return go_out(switches, run, record, tid, reason_for(switches, run, record));
}

int switches_see_record(struct switches *switches, uint16_t run, const struct switch_record *record)
{
	int32_t tid = kernel_tid(switches->tasks, run, record->perf_tid, record->time);
	struct shown_thread *shown = &switches->cpus[record->cpu];

	switch (record->kind) {
	case SWITCH_IN:
	case SWITCH_EXEC:
		/* The last switch may have named the thread that this record has no id for. */
		if (tid == UNKNOWN_THREAD && record->is_cpu_wide &&
		    shown->last_left != UNKNOWN_THREAD)
			tid = shown->tid;
		return come_in(switches, record->cpu, tid, record->time);
	case SWITCH_EXIT:
		/* Recorded by task, a thread has no last switch: perf lets go of it here. */
		if (record->is_cpu_wide || tid == UNKNOWN_THREAD || tid != shown->tid)
			return 0;
		return go_out(switches, run, record, tid, SWITCH_EXITS);
	default:
		return see_switch_out(switches, run, record, tid);
	}
}

int switches_finish(struct switches *switches, uint32_t cpu)
{
	return switches->cpus[cpu].is_followed ? 0 : switches_lose_track(switches, cpu, UINT64_MAX);
}

void switches_free(struct switches *switches)
{
	free(switches->cpus);
}
