// SPDX-License-Identifier: MIT
#include "perfetto/lifetimes.h"

#include <stdlib.h>

#include "base/text.h"
#include "perfetto/tracks.h"

enum {
	PACKET_PROCESS_TREE = 2,
	PACKET_TASK_STATE = 117
};
enum {
	TREE_PROCESS = 1,
	TREE_THREAD = 2
};
enum {
	PROCESS_ID = 1,
	PROCESS_PARENT = 2,
	PROCESS_COMMAND = 3,
	PROCESS_START = 7
};
enum {
	THREAD_ID = 1,
	THREAD_NAME = 2,
	THREAD_PROCESS = 3
};
enum {
	TASK_STATE_CPU = 1,
	TASK_STATE_TID = 3,
	TASK_STATE_STATE = 4,
	TASK_STATE_PRIORITY = 5
};

/*
 * Of GenericKernelTaskStateEvent. The trace processor counts an error if a thread gets two states
 * at one time, starts to run while it runs, or does anything but end once dead.
 */
enum task_state {
	TASK_CREATED = 1,
	TASK_RUNNABLE,
	TASK_RUNNING,
	TASK_SLEEPING,
	TASK_UNINTERRUPTIBLE,
	TASK_STOPPED,
	TASK_DEAD,
	TASK_DESTROYED
};

/* When a thread is in the trace. Until plan_lifetimes(), it holds only its mentions. */
struct lifetime {
	uint64_t start;
	uint64_t end; /* or NEVER */
	bool is_mentioned;
	bool has_newtask;
};

int lifetimes_init(struct lifetimes *lifetimes, struct packets *packets)
{
	const struct threads *threads = &packets->setup->trace->threads;

	*lifetimes = (struct lifetimes){ .packets = packets,
					 .threads = threads,
					 .all = allocate(packets->setup->ctx, threads->all.count,
							 sizeof(*lifetimes->all)) };
	return lifetimes->all ? 0 : -1;
}

const struct thread *lifetimes_mention(struct lifetimes *lifetimes, int32_t tid, uint64_t time)
{
	const struct thread *thread = lifetimes->last_mentioned;
	struct lifetime *own;

	if (tid <= 0)
		return NULL;
	if (!thread || thread->tid != tid || thread->born > time ||
	    thread_heir(lifetimes->threads, thread))
		thread = lifetimes->last_mentioned = threads_find(lifetimes->threads, tid, time);
	if (!thread)
		return NULL;
	own = &lifetimes->all[thread_index(lifetimes->threads, thread)];
	own->start = own->is_mentioned ? MIN(own->start, time) : time;
	own->end = MAX(own->end, time);
	own->is_mentioned = true;
	return thread;
}

void lifetimes_see_newtask(struct lifetimes *lifetimes, int32_t tid, uint64_t time)
{
	const struct thread *thread = lifetimes_mention(lifetimes, tid, time);

	if (thread)
		lifetimes->all[thread_index(lifetimes->threads, thread)].has_newtask = true;
}

/* `cpu` is Perfetto's number. It matters where the thread starts or stops running. */
static int write_state(struct packets *packets, uint64_t time, uint32_t cpu, int32_t tid,
		       enum task_state state, int32_t priority)
{
	struct buffer *out = &packets->out;
	size_t packet = packets_begin_at(packets, time);
	size_t message = proto_begin(out, PACKET_TASK_STATE);

	proto_number(out, TASK_STATE_CPU, cpu);
	proto_number(out, TASK_STATE_TID, (uint32_t)tid);
	proto_number(out, TASK_STATE_STATE, state);
	if (state == TASK_RUNNING)
		proto_number(out, TASK_STATE_PRIORITY, (uint64_t)(int64_t)priority);
	proto_end(out, message);
	return packets_end(packets, packet);
}

/*
 * A thread's state becomes unknown only when another takes its CPU unannounced. The idle task does
 * that here, for no time at all.
 */
static int write_unknown(struct packets *packets, uint64_t time, uint32_t cpu)
{
	if (write_state(packets, time, cpu, IDLE_THREAD, TASK_RUNNING, ADDED_PRIORITY) < 0)
		return -1;
	return write_state(packets, time, cpu, IDLE_THREAD, TASK_RUNNABLE, 0);
}

int lifetimes_write_stint(struct lifetimes *lifetimes, const struct stint *stint)
{
	static const enum task_state states[] = {
		[STATE_RUNNABLE] = TASK_RUNNABLE,
		[STATE_SLEEPING] = TASK_SLEEPING,
		[STATE_UNINTERRUPTIBLE] = TASK_UNINTERRUPTIBLE,
		[STATE_STOPPED] = TASK_STOPPED,
		[STATE_DEAD] = TASK_DEAD,
	};
	struct packets *packets = lifetimes->packets;
	uint32_t cpu = cpu_number(packets->setup->trace, stint->cpu);

	if (cpu >= MOST_CPUS)
		return 0;
	if (stint->since < stint->until) {
		lifetimes_mention(lifetimes, stint->tid, stint->since);
		if (write_state(packets, stint->since, cpu, stint->tid, TASK_RUNNING,
				stint->priority) < 0)
			return -1;
	}
	if (stint->end_state == STATE_RUNNING)
		return 0;
	lifetimes_mention(lifetimes, stint->tid, stint->until);
	if (stint->end_state == STATE_UNKNOWN)
		return write_unknown(packets, stint->until, cpu);
	return write_state(packets, stint->until, cpu, stint->tid, states[stint->end_state], 0);
}

