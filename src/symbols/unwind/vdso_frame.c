// SPDX-License-Identifier: MIT
#include "symbols/unwind/vdso_frame.h"

#include "base/text.h"

#define RBP_COLUMN 6
#define RSP_COLUMN 7
/* No function of the vdso has a larger frame, or is called through more of its own. */
#define LARGEST_FRAME 512
#define MOST_FRAMES 4

enum place {
	PLACE_NOT_CODE,
	PLACE_VDSO,
	PLACE_WRAPPER,
	PLACE_OTHER_CODE
};

static bool is_wrapper(const char *name)
{
	static const char *const wrappers[] = { "clock_gettime", "clock_getres", "gettimeofday",
						"sched_getcpu",  "getcpu",       "getrandom" };

	name += strspn(name, "_");
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++)
		if (strcmp(name, wrappers[i]) == 0)
			return true;
	return false;
}

/* Says where a return address leads, or returns -1. */
static int place_of(const struct rule_cache *cache, const struct user_state *state,
		    uint64_t address)
{
	struct function function;
	struct map map;
	int found = maps_find(cache->maps, state->view, address - 1, &map);

	if (found <= 0)
		return found;
	if (strcmp(dso_path(cache->dsos, map.dso), "[vdso]") == 0)
		return PLACE_VDSO;
	if (dso_find_function(cache->dsos,
			      &(struct dso_address){ map.dso, state->process, address - 1,
						     map.start, map.end, map.file_offset },
			      &function) < 0)
		return -1;
	return function.name && is_wrapper(function.name) ? PLACE_WRAPPER : PLACE_OTHER_CODE;
}

int vdso_frame_step(const struct rule_cache *cache, const struct user_state *state,
		    const struct stack_dump *stack, struct registers *registers, uint64_t *pc)
{
	uint64_t sp = stack->start, fp, saved_fp = 0, address = 0;
	int place = PLACE_VDSO;

	if (!register_get(registers, RBP_COLUMN, &fp))
		return 0;
	for (int frames = 0; place == PLACE_VDSO && frames < MOST_FRAMES; frames++) {
		if (fp - sp < LARGEST_FRAME && stack_read(stack, fp, 8, &saved_fp) &&
		    stack_read(stack, fp + 8, 8, &address))
			place = place_of(cache, state, address);
		else
			place = PLACE_NOT_CODE;
		if (place > PLACE_NOT_CODE) {
			sp = fp + 16;
			fp = saved_fp;
		} else if (place == PLACE_NOT_CODE && !frames &&
			   stack_read(stack, sp, 8, &address)) {
			/* With no frame, the function has not made its own yet, or has left it. */
			sp += address == fp ? 8 : 0;
			place = stack_read(stack, sp, 8, &address) ? place_of(cache, state, address)
								   : PLACE_NOT_CODE;
			sp += 8;
		}
	}
	if (place != PLACE_WRAPPER)
		return MIN(place, 0);
	/* The vdso may have used any other register. */
	registers->known = 0;
	register_set(registers, RBP_COLUMN, fp);
	register_set(registers, RSP_COLUMN, sp);
	*pc = address;
	return 1;
}
