// SPDX-License-Identifier: MIT
#include "perfetto/threads.h"

#include <stdlib.h>

#include "base/text.h"
#include "perfetto/ids.h"
#include "perfetto/proto.h"
#include "perfetto/task_state.h"
#include "perfetto/tracks.h"

#define NEVER UINT64_MAX

enum {
	PACKET_PROCESS_TREE = 2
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

/* When a thread is in the trace, in the recording's own time. */
struct life {
	uint64_t start;
	uint64_t end; /* or NEVER */
};

/* What threads_write() works with. */
struct lifetimes {
	struct packets *packets;
	const struct writer_setup *setup;
	const struct mentions *mentions;
	struct life *lives;  /* by the thread's index */
	uint64_t first_time; /* these two bound what --time keeps and what bears the shift */
	uint64_t last_time;
	bool start_threads;
};

int threads_init(struct threads *threads, struct packets *packets)
{
	const struct writer_setup *setup = packets->setup;

	*threads = (struct threads){ .packets = packets };
	threads->mentions =
		allocate(setup->ctx, setup->trace->threads.count, sizeof(*threads->mentions));
	return threads->mentions ? 0 : -1;
}

/* The thread that had the id next, or NULL. */
static const struct thread *heir_of(const struct trace *trace, const struct thread *thread)
{
	const struct thread *next = thread + 1;

	return next < trace->threads.items + trace->threads.count && next->tid == thread->tid
		       ? next
		       : NULL;
}

const struct thread *threads_find(struct threads *threads, int32_t tid, uint64_t time)
{
	const struct writer_setup *setup = threads->packets->setup;
	const struct thread *thread = threads->last_found;

	if (tid <= 0)
		return NULL;
	time -= (uint64_t)setup->time_shift;
	if (!thread || thread->tid != tid || thread->born > time || heir_of(setup->trace, thread))
		threads->last_found = trace_find_thread(setup->trace, tid, time);
	return threads->last_found;
}

const struct thread *threads_mention(struct threads *threads, int32_t tid, uint64_t time)
{
	const struct writer_setup *setup = threads->packets->setup;
	const struct thread *thread = threads_find(threads, tid, time);
	struct mentions *mentions;

	if (!thread)
		return NULL;
	time -= (uint64_t)setup->time_shift;
	mentions = &threads->mentions[thread - setup->trace->threads.items];
	mentions->first = mentions->exist ? MIN(mentions->first, time) : time;
	mentions->last = MAX(mentions->last, time);
	mentions->exist = true;
	return thread;
}

void threads_see_newtask(struct threads *threads, int32_t tid, uint64_t time)
{
	const struct thread *all = threads->packets->setup->trace->threads.items;
	const struct thread *thread = threads_mention(threads, tid, time);

	if (thread)
		threads->mentions[thread - all].start_thread = true;
}

static struct life life_of(const struct thread *thread, const struct mentions *mentions)
{
	struct life life = { thread->born, thread->exited ? thread->exited : NEVER };

	if (!mentions->exist)
		return life;
	if (mentions->start_thread)
		life.start = mentions->first + 1;
	else if (mentions->first <= life.start)
		life.start = mentions->first - (mentions->first != 0);
	life.end = MAX(life.end, mentions->last + 1);
	return life;
}

/* The trace processor ends a process with its main thread, which must so outlive the others. */
static void plan_lives(struct lifetimes *lifetimes)
{
	const struct trace *trace = lifetimes->setup->trace;
	const struct thread *all = trace->threads.items;
	struct life *lives = lifetimes->lives;

	for (size_t i = 0; i < trace->threads.count; i++)
		lives[i] = life_of(&all[i], &lifetimes->mentions[i]);
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct thread *leader = trace_find_thread(trace, all[i].process, all[i].born);

		if (leader && leader != &all[i])
			lives[leader - all].end =
				MAX(lives[leader - all].end, add_saturating(lives[i].end, 1));
	}
	for (size_t i = 0; i < trace->threads.count; i++) {
		lives[i].end = MAX(lives[i].end, add_saturating(lives[i].start, 1));
		if (heir_of(trace, &all[i]))
			lives[i].end = MAX(lives[i].start, MIN(lives[i].end, lives[i + 1].start));
	}
}

