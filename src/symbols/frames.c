// SPDX-License-Identifier: MIT
#include "symbols/frames.h"

/* These bound the memory. */
#define MOST_FRAMES 60000U
#define MOST_STACKS 130000U
#define MOST_STACK_BYTES (MIB(16) - KIB(512))

struct frame_key {
	uint64_t address;
	struct map_view view;
	uint64_t is_exact;
};

struct cached_frame {
	uint64_t handle;
	uint32_t dso; /* an index of the frame counts, or NO_INDEX in the kernel */
	bool is_named;
};

/*
 * A stack's key is its view, its addresses, and whether it enters a system call. Which frames are
 * exact follows from those, since the unwind tables at an address say so.
 */
struct cached_stack {
	uint64_t uncounted; /* the times it was met since its frames were counted */
	uint32_t process;
	uint16_t depth;
	bool is_callchain;
	uint64_t memo[]; /* then the handles, and a byte for each frame that tells if it is exact */
};

/* Kernel addresses are looked up as they are, which is what perf and the viewers do. */
static void describe_kernel_frame(const struct ksyms *kernel, struct frame *frame)
{
	const struct ksym *symbol = ksyms_find(kernel, frame->address);

	frame->in_kernel = true;
	if (!symbol)
		return;
	frame->function.name = ksyms_text(kernel, symbol->name);
	frame->function.offset = frame->address - symbol->address;
	if (symbol->module != NO_INDEX)
		frame->path = ksyms_text(kernel, symbol->module);
}

static int describe_user_frame(struct symbols *symbols, const struct address_space *space,
			       bool is_exact, bool wants_lines, struct frame *frame)
{
	const struct map *map = &frame->map;
	int status = maps_find(symbols->maps, space->view, frame->address, &frame->map);
	struct dso_address where = address_in_map(map, space->process, frame->address);

	if (status <= 0)
		return status;
	frame->path = dso_path(symbols->dsos, map->dso);
	frame->file_offset = frame->address - map->start + map->file_offset;
	/* The call lies just before a return address, also where Thumb code sets bit 0 of that. */
	if (!is_exact && where.address > map->start)
		where.address--;
	if (dso_find_function(symbols->dsos, &where, &frame->function) < 0)
		return -1;
	status = wants_lines ? dso_find_lines(symbols->dsos, &where, frame->lines) : 0;
	if (status == 0 && !frame->function.name) {
		if (jit_find(symbols->jit, space->view, &where, &frame->function, frame->lines) < 0)
			return -1;
		status = wants_lines && frame->lines[0].file;
	}
	frame->function.offset += frame->address - where.address;
	frame->line_count = (size_t)MAX(status, 0);
	return MIN(status, 0);
}

static NO_INLINE int describe_frame(struct frame_cache *cache, const struct address_space *space,
				    const struct frame_key *key, struct cached_frame *cached)
{
	struct symbols *symbols = cache->symbols;
	struct frame frame = { .address = key->address };

	cached->dso = NO_INDEX;
	if (space->view.space == KERNEL_VIEW.space &&
	    space->view.map_count == KERNEL_VIEW.map_count) {
		describe_kernel_frame(&symbols->kernel, &frame);
	} else {
		if (describe_user_frame(symbols, space, key->is_exact,
					cache->wants_lines || symbols->shows_lines, &frame) < 0)
			return -1;
		cached->dso = frame.path ? frame.map.dso : dsos_count(symbols->dsos);
	}
	cached->is_named = frame.function.name != NULL;
	return cache->keep(cache->user, &frame, &cached->handle);
}

static int count_frame(struct frame_cache *cache, const struct address_space *space,
		       uint64_t address, bool is_exact, uint64_t times, struct cached_frame *found)
{
	struct frame_key key = { address, space->view, is_exact };
	struct cached_frame *cached;
	uint32_t entry;
	int is_new;

	if (interner_count(&cache->frames) == MOST_FRAMES)
		interner_clear(&cache->frames);
	is_new = intern(cache->ctx, &cache->frames,
			(struct span){ (const uint8_t *)&key, sizeof(key) }, sizeof(*cached),
			&entry);
	if (is_new < 0)
		return -1;
	cached = interned_value(&cache->frames, entry);
	if (is_new && describe_frame(cache, space, &key, cached) < 0)
		return -1;
	if (cached->dso != NO_INDEX && !cache->is_uncounted) {
		struct frame_count *count = &cache->symbols->frame_counts[cached->dso];

		*(cached->is_named ? &count->named : &count->unnamed) += times;
	}
	*found = *cached;
	return 0;
}

int frame_cache_get(struct frame_cache *cache, const struct address_space *space, uint64_t address,
		    bool is_exact, uint64_t *handle)
{
	struct cached_frame found;

	if (count_frame(cache, space, address, is_exact, 1, &found) < 0)
		return -1;
	*handle = found.handle;
	return 0;
}

static uint64_t *handles_of(const struct frame_cache *cache, struct cached_stack *cached)
{
	return cached->memo + ROUND_UP(cache->memo_size, 8) / 8;
}

static bool *exact_flags(const struct frame_cache *cache, struct cached_stack *cached)
{
	return (bool *)(handles_of(cache, cached) + cached->depth);
}