static void cover_mentions(struct lifetime *own, const struct thread *thread)
{
	uint64_t end = thread->exited ? thread->exited : NEVER;

	if (own->has_newtask)
		own->start++;
	else if (own->is_mentioned && own->start <= thread->born)
		own->start -= own->start != 0;
	else
		own->start = thread->born;
	own->end = own->is_mentioned ? MAX(end, own->end + 1) : end;
}

/* The trace processor ends a process with its main thread, which must so outlive the others. */
static void plan_lifetimes(struct lifetime *all, const struct threads *threads)
{
	for (size_t i = 0; i < threads->all.count; i++)
		cover_mentions(&all[i], &threads->all.items[i]);
	for (size_t i = 0; i < threads->all.count; i++) {
		const struct thread *thread = &threads->all.items[i];
		const struct thread *leader = threads_find(threads, thread->process, thread->born);
		struct lifetime *leaders = leader ? &all[thread_index(threads, leader)] : NULL;

		if (leader && leader != thread)
			leaders->end = MAX(leaders->end, add_saturating(all[i].end, 1));
	}
	for (size_t i = 0; i < threads->all.count; i++) {
		all[i].end = MAX(all[i].end, add_saturating(all[i].start, 1));
		if (thread_heir(threads, &threads->all.items[i]))
			all[i].end = MAX(all[i].start, MIN(all[i].end, all[i + 1].start));
	}
}

static int describe(const struct lifetimes *lifetimes, const struct thread *thread, uint64_t time,
		    bool is_born)
{
	struct span name = span_of(thread_name(lifetimes->threads, thread));
	struct buffer *out = &lifetimes->packets->out;
	size_t packet = packets_begin_at(lifetimes->packets, time);
	size_t tree = proto_begin(out, PACKET_PROCESS_TREE), entry;

	if (thread->tid == thread->process) {
		entry = proto_begin(out, TREE_PROCESS);
		proto_number(out, PROCESS_ID, (uint32_t)thread->tid);
		proto_number(out, PROCESS_PARENT, (uint32_t)thread->parent);
		if (name.size)
			proto_bytes(out, PROCESS_COMMAND, name);
		if (is_born)
			proto_number(out, PROCESS_START,
				     shifted_time(lifetimes->packets->setup, time));
		proto_end(out, entry);
	}
	entry = proto_begin(out, TREE_THREAD);
	proto_number(out, THREAD_ID, (uint32_t)thread->tid);
	if (name.size)
		proto_bytes(out, THREAD_NAME, name);
	proto_number(out, THREAD_PROCESS, (uint32_t)thread->process);
	proto_end(out, entry);
	proto_end(out, tree);
	return packets_end(lifetimes->packets, packet);
}

/* The UI draws nothing from a process's own times, so one that is born here is a slice too. */
static int draw_process(const struct lifetimes *lifetimes, size_t index)
{
	const char *name = thread_name(lifetimes->threads, &lifetimes->threads->all.items[index]);
	const struct lifetime *own = &lifetimes->all[index];
	struct packets *packets = lifetimes->packets;
	uint64_t uuid = track_uuid(packets->setup, TRACK_PROCESS, index);

	if (tracks_declare(packets, uuid, "Processes") < 0 ||
	    tracks_begin_slice(packets, uuid, own->start, "process",
			       span_of(name[0] ? name : "<...>"), (struct span){ 0 }) < 0)
		return -1;
	return own->end > packets->setup->last_time ? 0 : tracks_end_slice(packets, uuid, own->end);
}

static int write_lifetime(const struct lifetimes *lifetimes, size_t index, bool start_threads)
{
	const struct writer_setup *setup = lifetimes->packets->setup;
	const struct thread *thread = &lifetimes->threads->all.items[index];
	const struct lifetime *own = &lifetimes->all[index];
	bool has_heir = thread_heir(lifetimes->threads, thread);
	bool is_kept = selection_keeps_thread(setup->selection, thread->tid, thread->born);
	bool is_born = thread->born && own->start >= setup->first_time;
	uint64_t start = own->start ? own->start : MIN(setup->trace->first_time, own->end);

	if (own->end < setup->first_time || own->start > setup->last_time)
		return 0;
	/* perf describes the command that it starts with no time, and so as if before its birth. */
	if (has_heir && !thread->born && !thread->exited && !own->is_mentioned)
		return 0;
	start = MIN(MAX(start, setup->first_time), setup->last_time);
	if (is_born && is_kept && start_threads && !own->has_newtask &&
	    write_state(lifetimes->packets, start, 0, thread->tid, TASK_CREATED, 0) < 0)
		return -1;
	if (describe(lifetimes, thread, start, is_born) < 0)
		return -1;
	if (is_born && is_kept && thread->exited && thread->tid == thread->process &&
	    draw_process(lifetimes, index) < 0)
		return -1;
	if (own->end > setup->last_time || (!is_kept && !has_heir))
		return 0;
	return write_state(lifetimes->packets, own->end, 0, thread->tid, TASK_DESTROYED, 0);
}

int lifetimes_write(struct lifetimes *lifetimes, bool start_threads)
{
	const struct writer_setup *setup = lifetimes->packets->setup;

	plan_lifetimes(lifetimes->all, lifetimes->threads);
	for (size_t i = 0;
	     setup->first_time <= setup->last_time && i < lifetimes->threads->all.count; i++)
		if (write_lifetime(lifetimes, i, start_threads) < 0)
			return -1;
	return 0;
}

void lifetimes_free(struct lifetimes *lifetimes)
{
	free(lifetimes->all);
}