static uint64_t shifted(const struct lifetimes *lifetimes, uint64_t time)
{
	return time + (uint64_t)lifetimes->setup->time_shift;
}

static int describe(struct lifetimes *lifetimes, const struct thread *thread, uint64_t time,
		    bool is_born)
{
	struct span name = span_of(interned_name(&lifetimes->setup->trace->names, thread->name));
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
			proto_number(out, PROCESS_START, time);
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
static int draw_process(struct lifetimes *lifetimes, size_t index)
{
	const struct thread *thread = &lifetimes->setup->trace->threads.items[index];
	uint64_t uuid = track_uuid(lifetimes->setup, TRACK_PROCESS, index);
	const char *name = interned_name(&lifetimes->setup->trace->names, thread->name);
	const struct life *life = &lifetimes->lives[index];

	if (tracks_declare(lifetimes->packets, uuid, "Processes", false) < 0 ||
	    tracks_begin_slice(lifetimes->packets, uuid, shifted(lifetimes, life->start), "process",
			       name[0] ? name : "<...>") < 0)
		return -1;
	if (life->end > lifetimes->last_time)
		return 0;
	return tracks_end_slice(lifetimes->packets, uuid, shifted(lifetimes, life->end));
}

static int write_thread(struct lifetimes *lifetimes, size_t index)
{
	const struct trace *trace = lifetimes->setup->trace;
	const struct thread *thread = &trace->threads.items[index];
	const struct life *life = &lifetimes->lives[index];
	bool is_kept =
		selection_keeps_thread(lifetimes->setup->selection, thread->tid, thread->born);
	bool is_born = thread->born && life->start >= lifetimes->first_time;
	uint64_t start = life->start ? life->start : MIN(trace->first_time, life->end);

	if (life->end < lifetimes->first_time || life->start > lifetimes->last_time)
		return 0;
	/* perf describes the command that it starts with no time, and so as if before its birth. */
	if (heir_of(trace, thread) && !thread->born && !thread->exited &&
	    !lifetimes->mentions[index].exist)
		return 0;
	start = shifted(lifetimes, MIN(MAX(start, lifetimes->first_time), lifetimes->last_time));
	if (is_born && is_kept && lifetimes->start_threads &&
	    !lifetimes->mentions[index].start_thread &&
	    task_state_write(lifetimes->packets, start, 0, thread->tid, TASK_CREATED) < 0)
		return -1;
	if (describe(lifetimes, thread, start, is_born) < 0)
		return -1;
	if (is_born && is_kept && thread->exited && thread->tid == thread->process &&
	    draw_process(lifetimes, index) < 0)
		return -1;
	if (life->end > lifetimes->last_time || (!is_kept && !heir_of(trace, thread)))
		return 0;
	return task_state_write(lifetimes->packets, shifted(lifetimes, life->end), 0, thread->tid,
				TASK_DESTROYED);
}

int threads_write(struct threads *threads, bool start_threads)
{
	const struct writer_setup *setup = threads->packets->setup;
	const struct filter *filter = setup->selection->filter;
	size_t count = setup->trace->threads.count;
	struct lifetimes lifetimes = {
		.packets = threads->packets,
		.setup = setup,
		.mentions = threads->mentions,
		.lives = allocate(setup->ctx, count, sizeof(*lifetimes.lives)),
		.first_time = -(uint64_t)MIN(setup->time_shift, 0),
		.last_time = (uint64_t)INT64_MAX - (uint64_t)MAX(setup->time_shift, 0),
		.start_threads = start_threads,
	};
	int status = 0;

	if (!lifetimes.lives)
		return -1;
	if (filter->by_time) {
		lifetimes.first_time = MAX(lifetimes.first_time, filter->start);
		lifetimes.last_time = MIN(lifetimes.last_time, filter->stop);
	}
	plan_lives(&lifetimes);
	for (size_t i = 0; status == 0 && lifetimes.first_time <= lifetimes.last_time && i < count;
	     i++)
		status = write_thread(&lifetimes, i);
	free(lifetimes.lives);
	return status;
}

void threads_free(struct threads *threads)
{
	free(threads->mentions);
}
