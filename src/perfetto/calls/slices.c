// SPDX-License-Identifier: MIT
/*
 * A thread may enter on one CPU and exit on another, and the CPUs come in any order. So the halves
 * are sorted by thread and matched at the end. The calls are then sorted by their starts, as
 * slices that begin at one time must be written from the outside in.
 */
#include "perfetto/calls/slices.h"

#include <stdlib.h>

#include "perfetto/calls/match.h"
#include "perfetto/fields.h"
#include "perfetto/tracks.h"
#include "perfetto/typed.h"

#define SORT_BUDGET MIB(8)
/* That is what a track's uuid has room for. */
#define MOST_TRACKS ((1U << 24) - 1)

/* What an event is to a pair. Zeroed, it is nothing. */
struct role {
	bool is_paired;
	enum side side;
	uint32_t pair;
};

struct slices {
	const struct writer_setup *setup;
	struct packets *packets;
	struct role *roles; /* by type index */
	ARRAY(struct tracked_pair) pairs;
	bool has_typed_syscalls;
	struct sorter halves;
	struct sorter calls;

	/* These are of the track that is being written. */
	uint32_t track_count;
	uint32_t owner;
	const struct thread *thread;
	size_t depth;
	struct call open[MOST_OPEN_CALLS];
	struct buffer name;
	struct buffer annotations;
};

static int add_pair(struct slices *slices, const struct pair *pair)
{
	const struct writer_setup *setup = slices->setup;

	if (!(pair->traits & PAIR_INTERRUPT) && selection_lacks_cpus(setup->selection))
		warn_of_missing_cpus(setup->ctx, setup->selection);
	if ((pair->traits & PAIR_SYSCALL) && selection_lacks_cpus(setup->selection))
		return 0;
	for (enum side side = SIDE_ENTRY; side < SIDE_COUNT; side++)
		slices->roles[pair->types[side]->index] =
			(struct role){ true, side, (uint32_t)slices->pairs.count };
	return array_push(setup->ctx, &slices->pairs, (struct tracked_pair){ .pair = *pair });
}

static int find_pairs(struct slices *slices, const struct typed_plan *plans)
{
	const struct selection *selection = slices->setup->selection;
	const struct event_type *raw = selection_find(selection, "raw_syscalls", "sys_enter");
	const struct event_types *types = &selection->trace->types;

	slices->has_typed_syscalls = raw && plans[raw->index].payload_number;
	for (size_t i = 0; i < types->all.count; i++) {
		struct pair pair;

		if (plans[i].payload_number || !pair_find(selection, types->all.items[i], &pair) ||
		    slices->roles[pair.types[SIDE_ENTRY]->index].is_paired ||
		    ((pair.traits & PAIR_SYSCALL) && slices->has_typed_syscalls))
			continue;
		if (add_pair(slices, &pair) < 0)
			return -1;
	}
	return 0;
}

struct slices *slices_new(struct packets *packets, const struct typed_plan *plans)
{
	const struct writer_setup *setup = packets->setup;
	struct slices *slices = allocate(setup->ctx, 1, sizeof(*slices));

	if (!slices)
		return NULL;
	*slices = (struct slices){
		.setup = setup,
		.packets = packets,
		.roles = allocate(setup->ctx, setup->trace->types.all.count, sizeof(struct role)),
		.halves.budget = SORT_BUDGET,
		.calls.budget = SORT_BUDGET,
	};
	if (slices->roles && find_pairs(slices, plans) == 0)
		return slices;
	slices_free(slices);
	return NULL;
}

static NO_INLINE int add_half(struct slices *slices, const struct role *role,
			      const struct event *event)
{
	struct half half = { role->pair, role->side, event->cpu, event->tid };
	struct sort_key key = { .group = event->tid ? (uint32_t)event->tid : OWNER_CPU | event->cpu,
				.key = event->time };
	uint8_t *room;

	if (event->tid < 0)
		return 0;
	room = sorter_add_room(slices->setup->ctx, &slices->halves, key,
			       sizeof(half) + event->payload.size);
	if (!room)
		return -1;
	memcpy(room, &half, sizeof(half));
	memcpy(room + sizeof(half), event->payload.data, event->payload.size);
	return 0;
}

int slices_see_event(struct slices *slices, const struct event *event)
{
	const struct role *role = &slices->roles[event->type->index];

	return role->is_paired ? add_half(slices, role, event) : 0;
}

static uint64_t current_track(const struct slices *slices)
{
	return track_uuid(slices->setup, TRACK_CALLS, slices->track_count);
}

static int declare_track(struct slices *slices, uint64_t time)
{
	int32_t tid = (int32_t)slices->owner;

	if (++slices->track_count > MOST_TRACKS)
		return fail_limit(slices->setup->ctx, "threads with slices", MOST_TRACKS);
	if (slices->owner & OWNER_CPU)
		return tracks_declare_of_cpu(slices->packets, current_track(slices), time,
					     slices->owner & ~OWNER_CPU);
	/* On one track, a slice that crossed one of the trace processor's would cut it short. */
	return tracks_declare_of_thread(slices->packets, current_track(slices), time,
					slices->thread ? slices->thread->process : tid, tid,
					slices->has_typed_syscalls);
}

