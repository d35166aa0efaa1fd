// SPDX-License-Identifier: MIT
/*
 * The threads of a trace: their ids, names, processes and lifetimes. Ids are the kernel's own, as
 * in payloads, even if perf ran in a container. The kernel uses an id again, so a thread is known
 * by its id and a time.
 */
#ifndef THREADS_THREADS_H
#define THREADS_THREADS_H

#include "base/interner.h"
#include "base/memory.h"

#define NEVER UINT64_MAX /* as a time */

#define IDLE_THREAD 0
/*
 * Stands for whatever ran where the recording does not tell. It is not -1, which KernelShark takes
 * for no change.
 */
#define UNKNOWN_THREAD (-2)
/* The kernel's room for a thread's name, with the NUL. */
#define COMM_SIZE 16U

struct thread {
	int32_t tid;
	int32_t process; /* the main thread's id */
	int32_t parent;  /* the parent process, or 0 */
	uint32_t name;   /* its last */
	uint64_t born;   /* these two are 0 if that did not happen during the recording */
	uint64_t exited;
	bool is_last_holder; /* of its id, with events; a trace.dat has one name for each id */
	bool ends_in_exec;   /* it went on under the id of its process's main thread */
};

struct former_name {
	uint64_t until;
	int32_t tid;
	uint32_t name;
};

/* Zeroed, it is empty. */
/* A round number above PID_LIMIT, so that a stand-in is no real thread's id and is easy to spot. */
#define FIRST_STAND_IN 5000001

struct threads {
	ARRAY(struct thread) all;               /* by id, and those of one id by birth */
	ARRAY(struct former_name) former_names; /* by id and time */
	struct interner names;
	int32_t reused_id; /* one whose holders had different names, or 0 */
	int32_t stand_ins; /* how many have made-up ids */
};

/* The thread that had the id at that time. NULL if there is none, as for the idle task. */
const struct thread *threads_find(const struct threads *threads, int32_t tid, uint64_t time);

/* The thread that had its id next, or NULL. */
static inline const struct thread *thread_heir(const struct threads *threads,
					       const struct thread *thread)
{
	const struct thread *next = thread + 1;

	return next < threads->all.items + threads->all.count && next->tid == thread->tid ? next
											  : NULL;
}

/* For arrays that hold something of each thread. */
static inline size_t thread_index(const struct threads *threads, const struct thread *thread)
{
	return (size_t)(thread - threads->all.items);
}

/* "" if it is not known. */
static inline const char *thread_name(const struct threads *threads, const struct thread *thread)
{
	return interned_name(&threads->names, thread->name);
}

/* The name that the thread had at that time. */
const char *thread_name_at(const struct threads *threads, const struct thread *thread,
			   uint64_t time);

/* Ends the adding, and allows the look-ups. */
void threads_seal(struct threads *threads);
void threads_free(struct threads *threads);

#endif
