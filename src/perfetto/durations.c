// SPDX-License-Identifier: MIT
/*
 * A thread may enter on one CPU and exit on another, and the CPUs come in any order. So the halves
 * are sorted by thread and matched at the end. The calls are then sorted by their starts, as
 * slices that begin at one time must be written from the outside in.
 */
#include "perfetto/durations.h"

#include <stdlib.h>

#include "perfetto/slices.h"

#define SORT_BUDGET MIB(8)

/* What an event is to a pair. Zeroed, it is nothing. */
struct role {
	bool is_paired;
	enum side side;
	uint32_t pair;
};

struct durations {
	const struct writer_setup *setup;
	struct packets *packets;
	struct role *roles; /* by type index */
	ARRAY(struct tracked_pair) pairs;
	bool has_typed_syscalls;
	bool has_halves;
	struct breaks breaks;
	struct sorter halves;
	struct sorter calls;
};

static int add_pair(struct durations *durations, const struct pair *pair)
{
	const struct writer_setup *setup = durations->setup;

	if (!(pair->traits & PAIR_INTERRUPT) && selection_lacks_cpus(setup->selection))
		add_warning(setup->ctx, WARNING_CPUS_MISSING,
			    "some CPUs are missing, and a thread may go on there unseen, so its "
			    "calls are listed but not drawn; use `perf record -a` and no --cpu");
	if ((pair->traits & PAIR_SYSCALL) && selection_lacks_cpus(setup->selection))
		return 0;
	for (enum side side = SIDE_ENTRY; side < SIDE_COUNT; side++)
		durations->roles[pair->types[side]->index] =
			(struct role){ true, side, (uint32_t)durations->pairs.count };
	return array_push(setup->ctx, &durations->pairs, (struct tracked_pair){ .pair = *pair });
}

static int find_pairs(struct durations *durations, const struct typed_plan *plans)
{
	const struct selection *selection = durations->setup->selection;
	const struct event_type *raw = selection_find(selection, "raw_syscalls", "sys_enter");
	const struct event_types *types = &selection->trace->types;

	durations->has_typed_syscalls = raw && plans[raw->index].payload_number;
	for (size_t i = 0; i < types->all.count; i++) {
		struct pair pair;

		if (plans[i].payload_number || !pair_find(selection, types->all.items[i], &pair) ||
		    durations->roles[pair.types[SIDE_ENTRY]->index].is_paired ||
		    ((pair.traits & PAIR_SYSCALL) && durations->has_typed_syscalls))
			continue;
		if (add_pair(durations, &pair) < 0)
			return -1;
	}
	return 0;
}

struct durations *durations_new(const struct writer_setup *setup, struct packets *packets,
				const struct typed_plan *plans)
{
	struct durations *durations = allocate(setup->ctx, 1, sizeof(*durations));

	if (!durations)
		return NULL;
	*durations = (struct durations){
		.setup = setup,
		.packets = packets,
		.roles = allocate(setup->ctx, setup->trace->types.all.count, sizeof(struct role)),
		.halves.budget = SORT_BUDGET,
		.calls.budget = SORT_BUDGET,
	};
	if (durations->roles && breaks_init(setup->ctx, &durations->breaks, setup->trace) == 0 &&
	    find_pairs(durations, plans) == 0)
		return durations;
	durations_free(durations);
	return NULL;
}

static NO_INLINE int add_half(struct durations *durations, const struct role *role,
			      const struct event *event)
{
	struct half half = { role->pair, role->side, event->cpu, event->tid };
	struct sort_key key = { .group = event->tid ? (uint32_t)event->tid : OWNER_CPU | event->cpu,
				.key = event->time };
	uint8_t *room;

	if (event->tid < 0)
		return 0;
	room = sorter_add_room(durations->setup->ctx, &durations->halves, key,
			       sizeof(half) + event->payload.size);
	if (!room)
		return -1;
	memcpy(room, &half, sizeof(half));
	memcpy(room + sizeof(half), event->payload.data, event->payload.size);
	durations->has_halves = true;
	return 0;
}

int durations_see_event(struct durations *durations, const struct event *event)
{
	const struct role *role = &durations->roles[event->type->index];

	breaks_see_event(&durations->breaks, event->cpu, event->time);
	return role->is_paired ? add_half(durations, role, event) : 0;
}

int durations_see_break(struct durations *durations, uint32_t cpu, uint64_t time)
{
	if (!durations->pairs.count)
		return 0;
	return breaks_add(durations->setup->ctx, &durations->breaks, cpu, time);
}

int durations_finish(struct durations *durations)
{
	struct context *ctx = durations->setup->ctx;

	if (!durations->has_halves)
		return 0;
	if (breaks_seal(ctx, &durations->breaks) < 0 ||
	    sorter_finish(ctx, &durations->halves) < 0 ||
	    calls_match(durations->setup, durations->pairs.items, &durations->breaks,
			&durations->halves, &durations->calls) < 0)
		return -1;
	sorter_free(&durations->halves);
	if (sorter_finish(ctx, &durations->calls) < 0)
		return -1;
	/* On one track, a slice that crossed one of the trace processor's would cut it short. */
	return slices_write(durations->packets, durations->pairs.items, &durations->calls,
			    durations->has_typed_syscalls);
}

void durations_free(struct durations *durations)
{
	if (!durations)
		return;
	sorter_free(&durations->calls);
	sorter_free(&durations->halves);
	breaks_free(&durations->breaks);
	free(durations->pairs.items);
	free(durations->roles);
	free(durations);
}
