// SPDX-License-Identifier: MIT
#include "waits/findings.h"

#include <stdlib.h>

#include "base/text.h"

int findings_init(struct findings *findings, const struct writer_setup *setup)
{
	static const char separator[] = { STACK_SEPARATOR, '\0' };

	*findings = (struct findings){ .setup = setup };
	short_stacks_init(&findings->stacks, setup->ctx, setup->symbols, separator);
	findings->stacks.cache.is_uncounted = true;
	for (uint32_t i = 0; i < setup->trace->threads.all.count; i++)
		if (array_push(setup->ctx, &findings->threads,
			       (struct thread_times){ .thread = i }) < 0)
			return -1;
	return 0;
}

uint32_t findings_leader(const struct findings *findings, uint32_t thread, uint64_t time)
{
	const struct threads *threads = &findings->setup->trace->threads;
	const struct thread *leader =
		threads_find(threads, findings_thread(findings, thread)->process, time);

	return leader ? (uint32_t)thread_index(threads, leader) : thread;
}

void findings_put_name(struct buffer *out, const struct findings *findings, uint32_t thread)
{
	const char *name = findings_name(findings, thread);

	buffer_put_escaped(out, *name ? name : "<...>", ESCAPE_FOR_TERMINAL);
}

void tally_add(struct tally *tally, const struct episode *episode, uint64_t amount)
{
	const struct episode *longest = &tally->longest;

	tally->has_other_threads |= tally->count && episode->thread != longest->thread;
	if (!tally->count++ || episode->length > longest->length ||
	    (episode->length == longest->length && episode->time < longest->time))
		tally->longest = *episode;
	tally->total = add_saturating(tally->total, amount);
}

static int tallies_add(struct context *ctx, struct tallies *tallies, struct tally_key key,
		       const struct episode *episode, uint64_t amount)
{
	uint32_t handle, *index;
	int is_new =
		intern(ctx, &tallies->indexes, (struct span){ (const uint8_t *)&key, sizeof(key) },
		       sizeof(*index), &handle);

	if (is_new < 0 || (is_new && array_push(ctx, &tallies->all, (struct tally){ 0 }) < 0))
		return -1;
	index = interned_value(&tallies->indexes, handle);
	if (is_new)
		*index = (uint32_t)tallies->all.count - 1;
	tally_add(&tallies->all.items[*index], episode, amount);
	return 0;
}

/* Threads of one program are counted together, unless only the thread tells where they were. */
static struct tally_key key_of(const struct findings *findings, const struct episode *episode)
{
	struct tally_key key = { episode->place, episode->state, episode->thread };

	if (episode->place.user != NO_HANDLE || episode->state == STATE_RUNNABLE)
		key.owner = findings_thread(findings, findings_leader(findings, episode->thread,
								      episode->time))
				    ->name;
	return key;
}

int findings_add_wait(struct findings *findings, const struct episode *wait)
{
	struct tally_key by_name = { wait->place, STATE_SLEEPING,
				     findings_thread(findings, wait->thread)->name };
	struct context *ctx = findings->setup->ctx;

	findings->threads.items[wait->thread].blocked += wait->length;
	if (tallies_add(ctx, &findings->waits, key_of(findings, wait), wait, wait->length) < 0)
		return -1;
	return tallies_add(ctx, &findings->waits_by_name, by_name, wait, wait->length);
}

int findings_add_cause(struct findings *findings, const struct episode *cause, uint64_t held_up)
{
	struct tally_key key = key_of(findings, cause);

	/* One call of the program is one cause, whichever way the kernel then took. */
	if (key.place.user != NO_HANDLE)
		key.place.kernel = NO_HANDLE;
	if (is_blocked(key.state))
		key.state = STATE_SLEEPING;
	return tallies_add(findings->setup->ctx, &findings->causes, key, cause, held_up);
}

static int by_total(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	if (a->total != b->total)
		return COMPARE(b->total, a->total);
	if (a->longest.time != b->longest.time)
		return COMPARE(a->longest.time, b->longest.time);
	return a->longest.thread != b->longest.thread
		       ? COMPARE(a->longest.thread, b->longest.thread)
		       : COMPARE(a->longest.state, b->longest.state);
}

static int by_known_time(const void *left, const void *right)
{
	const struct thread_times *a = left, *b = right;
	uint64_t of_a = a->running + a->blocked + a->delays.total;
	uint64_t of_b = b->running + b->blocked + b->delays.total;

	return of_a != of_b ? COMPARE(of_b, of_a) : COMPARE(a->thread, b->thread);
}

void findings_rank(struct findings *findings)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->threads.count; i++)
		if (findings->threads.items[i].has_run)
			findings->threads.items[kept++] = findings->threads.items[i];
	findings->threads.count = kept;
	array_sort(&findings->threads, by_known_time);
	array_sort(&findings->causes.all, by_total);
	array_sort(&findings->waits.all, by_total);
	array_sort(&findings->waits_by_name.all, by_total);
}

static void tallies_free(struct tallies *tallies)
{
	free(tallies->all.items);
	interner_free(&tallies->indexes);
}

void findings_free(struct findings *findings)
{
	short_stacks_free(&findings->stacks);
	free(findings->threads.items);
	tallies_free(&findings->causes);
	tallies_free(&findings->waits);
	tallies_free(&findings->waits_by_name);
}
