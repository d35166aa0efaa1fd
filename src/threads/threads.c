// SPDX-License-Identifier: MIT
#include "threads/threads.h"

#include <stdlib.h>

#include "base/search.h"

static int by_tid_and_birth(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	if (a->tid != b->tid)
		return COMPARE(a->tid, b->tid);
	return a->born != b->born ? COMPARE(a->born, b->born)
				  : COMPARE(a->is_last_holder, b->is_last_holder);
}

static int by_tid_and_time(const void *left, const void *right)
{
	const struct former_name *a = left, *b = right;

	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->until, b->until);
}

void threads_seal(struct threads *threads)
{
	array_sort(&threads->all, by_tid_and_birth);
	array_sort(&threads->former_names, by_tid_and_time);
}

static bool is_born_by(const void *item, const void *key)
{
	const struct thread *thread = item, *wanted = key;

	return thread->tid != wanted->tid ? thread->tid < wanted->tid
					  : thread->born <= wanted->born;
}

const struct thread *threads_find(const struct threads *threads, int32_t tid, uint64_t time)
{
	const struct thread wanted = { .tid = tid, .born = time }, *all = threads->all.items;
	size_t older = array_count_before(&threads->all, is_born_by, &wanted);

	if (older && all[older - 1].tid == tid)
		return &all[older - 1];
	/* The clocks of two CPUs can put a thread's first event just before its birth. */
	return older < threads->all.count && all[older].tid == tid ? &all[older] : NULL;
}

static bool is_given_up_by(const void *former, const void *key)
{
	return by_tid_and_time(former, key) <= 0;
}

const char *thread_name_at(const struct threads *threads, const struct thread *thread,
			   uint64_t time)
{
	const struct former_name wanted = { .until = time, .tid = thread->tid };
	size_t next = array_count_before(&threads->former_names, is_given_up_by, &wanted);
	const struct former_name *all = threads->former_names.items;

	if (next < threads->former_names.count &&
	    threads_find(threads, all[next].tid, all[next].until) == thread)
		return interned_name(&threads->names, all[next].name);
	return thread_name(threads, thread);
}

void threads_free(struct threads *threads)
{
	free(threads->all.items);
	free(threads->former_names.items);
	interner_free(&threads->names);
}
