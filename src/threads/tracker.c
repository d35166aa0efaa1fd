// SPDX-License-Identifier: MIT
#include "threads/tracker.h"

#include <stdlib.h>

/* The bits of prev_state that mean the same in every kernel. Preemption sets none of the low 8. */
#define PREV_UNINTERRUPTIBLE 0x2U
#define PREV_STOPPED 0xcU
#define PREV_DEAD 0x30U
#define PREV_BLOCKED 0xffU
/* Before Linux 4.14, an idle kernel thread is uninterruptible with this bit. */
#define PREV_NO_LOAD 0x400U

struct tracked_cpu {
	int32_t tid;
	int32_t priority;
	uint64_t since; /* NEVER if no switch was seen to bring the thread in */
	uint64_t until; /* the last time at which it is known to be running */
	bool uses_records;
	bool is_presumed;  /* only events show it, so only its switch away makes a stint */
	bool is_followed;  /* a record will tell when it leaves */
	int32_t last_left; /* the thread whose switch away has been told, until the next comes in */
	struct stint last_stint;
};

struct last_switches {
	uint64_t last_followed; /* the thread left a CPU, or a record had it come in */
	uint64_t last_named;    /* any switch named it */
};

enum thread_state thread_state_of(uint64_t prev_state)
{
	if (prev_state & PREV_DEAD)
		return STATE_DEAD;
	if (prev_state & PREV_STOPPED)
		return STATE_STOPPED;
	if ((prev_state & (PREV_UNINTERRUPTIBLE | PREV_NO_LOAD)) == PREV_UNINTERRUPTIBLE)
		return STATE_UNINTERRUPTIBLE;
	return prev_state & PREV_BLOCKED ? STATE_SLEEPING : STATE_RUNNABLE;
}

int tracker_init(struct context *ctx, struct tracker *tracker, struct tracker_listener *listener,
		 const struct threads *threads, uint32_t cpu_count)
{
	*tracker = (struct tracker){ .listener = listener,
				     .threads = threads,
				     .cpus = allocate(ctx, cpu_count, sizeof(*tracker->cpus)),
				     .cpu_count = cpu_count };
	return tracker->cpus ? 0 : -1;
}

int tracker_tell_stints(struct context *ctx, struct tracker *tracker, bool lacks_cpus)
{
	tracker->lacks_cpus = lacks_cpus;
	tracker->last_switches =
		allocate(ctx, tracker->threads->all.count + 1, sizeof(*tracker->last_switches));
	return tracker->last_switches ? 0 : -1;
}

static void forget_thread(struct tracked_cpu *own)
{
	*own = (struct tracked_cpu){ .tid = UNKNOWN_THREAD,
				     .since = NEVER,
				     .last_left = UNKNOWN_THREAD,
				     .last_stint = own->last_stint };
}

void tracker_begin_pass(struct tracker *tracker)
{
	for (uint32_t cpu = 0; cpu < tracker->cpu_count; cpu++) {
		forget_thread(&tracker->cpus[cpu]);
		tracker->cpus[cpu].last_stint.tid = UNKNOWN_THREAD;
	}
}

static struct last_switches *last_switches_of(const struct tracker *tracker, int32_t tid,
					      uint64_t time)
{
	const struct thread *thread = threads_find(tracker->threads, tid, time);

	return &tracker->last_switches[thread ? thread_index(tracker->threads, thread)
					      : tracker->threads->all.count];
}

static void note_switch_of(struct tracker *tracker, int32_t tid, uint64_t time, bool is_followed)
{
	struct last_switches *last;

	if (!tracker->last_switches || tid < 0)
		return;
	last = last_switches_of(tracker, tid, time);
	last->last_named = MAX(last->last_named, time);
	if (is_followed)
		last->last_followed = MAX(last->last_followed, time);
}

bool tracker_runs_later(const struct tracker *tracker, int32_t tid, uint64_t time)
{
	return tracker->last_switches && time < last_switches_of(tracker, tid, time)->last_followed;
}

int32_t tracker_followed_thread(const struct tracker *tracker, uint32_t cpu)
{
	return tracker->cpus[cpu].is_followed ? tracker->cpus[cpu].tid : UNKNOWN_THREAD;
}

/* perf stops one CPU at a time, so a thread can leave one unseen and turn up on the next. */
static bool may_have_left(const struct tracker *tracker, const struct tracked_cpu *own)
{
	return tracker->last_switches && own->tid > 0 && own->since != NEVER &&
	       last_switches_of(tracker, own->tid, own->since)->last_named > own->until;
}

/* `tid` leaves the CPU. It is the thread that is there, unless it is unknown which that is. */
static int end_stint(struct tracker *tracker, uint32_t cpu, int32_t tid, uint64_t time,
		     enum thread_state end_state)
{
	struct tracked_cpu *own = &tracker->cpus[cpu];
	struct stint stint = { .since = MIN(own->since, time),
			       .until = time,
			       .cpu = cpu,
			       .tid = tid,
			       .priority = own->priority,
			       .end_state = end_state,
			       .saw_start = own->since != NEVER && !own->is_presumed,
			       .saw_end =
				       end_state != STATE_UNKNOWN && end_state != STATE_RUNNING };
	const struct stint *last = &own->last_stint;