/*
 * Finds the handles of a stack's frames, and counts them so many times.
 *
 * Where a function keeps no frame pointer, the kernel follows whatever is in that register, and the
 * stack strays out of the maps. One such frame at the end of a longer stack is harmless: it comes
 * from the code that starts a thread.
 */
static int count_stack(struct frame_cache *cache, const struct address_space *space,
		       const uint64_t *addresses, struct cached_stack *cached, uint64_t times)
{
	struct frame_count *counts = cache->symbols->frame_counts;
	uint32_t no_map = dsos_count(cache->symbols->dsos), callee = NO_INDEX;
	bool is_on_track = !cache->is_uncounted && cached->is_callchain;
	struct cached_frame frame;

	for (size_t i = 0; i < cached->depth; i++) {
		if (count_frame(cache, space, addresses[i], exact_flags(cache, cached)[i], times,
				&frame) < 0)
			return -1;
		handles_of(cache, cached)[i] = frame.handle;
		if (!is_on_track || frame.dso == NO_INDEX)
			continue;
		if (i == 0) {
			counts[frame.dso].stacks += times;
			counts[frame.dso].alone += cached->depth == 1 ? times : 0;
		} else if (frame.dso == no_map && i == 1) {
			counts[callee].strays += times;
		} else if (frame.dso == no_map && i + 1 < cached->depth) {
			counts[callee].late_strays += times;
		}
		is_on_track = frame.dso != no_map;
		callee = frame.dso;
	}
	return 0;
}

int frame_cache_count(struct frame_cache *cache)
{
	for (uint32_t entry = NO_HANDLE; (entry = interner_next(&cache->stacks, entry));) {
		struct cached_stack *cached = interned_value(&cache->stacks, entry);
		const uint64_t *key = (const void *)interned_key(&cache->stacks, entry).data;
		struct address_space space = { .process = cached->process };

		memcpy(&space.view, key, sizeof(space.view));
		if (cached->uncounted &&
		    count_stack(cache, &space, key + 1, cached, cached->uncounted) < 0)
			return -1;
		cached->uncounted = 0;
	}
	return 0;
}

static int forget_stacks(struct frame_cache *cache)
{
	if (frame_cache_count(cache) < 0)
		return -1;
	interner_clear(&cache->stacks);
	return 0;
}

static NO_INLINE int describe_stack(struct frame_cache *cache, const struct address_space *space,
				    const struct stack *stack, struct cached_stack *cached)
{
	cached->process = space->process;
	cached->depth = (uint16_t)stack->depth;
	cached->is_callchain = !stack->is_only_address;
	for (size_t i = 0; i < stack->depth; i++)
		exact_flags(cache, cached)[i] = stack_frame_is_exact(stack, i);
	return count_stack(cache, space, stack->frames, cached, 1);
}

static uint64_t hash_stack(const struct frame_cache *cache, const struct address_space *space,
			   const struct stack *stack)
{
	struct span frames = { (const uint8_t *)stack->frames, stack->depth * sizeof(uint64_t) };

	return hash_bytes(frames, (uint64_t)space->view.space << 32 | space->view.map_count,
			  cache->symbols->stack_seed);
}

void frame_cache_expect(struct frame_cache *cache, const struct address_space *space,
			struct stack *stack)
{
	stack->hash = hash_stack(cache, space, stack);
	interner_expect(&cache->stacks, stack->hash, (1 + stack->depth) * sizeof(uint64_t),
			sizeof(struct cached_stack) + cache->memo_size);
}

int frame_cache_get_stack(struct frame_cache *cache, const struct address_space *space,
			  const struct stack *stack, struct known_stack *known)
{
	size_t size = stack->depth * sizeof(*stack->frames);
	struct cached_stack *cached;
	uint32_t entry;
	int is_new;

	cache->key.size = 0;
	buffer_put(&cache->key, &space->view, sizeof(space->view));
	buffer_put(&cache->key, stack->frames, size);
	if (stack->enters_system_call)
		buffer_put_number(&cache->key, 0, 1);
	if (buffer_check(cache->ctx, &cache->key) < 0 ||
	    ((interner_count(&cache->stacks) == MOST_STACKS ||
	      cache->stacks.entries.size > MOST_STACK_BYTES) &&
	     forget_stacks(cache) < 0))
		return -1;
	is_new = intern_hashed(
		cache->ctx, &cache->stacks, buffer_span(&cache->key),
		stack->hash ? stack->hash : hash_stack(cache, space, stack),
		sizeof(*cached) + ROUND_UP(cache->memo_size, 8) + size + stack->depth, &entry);
	if (is_new < 0)
		return -1;
	cached = interned_value(&cache->stacks, entry);
	cached->uncounted += !is_new;
	*known = (struct known_stack){ handles_of(cache, cached), cached->memo };
	return is_new ? describe_stack(cache, space, stack, cached) : 0;
}

int frame_cache_forget(struct frame_cache *cache)
{
	if (forget_stacks(cache) < 0)
		return -1;
	interner_clear(&cache->frames);
	return 0;
}

void frame_cache_free(struct frame_cache *cache)
{
	interner_free(&cache->frames);
	interner_free(&cache->stacks);
	buffer_free(&cache->key);
}
