// SPDX-License-Identifier: MIT
#include "threads/list.h"

#include "base/text.h"

/* A viewer cannot be given an empty name: it would drop all the names that follow. */
#define BLANK_NAME "<blank>"

static struct life *life_of(const struct history *history, const struct sighting *sighting,
			    uint64_t time)
{
	struct life *life = history_find(history, sighting->run, sighting->ids.tid, time);

	while (life->same_as)
		life = &history->lives.items[life->same_as];
	return life;
}

/* In a namespace, only a tracepoint sample of its own tells a thread's kernel id. */
static void learn_kernel_ids(struct history *history)
{
	for (size_t i = 0; i < history->sightings.all.count; i++) {
		const struct sighting *pair = &history->sightings.all.items[i];

		if (pair->tid && history_in_namespace(history, pair->run))
			life_of(history, pair, pair->last_time)->thread.tid = pair->tid;
	}
}

static bool has_added_switches(const struct history *history, const struct life *life)
{
	const struct sighting *seen =
		sightings_of_followed(&history->sightings, life->run, life->perf_tid);

	return seen && history->runs.items[life->run].adds_switches &&
	       (life == life_of(history, seen, seen->first_time) ||
		(life->thread.born >= seen->first_time && life->thread.born <= seen->last_time));
}

/* A switch cannot be shown without an id for its thread. */
static void give_stand_in_ids(struct history *history)
{
	int32_t count = 0;

	for (size_t i = 0; i < history->lives.count; i++) {
		struct life *life = &history->lives.items[i];

		if (!life->thread.tid && has_added_switches(history, life))
			life->thread.tid = FIRST_STAND_IN + count++;
	}
	history->threads->stand_ins = count;
}

/* Two lives of different namespaces have one kernel id. They are one thread if they overlap. */
static void join_if_overlapping(struct history *history, struct life *earlier, struct life *later)
{
	uint64_t begins_at = history->runs.items[later->run].begins_at;
	const struct thread *first = &earlier->thread;
	struct thread *second = &later->thread;

	if (!second->born && first->exited && first->exited < begins_at)
		second->born = begins_at;
	if (second->born ? first->exited < second->born : first->born && earlier->run > later->run)
		return;
	earlier->same_as = (uint32_t)(later - history->lives.items);
	second->born = first->born;
	second->exited = MAX(second->exited, first->exited);
	if (second->name == NO_NAME)
		second->name = first->name;
}

/* Gives each kernel id its latest life, also if no payload mentions it. */
static int find_latest_holders(struct history *history)
{
	for (uint32_t i = 0; i < history->lives.count; i++) {
		struct life *life = &history->lives.items[i], *earlier;
		struct payload_id *id;

		if (!life->thread.tid)
			continue;
		id = sightings_payload_id(history->ctx, &history->sightings, life->thread.tid);
		if (!id)
			return -1;
		earlier = id->holder == NO_INDEX ? life : &history->lives.items[id->holder];
		if (history->runs.items[earlier->run].pid_namespace !=
		    history->runs.items[life->run].pid_namespace)
			join_if_overlapping(history, earlier, life);
		id->holder = i;
	}
	return 0;
}

static struct payload_id *id_of(struct history *history, const struct sighting *sighting,
				const struct life *life)
{
	return sightings_payload_id(history->ctx, &history->sightings,
				    sighting->tid ? sighting->tid : life->thread.tid);
}

/* A trace.dat has one name for each id, which should be that of a thread with events. */
static int prefer_holders_with_events(struct history *history)
{
	for (size_t i = 0; i < history->sightings.all.count; i++) {
		const struct sighting *seen = &history->sightings.all.items[i];
		const struct life *life = life_of(history, seen, seen->last_time);
		struct payload_id *id = id_of(history, seen, life);

		if (!id)
			return -1;
		if (seen->last_time >= id->sighting.last_time) {
			id->sighting.last_time = seen->last_time;
			id->holder = (uint32_t)(life - history->lives.items);
		}
	}
	return 0;
}

