// SPDX-License-Identifier: MIT
/*
 * An interrupt does not change the current task, so its halves too are matched on their thread,
 * and only drawn on their CPU. Each CPU has an idle thread of its own.
 */
#include "perfetto/calls/match.h"

#include <stdlib.h>

/* Bits of common_flags. */
#define FLAG_HARD_IRQ 0x08U
#define FLAG_SOFT_IRQ 0x10U
#define FLAG_NMI 0x40U

struct mark {
	struct tracked_pair *tracked;
	uint64_t time;
	uint64_t key;
	uint64_t phase;
	uint64_t return_site;
	uint32_t cpu;
	enum side side;
	unsigned int level; /* the flags that tell of an interrupt */
	bool is_on_cpu;     /* the thread cannot leave the CPU before the call ends */
};

struct open_call {
	struct mark entry;
	uint32_t serial;
	uint32_t outer;
	bool has_inner; /* a call with the same key has ended within it */
	uint64_t inner_site;
	struct buffer payload;
};

struct matcher {
	const struct writer_setup *setup;
	struct tracked_pair *pairs;
	struct sorter *calls;
	bool lacks_cpus;

	uint32_t owner;
	const struct thread *thread;
	uint64_t last_time;
	struct mark last; /* of this thread; `tracked` is NULL if there is none */
	uint64_t series;  /* counts each unbroken series of one thread's halves */
	uint32_t serial;
	size_t depth;
	struct open_call open[MOST_OPEN_CALLS];
};

static unsigned int traits_of(const struct mark *mark)
{
	return mark->tracked->pair.traits;
}

/* The slot keeps its buffer, for a later call. */
static void forget(struct matcher *matcher, size_t at)
{
	struct open_call gone = matcher->open[at];

	matcher->depth--;
	memmove(&matcher->open[at], &matcher->open[at + 1], (matcher->depth - at) * sizeof(gone));
	matcher->open[matcher->depth] = gone;
}

static void start_afresh(struct matcher *matcher)
{
	matcher->depth = 0;
	matcher->series++;
	matcher->last.tracked = NULL;
}

/* Forgets the open calls whose exits may have gone by unseen before this half. */
static void catch_up(struct matcher *matcher, struct sort_key key)
{
	const struct thread *thread = owner_thread(matcher->setup->trace, key);

	if (key.group != matcher->owner || thread != matcher->thread) {
		start_afresh(matcher);
	} else if (breaks_between(matcher->setup->breaks, ANY_CPU, matcher->last_time, key.key)) {
		matcher->series++;
		for (size_t at = matcher->depth; at--;) {
			const struct mark *entry = &matcher->open[at].entry;

			if (!entry->is_on_cpu || breaks_between(matcher->setup->breaks, entry->cpu,
								entry->time, key.key))
				forget(matcher, at);
		}
	}
	matcher->owner = key.group;
	matcher->thread = thread;
	matcher->last_time = key.key;
}

static bool read_number(const struct matcher *matcher, const struct field *field,
			struct span payload, uint64_t *value)
{
	return !field || field_number(field, payload, matcher->setup->trace->big_endian, value);
}

static bool read_mark(const struct matcher *matcher, const struct half *half, struct span payload,
		      struct mark *mark)
{
	const struct pair *pair = &matcher->pairs[half->pair].pair;
	unsigned int level =
		payload.data[COMMON_FLAGS_OFFSET] & (FLAG_HARD_IRQ | FLAG_SOFT_IRQ | FLAG_NMI);

	/* The breakpoint of a probe counts as an NMI, which hides what it interrupted. */
	if ((pair->traits & PAIR_PROBE) && (level & FLAG_NMI))
		level = 0;
	*mark = (struct mark){
		.tracked = &matcher->pairs[half->pair],
		.time = matcher->last_time,
		.cpu = half->cpu,
		.side = half->side,
		.level = level,
		.is_on_cpu = (level || !half->tid || (pair->traits & PAIR_INTERRUPT)) &&
			     !trace_cpu_is_lane(matcher->setup->trace, half->cpu),
	};
	return read_number(matcher, pair->keys[half->side], payload, &mark->key) &&
	       (half->side == SIDE_ENTRY
			? read_number(matcher, pair->phase, payload, &mark->phase)
			: read_number(matcher, pair->return_site, payload, &mark->return_site));
}

/* The innermost of the first `depth` calls that `mark` could belong to. System calls never nest. */
static struct open_call *find_open(struct matcher *matcher, const struct mark *mark, size_t depth)
{
	while (depth--) {
		const struct mark *entry = &matcher->open[depth].entry;

		if ((traits_of(entry) & traits_of(mark) & PAIR_SYSCALL) ||
		    (entry->tracked == mark->tracked && entry->key == mark->key &&
		     (entry->level == mark->level || (traits_of(mark) & PAIR_PROBE))))
			return &matcher->open[depth];
	}
	return NULL;
}

/* Whether one is of raw_syscalls and the other of syscalls, for the same call. */
static bool are_twins(const struct mark *a, const struct mark *b)
{
	return a->tracked != b->tracked && a->key == b->key &&
	       ((traits_of(a) ^ traits_of(b)) & PAIR_NUMBERED);
}

/* Whether the entry only tells again of the call that is open. */
static bool repeats(const struct mark *open, const struct mark *entry)
{
	/* The twin from syscalls is the one to keep, as it names the call and its arguments. */
	if (are_twins(open, entry))
		return traits_of(entry) & PAIR_NUMBERED;
	return open->phase != entry->phase;
}