	own->since = NEVER;
	if (!tracker->last_switches || tid < 0)
		return 0;
	/* After its EXIT record a thread may still sleep, and run again. */
	if (end_state == STATE_DEAD ? tracker_runs_later(tracker, tid, time)
				    : tracker->lacks_cpus && end_state != STATE_RUNNING)
		stint.end_state = STATE_UNKNOWN;
	if (stint.since == time &&
	    (stint.end_state == STATE_UNKNOWN || (tid == last->tid && time <= last->until)))
		return 0;
	own->last_stint = stint;
	return tracker->listener->stint(tracker->listener, stint);
}

int tracker_lose_track(struct tracker *tracker, uint32_t cpu, uint64_t time)
{
	struct tracked_cpu *own = &tracker->cpus[cpu];
	struct gap gap = { MIN(add_saturating(own->until, 1), time), cpu };

	if (own->is_presumed)
		forget_thread(own);
	if (own->tid == UNKNOWN_THREAD)
		return 0;
	if ((own->uses_records && tracker->listener->gap(tracker->listener, gap) < 0) ||
	    end_stint(tracker, cpu, own->tid, gap.time, STATE_UNKNOWN) < 0)
		return -1;
	forget_thread(own);
	return 0;
}

/* If another thread than the one that is there turns out to run, that one has left unseen. */
static int make_way_for(struct tracker *tracker, uint32_t cpu, int32_t tid, uint64_t time)
{
	return tracker->cpus[cpu].tid == tid ? 0 : tracker_lose_track(tracker, cpu, time);
}

static void begin_stint(struct tracked_cpu *own, const struct context_switch *change)
{
	own->tid = change->next_tid;
	own->is_presumed = false;
	own->priority = change->next_priority;
	own->since = own->until = change->time;
	if (own->tid == own->last_stint.tid && own->since <= own->last_stint.until)
		own->since = add_saturating(own->last_stint.until, 1);
}

static int switch_threads(struct tracker *tracker, const struct context_switch *change)
{
	struct tracked_cpu *own = &tracker->cpus[change->cpu];

	if (end_stint(tracker, change->cpu, change->prev_tid, change->time, change->prev_state) < 0)
		return -1;
	begin_stint(own, change);
	own->last_left = change->prev_tid;
	return 0;
}

static int tell_added_switch(struct tracker *tracker, const struct context_switch *change)
{
	note_switch_of(tracker, change->prev_tid, change->time, true);
	note_switch_of(tracker, change->next_tid, change->time, true);
	if (change->prev_tid == UNKNOWN_THREAD && change->next_tid == UNKNOWN_THREAD)
		return 0;
	return tracker->listener->added_switch(tracker->listener, *change);
}

static int come_in(struct tracker *tracker, uint32_t cpu, uint64_t time, int32_t tid)
{
	struct context_switch change = { time,           cpu,           UNKNOWN_THREAD, tid,
					 ADDED_PRIORITY, STATE_SLEEPING };
	struct tracked_cpu *own = &tracker->cpus[cpu];

	if (make_way_for(tracker, cpu, tid, time) < 0 ||
	    (!own->is_followed && tell_added_switch(tracker, &change) < 0))
		return -1;
	/* A sched_switch by task names the next thread a little before that runs. */
	if (!own->is_followed && own->since != NEVER)
		change.next_priority = own->priority;
	if (!own->is_followed)
		begin_stint(own, &change);
	own->until = time;
	own->last_left = UNKNOWN_THREAD;
	own->uses_records = true;
	own->is_followed = tid != UNKNOWN_THREAD;
	return 0;
}

int tracker_see_event(struct tracker *tracker, uint32_t cpu, uint64_t time, int32_t tid,
		      enum switch_records records)
{
	struct tracked_cpu *own = &tracker->cpus[cpu];

	if (records == RECORDS_NOT_USED) {
		if (tid != own->tid && tid != own->last_left &&
		    (own->tid == UNKNOWN_THREAD || own->is_presumed)) {
			begin_stint(own,
				    &(struct context_switch){ .time = time,
							      .next_tid = tid,
							      .next_priority = ADDED_PRIORITY });
			own->is_presumed = true;
			own->uses_records = false;
		}
		if (tid == own->tid)
			own->until = time;
		return 0;
	}
	/* An interrupt can still sample a thread between its switch and the next thread's start. */
	if (tid < 0 || tid == own->last_left)
		return 0;
	if (records == RECORDS_OF_THREAD)
		return come_in(tracker, cpu, time, tid);
	if (make_way_for(tracker, cpu, tid, time) < 0)
		return -1;
	own->tid = tid;
	own->until = time;
	own->last_left = UNKNOWN_THREAD;
	own->uses_records = true;
	return 0;
}