static int end_slice(struct slices *slices)
{
	return tracks_end_slice(slices->packets, current_track(slices),
				slices->open[--slices->depth].end);
}

static int end_all_slices(struct slices *slices)
{
	while (slices->depth)
		if (end_slice(slices) < 0)
			return -1;
	return 0;
}

static void put_key(struct buffer *out, const struct pair *pair, uint64_t key)
{
	for (size_t i = 0; pair->key_names && pair->key_names[i]; i++) {
		if (i == key) {
			buffer_put_text(out, pair->key_names[i]);
			return;
		}
	}
	buffer_put_decimal(out, (int64_t)key);
}

static void put_name(struct buffer *out, const struct writer_setup *setup, const struct pair *pair,
		     struct span entry)
{
	bool big_endian = setup->trace->big_endian;
	struct span label;
	uint64_t number;

	buffer_put_text(out, pair->name_prefix);
	buffer_put(out, pair->name.data, pair->name.size);
	if ((pair->traits & PAIR_NUMBERED) &&
	    field_number(pair->keys[SIDE_ENTRY], entry, big_endian, &number))
		put_key(out, pair, number);
	if (pair->label && field_bytes(pair->label, entry, big_endian, &label)) {
		size_t unlabelled = out->size;

		buffer_put_text(out, " ");
		if (pair->label->kind == FIELD_STRING)
			buffer_put(out, label.data, strnlen((const char *)label.data, label.size));
		else if (!field_put_function(out, setup, pair->label, label))
			out->size = unlabelled;
	}
}

static int begin_slice(struct slices *slices, uint64_t time, const struct call *call,
		       struct span payloads)
{
	const struct pair *pair = &slices->pairs.items[call->pair].pair;
	struct span entry = { payloads.data, call->entry_size }, exit = payloads;
	const struct writer_setup *setup = slices->setup;
	struct buffer *annotations = &slices->annotations;

	span_advance(&exit, entry.size);
	slices->name.size = annotations->size = 0;
	put_name(&slices->name, setup, pair, entry);
	fields_put_annotation(annotations, setup, "entry", pair->types[SIDE_ENTRY]->format, entry);
	fields_put_annotation(annotations, setup, "exit", pair->types[SIDE_EXIT]->format, exit);
	if (buffer_check(setup->ctx, &slices->name) < 0 ||
	    buffer_check(setup->ctx, annotations) < 0)
		return -1;
	slices->open[slices->depth++] = *call;
	return tracks_begin_slice(slices->packets, current_track(slices), time,
				  pair->types[SIDE_ENTRY]->system, buffer_span(&slices->name),
				  buffer_span(annotations));
}

static bool is_certain(const struct slices *slices, const struct call *call)
{
	const struct tracked_pair *tracked = &slices->pairs.items[call->pair];

	/*
	 * Where both halves keep going missing, as through perf's filters, any call could be two.
	 * A few always may, as perf turns its events on and off one by one.
	 */
	if (MIN(tracked->missed_entries, tracked->missed_exits) > tracked->matched / 100)
		return false;
	/*
	 * If the function never recursed and these calls share a return address, the open outer
	 * entry only lost its exit, so this call is sound.
	 */
	if (!call->outer || (call->repeats_site && !tracked->has_recursed))
		return true;
	for (size_t at = slices->depth; at--;)
		if (slices->open[at].serial == call->outer)
			return true;
	return false;
}

/* A call that takes no time, and comes just as another ends, is taken to be after that. */
static bool has_ended(const struct call *open, uint64_t time, const struct call *next)
{
	return open->end < time ||
	       (open->end == time && (next->outer != open->serial || next->end > time));
}

static int write_call(void *user, struct sort_key key, struct span item)
{
	struct slices *slices = user;
	const struct thread *thread = owner_thread(slices->setup->trace, key);
	struct call call;

	memcpy(&call, item.data, sizeof(call));
	span_advance(&item, sizeof(call));
	if (!slices->track_count || key.group != slices->owner || thread != slices->thread) {
		slices->owner = key.group;
		slices->thread = thread;
		if (end_all_slices(slices) < 0 || declare_track(slices, key.key) < 0)
			return -1;
	}
	while (slices->depth && has_ended(&slices->open[slices->depth - 1], key.key, &call))
		if (end_slice(slices) < 0)
			return -1;
	/* A CPU's track has the calls of many threads, which need not nest. */
	if (!is_certain(slices, &call) || slices->depth == MOST_OPEN_CALLS ||
	    (slices->depth && slices->open[slices->depth - 1].end < call.end))
		return 0;
	return begin_slice(slices, key.key, &call, item);
}

int slices_write(struct slices *slices)
{
	if (calls_match(slices->setup, slices->pairs.items, &slices->halves, &slices->calls) < 0 ||
	    sorter_drain(slices->setup->ctx, &slices->calls, write_call, slices) < 0)
		return -1;
	return end_all_slices(slices);
}

void slices_free(struct slices *slices)
{
	if (!slices)
		return;
	sorter_free(&slices->calls);
	sorter_free(&slices->halves);
	buffer_free(&slices->name);
	buffer_free(&slices->annotations);
	free(slices->pairs.items);
	free(slices->roles);
	free(slices);
}