static int enter(struct matcher *matcher, const struct mark *entry, struct span payload)
{
	struct open_call *same = find_open(matcher, entry, matcher->depth), *call;
	uint32_t outer = 0;

	if (same && (traits_of(entry) & PAIR_RECURSIVE)) {
		outer = same->serial;
	} else if (same && repeats(&same->entry, entry)) {
		same->entry.phase = entry->phase;
		return 0;
	} else if (same) {
		same->entry.tracked->missed_exits += !are_twins(&same->entry, entry);
		forget(matcher, (size_t)(same - matcher->open));
	}
	if (matcher->depth == MOST_OPEN_CALLS)
		forget(matcher, 0);
	matcher->serial = matcher->serial % UINT32_MAX + 1;
	call = &matcher->open[matcher->depth++];
	*call = (struct open_call){
		.entry = *entry, .serial = matcher->serial, .outer = outer, .payload = call->payload
	};
	call->payload.size = 0;
	buffer_put(&call->payload, payload.data, payload.size);
	return buffer_check(matcher->setup->ctx, &call->payload);
}

static int add_call(struct matcher *matcher, const struct open_call *open, const struct mark *exit,
		    struct span payload, bool repeats_site)
{
	struct sort_key key = { .group = exit->is_on_cpu ? OWNER_CPU | exit->cpu : matcher->owner,
				.key = open->entry.time,
				.tie = open->serial };
	struct call call = { .end = exit->time,
			     .pair = (uint32_t)(exit->tracked - matcher->pairs),
			     .entry_size = (uint32_t)open->payload.size,
			     .serial = open->serial,
			     .outer = open->outer,
			     .repeats_site = repeats_site };
	uint8_t *room;

	if (exit->is_on_cpu ? exit->cpu != open->entry.cpu
			    : matcher->lacks_cpus || (matcher->owner & OWNER_CPU))
		return 0;
	room = sorter_add_room(matcher->setup->ctx, matcher->calls, key,
			       sizeof(call) + call.entry_size + payload.size);
	if (!room)
		return -1;
	memcpy(room, &call, sizeof(call));
	memcpy(room + sizeof(call), open->payload.data, call.entry_size);
	memcpy(room + sizeof(call) + call.entry_size, payload.data, payload.size);
	return 0;
}

static int leave(struct matcher *matcher, const struct mark *exit, struct span payload)
{
	struct open_call *open = find_open(matcher, exit, matcher->depth), *outer;
	bool repeats_site = false;
	size_t at;

	if (!open) {
		/* A thread may well be within a call when the recording begins or resumes. */
		if (exit->tracked->last_series == matcher->series && !matcher->lacks_cpus)
			exit->tracked->missed_entries++;
		return 0;
	}
	at = (size_t)(open - matcher->open);
	if (are_twins(&open->entry, exit))
		return 0;
	if (open->entry.tracked != exit->tracked || open->entry.key != exit->key) {
		/* These are two system calls, unless it is rt_sigreturn, which exits as -1. */
		if (exit->key != UINT64_MAX) {
			open->entry.tracked->missed_exits++;
			exit->tracked->missed_entries++;
		}
		forget(matcher, at);
		return 0;
	}
	exit->tracked->matched++;
	exit->tracked->has_recursed |= open->has_inner;
	outer = find_open(matcher, exit, at);
	if (outer) {
		repeats_site = outer->has_inner && outer->inner_site == exit->return_site;
		outer->has_inner = true;
		outer->inner_site = exit->return_site;
	}
	/* What began within the call and is still open has missed its exit, or would cross. */
	matcher->depth = at;
	return add_call(matcher, open, exit, payload, repeats_site);
}

/* Now and then, perf writes a sample twice. */
static bool is_copy(const struct mark *a, const struct mark *b)
{
	return a->tracked == b->tracked && a->side == b->side && a->time == b->time &&
	       a->key == b->key && a->phase == b->phase && a->return_site == b->return_site;
}

static int take_half(void *user, struct sort_key key, struct span item)
{
	struct matcher *matcher = user;
	struct half half;
	struct mark mark;
	int result;

	memcpy(&half, item.data, sizeof(half));
	span_advance(&item, sizeof(half));
	catch_up(matcher, key);
	if (!read_mark(matcher, &half, item, &mark)) {
		start_afresh(matcher);
		return 0;
	}
	if (is_copy(&matcher->last, &mark))
		return 0;
	matcher->last = mark;
	result =
		half.side == SIDE_ENTRY ? enter(matcher, &mark, item) : leave(matcher, &mark, item);
	mark.tracked->last_series = matcher->series;
	return result;
}

int calls_match(const struct writer_setup *setup, struct tracked_pair *pairs, struct sorter *halves,
		struct sorter *calls)
{
	struct matcher *matcher = allocate(setup->ctx, 1, sizeof(*matcher));
	int result;

	if (!matcher)
		return -1;
	matcher->setup = setup;
	matcher->pairs = pairs;
	matcher->calls = calls;
	matcher->lacks_cpus = selection_lacks_cpus(setup->selection);
	result = sorter_drain(setup->ctx, halves, take_half, matcher);
	for (size_t i = 0; i < MOST_OPEN_CALLS; i++)
		buffer_free(&matcher->open[i].payload);
	free(matcher);
	return result;
}