int tracker_see_sched_switch(struct tracker *tracker, struct context_switch change,
			     enum switch_records records, bool is_partial)
{
	struct tracked_cpu *own = &tracker->cpus[change.cpu];

	note_switch_of(tracker, change.prev_tid, change.time, true);
	note_switch_of(tracker, change.next_tid, change.time, !is_partial);
	if (make_way_for(tracker, change.cpu, change.prev_tid, change.time) < 0 ||
	    switch_threads(tracker, &change) < 0)
		return -1;
	/* Recorded by task, a switch also names threads of which no more is ever known. */
	if (is_partial && !tracker_runs_later(tracker, change.next_tid, change.time))
		own->since = NEVER;
	own->uses_records = records != RECORDS_NOT_USED;
	own->is_followed = false;
	return 0;
}

int tracker_come_in(struct tracker *tracker, uint32_t cpu, uint64_t time, int32_t tid,
		    bool cpu_wide)
{
	const struct tracked_cpu *own = &tracker->cpus[cpu];

	/* The last switch may have named the thread that this record has no id for. */
	if (tid == UNKNOWN_THREAD && cpu_wide && own->last_left != UNKNOWN_THREAD)
		tid = own->tid;
	return come_in(tracker, cpu, time, tid);
}

static int go_out(struct tracker *tracker, struct context_switch change, bool cpu_wide)
{
	struct tracked_cpu *own = &tracker->cpus[change.cpu];

	if (change.prev_tid == UNKNOWN_THREAD)
		change.prev_state = STATE_SLEEPING;
	if (make_way_for(tracker, change.cpu, change.prev_tid, change.time) < 0 ||
	    tell_added_switch(tracker, &change) < 0 || switch_threads(tracker, &change) < 0)
		return -1;
	own->uses_records = true;
	own->is_followed = cpu_wide && own->tid != UNKNOWN_THREAD;
	return 0;
}

static bool has_exited(const struct tracker *tracker, int32_t tid, uint64_t time)
{
	const struct thread *thread = threads_find(tracker->threads, tid, time);

	return thread && thread->exited && thread->exited <= time;
}

int tracker_go_out(struct tracker *tracker, struct context_switch change, bool cpu_wide,
		   bool is_reaped)
{
	struct tracked_cpu *own = &tracker->cpus[change.cpu];

	/* A recorded sched_switch comes a little before the record of the same switch. */
	if (own->last_left != UNKNOWN_THREAD &&
	    (change.prev_tid == own->last_left || change.prev_tid == UNKNOWN_THREAD)) {
		own->until = change.time;
		own->is_followed = cpu_wide && own->tid != UNKNOWN_THREAD;
		return 0;
	}
	if (is_reaped && own->is_followed)
		change.prev_tid = own->tid;
	if (change.prev_state == STATE_SLEEPING &&
	    (is_reaped || has_exited(tracker, change.prev_tid, change.time)))
		change.prev_state = STATE_DEAD;
	return go_out(tracker, change, cpu_wide);
}

int tracker_see_exit(struct tracker *tracker, uint32_t cpu, uint64_t time, int32_t tid)
{
	struct context_switch change = {
		time, cpu, tid, UNKNOWN_THREAD, ADDED_PRIORITY, STATE_DEAD
	};

	return tid == UNKNOWN_THREAD || tid != tracker->cpus[cpu].tid
		       ? 0
		       : go_out(tracker, change, false);
}

/* The CPU's thread is taken to stay until `time`, if the recording would have shown it leave. */
static int end_recording(struct tracker *tracker, uint32_t cpu, uint64_t time,
			 enum thread_state end_state)
{
	struct tracked_cpu *own = &tracker->cpus[cpu];
	int status;

	if (own->is_presumed || (own->uses_records && !own->is_followed))
		status = tracker_lose_track(tracker, cpu, NEVER);
	else if (may_have_left(tracker, own))
		status = end_stint(tracker, cpu, own->tid, MIN(add_saturating(own->until, 1), time),
				   STATE_UNKNOWN);
	else
		status = own->since == NEVER ? 0
					     : end_stint(tracker, cpu, own->tid, time, end_state);
	forget_thread(own);
	return status;
}

int tracker_end_run(struct tracker *tracker, uint32_t cpu, uint64_t time)
{
	if (end_recording(tracker, cpu, time, STATE_UNKNOWN) < 0)
		return -1;
	return tracker->listener->gap(tracker->listener, (struct gap){ time, cpu });
}

int tracker_end_pass(struct tracker *tracker, uint32_t cpu)
{
	return end_recording(tracker, cpu, NEVER, STATE_RUNNING);
}

void tracker_free(struct tracker *tracker)
{
	free(tracker->cpus);
	free(tracker->last_switches);
}
