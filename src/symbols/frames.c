// SPDX-License-Identifier: MIT
#include "symbols/frames.h"

/* These bound the memory. */
#define MOST_FRAMES 60000U
#define MOST_STACKS 130000U
#define MOST_STACK_BYTES (MIB(16) - KIB(512))

#define NO_DSO 0x7fffffffU

struct frame_key {
	uint64_t address;
	struct map_view view;
	uint64_t is_exact;
};

/* Where a frame is counted. */
struct frame_origin {
	uint32_t dso : 31; /* an index of the frame counts, or NO_DSO in the kernel */
	uint32_t is_named : 1;
};

struct cached_frame {
	uint64_t handle;
	struct frame_origin origin;
};

/*
 * A stack's key is its view, its addresses, and whether it enters a system call. Which frames are
 * exact follows from those, since the unwind tables at an address say so.
 */
struct cached_stack {
	uint64_t uncounted; /* the times it was met since its frames were counted */
	uint32_t depth;
	bool is_callchain;
	uint64_t memo[]; /* then the frames' handles, and then their origins */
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
	uint32_t dso = NO_DSO;

	if (space->view.space == KERNEL_VIEW.space &&
	    space->view.map_count == KERNEL_VIEW.map_count) {
		describe_kernel_frame(&symbols->kernel, &frame);
	} else {
		if (describe_user_frame(symbols, space, key->is_exact,
					cache->wants_lines || symbols->shows_lines, &frame) < 0)
			return -1;
		dso = frame.path ? frame.map.dso : dsos_count(symbols->dsos);
	}
	cached->origin = (struct frame_origin){ dso & NO_DSO, frame.function.name != NULL };
	return cache->keep(cache->user, &frame, &cached->handle);
}

/* The result is valid until the next call, or NULL. */
static const struct cached_frame *find_frame(struct frame_cache *cache,
					     const struct address_space *space, uint64_t address,
					     bool is_exact)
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
		return NULL;
	cached = interned_value(&cache->frames, entry);
	return is_new && describe_frame(cache, space, &key, cached) < 0 ? NULL : cached;
}

static void count_frame(const struct frame_cache *cache, struct frame_origin origin, uint64_t times)
{
	struct frame_count *counts = cache->symbols->frame_counts;

	if (origin.dso != NO_DSO && !cache->is_uncounted)
		*(origin.is_named ? &counts[origin.dso].named : &counts[origin.dso].unnamed) +=
			times;
}

int frame_cache_get(struct frame_cache *cache, const struct address_space *space, uint64_t address,
		    bool is_exact, uint64_t *handle)
{
	const struct cached_frame *frame = find_frame(cache, space, address, is_exact);

	if (!frame)
		return -1;
	count_frame(cache, frame->origin, 1);
	*handle = frame->handle;
	return 0;
}

static uint64_t *handles_of(const struct frame_cache *cache, struct cached_stack *cached)
{
	return cached->memo + ROUND_UP(cache->memo_size, 8) / 8;
}

static struct frame_origin *origins_of(const struct frame_cache *cache, struct cached_stack *cached)
{
	return (struct frame_origin *)(handles_of(cache, cached) + cached->depth);
}

/*
 * Where a function keeps no frame pointer, the kernel follows whatever is in that register, and the
 * stack strays out of the maps. One such frame at the end of a longer stack is harmless: it comes
 * from the code that starts a thread.
 */
static void count_stack(const struct frame_cache *cache, struct cached_stack *cached)
{
	struct frame_count *counts = cache->symbols->frame_counts;
	uint32_t no_map = dsos_count(cache->symbols->dsos), callee = NO_DSO;
	bool is_on_track = !cache->is_uncounted && cached->is_callchain;
	uint64_t times = cached->uncounted;

	cached->uncounted = 0;
	for (size_t i = 0; i < cached->depth; i++) {
		struct frame_origin frame = origins_of(cache, cached)[i];

		count_frame(cache, frame, times);
		if (!is_on_track || frame.dso == NO_DSO)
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
}

void frame_cache_count(struct frame_cache *cache)
{
	for (uint32_t entry = NO_HANDLE; (entry = interner_next(&cache->stacks, entry));)
		count_stack(cache, interned_value(&cache->stacks, entry));
}

static void forget_stacks(struct frame_cache *cache)
{
	frame_cache_count(cache);
	interner_clear(&cache->stacks);
}

static NO_INLINE int describe_stack(struct frame_cache *cache, const struct address_space *space,
				    const struct stack *stack, struct cached_stack *cached)
{
	cached->depth = (uint32_t)stack->depth;
	cached->is_callchain = !stack->is_only_address;
	for (size_t i = 0; i < stack->depth; i++) {
		const struct cached_frame *frame =
			find_frame(cache, space, stack->frames[i], stack_frame_is_exact(stack, i));

		if (!frame)
			return -1;
		handles_of(cache, cached)[i] = frame->handle;
		origins_of(cache, cached)[i] = frame->origin;
	}
	return 0;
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
	size_t value_size = sizeof(struct cached_stack) + ROUND_UP(cache->memo_size, 8) +
			    stack->depth * (sizeof(uint64_t) + sizeof(struct frame_origin));
	struct cached_stack *cached;
	uint32_t entry;
	int is_new;

	cache->key.size = 0;
	buffer_put(&cache->key, &space->view, sizeof(space->view));
	buffer_put(&cache->key, stack->frames, stack->depth * sizeof(*stack->frames));
	if (stack->enters_system_call)
		buffer_put_number(&cache->key, 0, 1);
	if (buffer_check(cache->ctx, &cache->key) < 0)
		return -1;
	if (interner_count(&cache->stacks) == MOST_STACKS ||
	    cache->stacks.entries.size > MOST_STACK_BYTES)
		forget_stacks(cache);
	is_new = intern_hashed(cache->ctx, &cache->stacks, buffer_span(&cache->key),
			       stack->hash ? stack->hash : hash_stack(cache, space, stack),
			       value_size, &entry);
	if (is_new < 0)
		return -1;
	cached = interned_value(&cache->stacks, entry);
	cached->uncounted++;
	*known = (struct known_stack){ handles_of(cache, cached), cached->memo };
	return is_new ? describe_stack(cache, space, stack, cached) : 0;
}

void frame_cache_forget(struct frame_cache *cache)
{
	forget_stacks(cache);
	interner_clear(&cache->frames);
}

void frame_cache_free(struct frame_cache *cache)
{
	interner_free(&cache->frames);
	interner_free(&cache->stacks);
	buffer_free(&cache->key);
}