static int find_reused_id(struct history *history)
{
	for (size_t i = 0; i < history->sightings.all.count; i++) {
		const struct sighting *seen = &history->sightings.all.items[i];
		const struct life *first = life_of(history, seen, seen->first_time);
		const struct payload_id *id = id_of(history, seen, first);
		const struct thread *last;

		if (!id)
			return -1;
		if (id->sighting.tid <= 0 || id->holder == NO_INDEX)
			continue;
		last = &history->lives.items[id->holder].thread;
		if (last->born > seen->first_time && last->name != first->thread.name &&
		    !history->threads->reused_id)
			history->threads->reused_id = id->sighting.tid;
	}
	return 0;
}

static int32_t tid_of(const struct history *history, uint32_t life)
{
	return life == NO_INDEX ? 0 : history->lives.items[life].thread.tid;
}

static struct thread list_life(const struct history *history, struct life *life, int32_t tid)
{
	struct thread thread = life->thread;

	life->is_listed = true;
	thread.tid = tid;
	thread.process = tid_of(history, life->leader) ? tid_of(history, life->leader) : tid;
	thread.parent = tid_of(history, life->parent);
	return thread;
}

/* perf's name may extend the kernel's, as for a kworker or an Android app. That is no rename. */
static bool was_renamed_unseen(const struct history *history, const struct life *life,
			       const struct payload_id *id, struct span name)
{
	const char *known = thread_name(history->threads, &life->thread);

	return name.size && id->name_time > MAX(life->thread.born, life->named_at) &&
	       !memmem(known, strlen(known), name.data, name.size);
}

static int list_holder(struct history *history, const struct payload_id *id,
		       bool records_are_missing)
{
	struct life *life = id->holder == NO_INDEX ? NULL : &history->lives.items[id->holder];
	int32_t tid = id->sighting.tid;
	struct thread thread = life ? list_life(history, life, tid)
				    : (struct thread){ .tid = tid, .process = tid };
	struct span name = { (const uint8_t *)id->name, strnlen(id->name, COMM_SIZE) };

	thread.is_last_holder = true;
	text_skip_blanks(&name);
	if (life && records_are_missing && was_renamed_unseen(history, life, id, name))
		thread.name = NO_NAME;
	if (!name.size && life && life->has_name)
		name = span_of(BLANK_NAME);
	if (thread.name == NO_NAME &&
	    intern_name(history->ctx, &history->threads->names, name, &thread.name) < 0)
		return -1;
	return array_push(history->ctx, &history->threads->all, thread);
}

int threads_list(struct history *history, bool records_are_missing)
{
	struct sightings *sightings = &history->sightings;
	struct threads *threads = history->threads;

	learn_kernel_ids(history);
	give_stand_in_ids(history);
	if (find_latest_holders(history) < 0 || prefer_holders_with_events(history) < 0 ||
	    find_reused_id(history) < 0)
		return -1;
	for (size_t i = 0; i < sightings->payload_ids.count; i++)
		if (sightings->payload_ids.items[i].sighting.tid > 0 &&
		    list_holder(history, &sightings->payload_ids.items[i], records_are_missing) < 0)
			return -1;
	sightings_trim(sightings);
	/* What is left shared its id with a thread that is listed. */
	for (size_t i = 0; i < history->lives.count; i++) {
		struct life *life = &history->lives.items[i];

		if (!life->is_listed && !life->same_as && life->thread.tid > 0 &&
		    array_push(history->ctx, &threads->all,
			       list_life(history, life, life->thread.tid)) < 0)
			return -1;
	}
	for (size_t i = 0; i < threads->former_names.count; i++)
		threads->former_names.items[i].tid =
			tid_of(history, (uint32_t)threads->former_names.items[i].tid);
	threads_seal(threads);
	return 0;
}
