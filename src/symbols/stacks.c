// SPDX-License-Identifier: MIT
#include "symbols/stacks.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE MIB(2)
#define MOST_WORDS (MIB(14) / sizeof(uint64_t))
#define FEWEST_SLOTS ((size_t)1 << 10)
#define MOST_SLOTS (HUGE_PAGE / sizeof(struct stack_slot))
#define HEAD_WORDS (sizeof(struct known_stack) / sizeof(uint64_t))

static size_t words_for(size_t depth)
{
	return HEAD_WORDS + 2 * depth + (depth + 7) / 8;
}

static struct known_stack *stack_at(const struct stack_cache *cache, size_t place)
{
	return (struct known_stack *)&cache->words[place];
}

static bool *exact_flags(struct known_stack *known)
{
	return (bool *)&known->words[2 * (size_t)known->depth];
}

/* Two chains of multiplications run side by side. The seed differs from run to run. */
static uint32_t hash_stack(const struct address_space *space, const struct stack *stack,
			   uint64_t seed)
{
	uint64_t even = (uint64_t)space->view.space << 32 | space->view.map_count,
		 odd = stack->frames[stack->depth - 1];

	for (size_t i = 1; i < stack->depth; i += 2) {
		even = (even ^ even >> 32 ^ stack->frames[i - 1]) * seed;
		odd = (odd ^ odd >> 32 ^ stack->frames[i]) * seed;
	}
	return (uint32_t)((((even ^ even >> 32) * seed + odd) * seed) >> 32);
}

/* Which frames are exact follows from their addresses, since the tables at an address say so. */
static bool is_same(const struct known_stack *known, const struct address_space *space,
		    const struct stack *stack)
{
	return known->depth == stack->depth && known->space.view.space == space->view.space &&
	       known->space.view.map_count == space->view.map_count &&
	       memcmp(known->words, stack->frames, stack->depth * sizeof(uint64_t)) == 0;
}

static void enter_stack(struct stack_cache *cache, size_t place)
{
	uint32_t hash = stack_at(cache, place)->hash;
	size_t at = hash & cache->mask;

	while (cache->slots[at].place)
		at = (at + 1) & cache->mask;
	cache->slots[at] = (struct stack_slot){ hash, (uint32_t)place + 1 };
}

static void set_slot_count(struct stack_cache *cache, size_t count)
{
	memset(cache->slots, 0, count * sizeof(*cache->slots));
	cache->mask = count - 1;
	for (size_t place = 0; place < cache->words_used;
	     place += words_for(stack_at(cache, place)->depth))
		enter_stack(cache, place);
}

/* Look-ups land anywhere, and with small pages most of their time would go to misses of the TLB. */
static int allocate_memory(struct stack_cache *cache)
{
	size_t size = HUGE_PAGE + MOST_WORDS * sizeof(uint64_t);
	uint8_t *start = cache->memory = allocate_raw(cache->frames->ctx, HUGE_PAGE + size);

	if (!start)
		return -1;
	start += -(uintptr_t)start % HUGE_PAGE;
	(void)madvise(start, size, MADV_HUGEPAGE);
	cache->slots = (struct stack_slot *)start;
	cache->words = (uint64_t *)(start + HUGE_PAGE);
	set_slot_count(cache, FEWEST_SLOTS);
	return 0;
}

static int make_room(struct stack_cache *cache, size_t depth)
{
	if (!cache->slots)
		return allocate_memory(cache);
	if (cache->words_used + words_for(depth) > MOST_WORDS || cache->count == MOST_SLOTS / 2)
		return stack_cache_forget(cache);
	if (cache->count > cache->mask / 2)
		set_slot_count(cache, 2 * (cache->mask + 1));
	return 0;
}

static NO_INLINE struct known_stack *add_stack(struct stack_cache *cache,
					       const struct address_space *space,
					       const struct stack *stack, uint32_t hash)
{
	struct known_stack *known;

	if (make_room(cache, stack->depth) < 0)
		return NULL;
	known = stack_at(cache, cache->words_used);
	*known = (struct known_stack){ .space = *space,
				       .depth = (uint32_t)stack->depth,
				       .hash = hash };
	for (size_t i = 0; i < stack->depth; i++) {
		known->words[i] = stack->frames[i];
		exact_flags(known)[i] = stack_frame_is_exact(stack, i);
		if (frame_cache_get(cache->frames, space, stack->frames[i], exact_flags(known)[i],
				    &known->words[stack->depth + i]) < 0)
			return NULL;
	}
	enter_stack(cache, cache->words_used);
	cache->words_used += words_for(stack->depth);
	cache->count++;
	return known;
}

struct stack_key stack_cache_key(const struct stack_cache *cache, const struct address_space *space,
				 const struct stack *stack)
{
	uint32_t hash = hash_stack(space, stack, cache->frames->seed);

	if (cache->slots)
		__builtin_prefetch(&cache->slots[hash & cache->mask]);
	return (struct stack_key){ space, stack, hash };
}

/* The addresses and the handles after them are fetched at once, and not line by line. */
static void prefetch_words(const struct stack_cache *cache, size_t place, size_t depth)
{
	size_t end = MIN(place + HEAD_WORDS + 2 * depth, MOST_WORDS);

	for (size_t word = place + 8; word < end; word += 8)
		__builtin_prefetch(&cache->words[word]);
}

struct known_stack *stack_cache_get(struct stack_cache *cache, const struct stack_key *key)
{
	for (size_t at = key->hash & cache->mask; cache->slots && cache->slots[at].place;
	     at = (at + 1) & cache->mask) {
		struct known_stack *known = stack_at(cache, cache->slots[at].place - 1);

		if (cache->slots[at].hash != key->hash)
			continue;
		prefetch_words(cache, cache->slots[at].place - 1, key->stack->depth);
		if (is_same(known, key->space, key->stack)) {
			known->uncounted++;
			return known;
		}
	}
	return add_stack(cache, key->space, key->stack, key->hash);
}

int stack_cache_count(struct stack_cache *cache)
{
	for (size_t place = 0; place < cache->words_used;) {
		struct known_stack *known = stack_at(cache, place);

		for (size_t i = 0; known->uncounted && i < known->depth; i++)
			if (!frame_cache_count(cache->frames, &known->space, known->words[i],
					       exact_flags(known)[i], known->uncounted))
				return -1;
		known->uncounted = 0;
		place += words_for(known->depth);
	}
	return 0;
}

int stack_cache_forget(struct stack_cache *cache)
{
	if (stack_cache_count(cache) < 0)
		return -1;
	cache->count = cache->words_used = 0;
	if (cache->slots)
		set_slot_count(cache, cache->mask + 1);
	return 0;
}

void stack_cache_free(struct stack_cache *cache)
{
	free(cache->memory);
}
