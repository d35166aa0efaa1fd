// SPDX-License-Identifier: MIT
#include "symbols/frames.h"

#include <stdlib.h>

#define FEWEST_SLOTS ((size_t)1 << 10)
#define MOST_SLOTS ((size_t)1 << 18)

int frame_cache_init(struct context *ctx, struct frame_cache *cache, struct symbols *symbols,
		     keep_frame_fn keep, void *user)
{
	*cache = (struct frame_cache){
		.mask = FEWEST_SLOTS - 1, .ctx = ctx, .symbols = symbols, .keep = keep, .user = user
	};
	cache->slots = allocate(ctx, FEWEST_SLOTS, sizeof(*cache->slots));
	/* It differs from run to run, so that no recording can be made to collide. */
	cache->seed = 0x9e3779b97f4a7c15 ^ ((uintptr_t)cache->slots >> 4 << 1);
	return cache->slots ? 0 : -1;
}

void frame_cache_forget(struct frame_cache *cache)
{
	memset(cache->slots, 0, (cache->mask + 1) * sizeof(*cache->slots));
	cache->count = 0;
}

static int make_room(struct frame_cache *cache)
{
	struct frame_slot *old = cache->slots, *larger;
	size_t old_count = cache->mask + 1;

	/* A small table stays sparse, since a collision is a missed branch. */
	if (cache->count < old_count / (old_count < MOST_SLOTS / 4 ? 4 : 2))
		return 0;
	if (old_count == MOST_SLOTS) {
		frame_cache_forget(cache);
		return 0;
	}
	larger = allocate(cache->ctx, 2 * old_count, sizeof(*larger));
	if (!larger)
		return -1;
	cache->slots = larger;
	cache->mask = 2 * old_count - 1;
	for (const struct frame_slot *slot = old; slot < old + old_count; slot++)
		if (slot->use != SLOT_FREE)
			*frame_cache_slot(cache, slot->view, slot->address, slot->use) = *slot;
	free(old);
	return 0;
}

/* Kernel addresses are looked up as they are, which is what perf and the viewers do. */
static void describe_kernel_frame(const struct ksyms *kernel, struct frame *frame)
{
	const struct ksym *symbol = ksyms_find(kernel, frame->address);

	frame->in_kernel = true;
	if (!symbol)
		return;
	frame->function = (struct function){ ksyms_text(kernel, symbol->name),
					     frame->address - symbol->address };
	if (symbol->module != NO_INDEX)
		frame->path = ksyms_text(kernel, symbol->module);
}

static int describe_user_frame(struct symbols *symbols, const struct address_space *space,
			       bool is_exact, struct frame *frame)
{
	const struct map *map = &frame->map;
	int status = maps_find(symbols->maps, space->view, frame->address, &frame->map);
	struct dso_address where = { map->dso,   space->process, frame->address,
				     map->start, map->end,       map->file_offset };

	if (status <= 0)
		return status;
	frame->path = dso_path(symbols->dsos, map->dso);
	frame->file_offset = frame->address - map->start + map->file_offset;
	/* The call is the instruction before a return address. Thumb code sets that address's bit
	 * 0. */
	if (!is_exact && where.address > map->start)
		where.address--;
	if (dso_find_function(symbols->dsos, &where, &frame->function) < 0)
		return -1;
	frame->function.offset += frame->address - where.address;
	status = dso_find_lines(symbols->dsos, &where, frame->lines);
	frame->line_count = (size_t)MAX(status, 0);
	return MIN(status, 0);
}

struct frame_slot *frame_cache_add(struct frame_cache *cache, const struct address_space *space,
				   uint64_t address, uint8_t use)
{
	struct frame_slot added = { .address = address,
				    .view = space->view,
				    .dso = NO_INDEX,
				    .use = use },
			  *slot;
	struct symbols *symbols = cache->symbols;
	struct frame frame = { .address = address };

	if (space->view.space == KERNEL_VIEW.space &&
	    space->view.map_count == KERNEL_VIEW.map_count) {
		describe_kernel_frame(&symbols->kernel, &frame);
	} else {
		if (describe_user_frame(symbols, space, use == SLOT_EXACT_ADDRESS, &frame) < 0)
			return NULL;
		added.dso = frame.path ? frame.map.dso : dsos_count(symbols->dsos);
	}
	added.is_named = frame.function.name != NULL;
	if (make_room(cache) < 0 || cache->keep(cache->user, &frame, &added.kept) < 0)
		return NULL;
	slot = frame_cache_slot(cache, space->view, address, use);
	*slot = added;
	cache->count++;
	return slot;
}

void frame_cache_free(struct frame_cache *cache)
{
	free(cache->slots);
}
