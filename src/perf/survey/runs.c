// SPDX-License-Identifier: MIT
#include "perf/survey/runs.h"

#include <stdlib.h>

#include "perf/survey/stream.h"

/* An event that an interrupt delayed can be written to the part after that of later events. */
#define STRAGGLER_NANOSECONDS 1000000

static int fail_other_boot(const struct perf_file *other, const char *difference)
{
	return fail(other->ctx, ERROR_OTHER_BOOT,
		    "it is not of the same boot as %s: %s" OTHER_BOOT_REMEDY, other->input.name,
		    difference);
}

static bool texts_differ(const char *a, const char *b)
{
	return *a && *b && strcmp(a, b) != 0;
}

int runs_check_machine(const struct perf_file *first, const struct perf_file *file)
{
	const struct attr *a = &first->attrs.all.items[0], *b = &file->attrs.all.items[0];

	if (texts_differ(first->machine.host, file->machine.host))
		return fail_other_boot(first, "the host's name differs");
	if (first->big_endian != file->big_endian ||
	    texts_differ(first->machine.release, file->machine.release) ||
	    texts_differ(first->machine.architecture, file->machine.architecture))
		return fail_other_boot(first, "the kernel differs");
	if (a->has_clock != b->has_clock || a->clock != b->clock)
		return fail(file->ctx, ERROR_OTHER_BOOT,
			    "its times are of another clock than those of %s; record all with the "
			    "same `perf record -k`",
			    first->input.name);
	return 0;
}

int runs_check_kernel(const struct source *source, uint16_t file, const struct kernel_image *before)
{
	const struct kernel_image *now = &source->symbols->image;

	if (!file)
		return 0;
	if (before->build_id.size && !build_ids_equal(&before->build_id, &now->build_id))
		return fail_other_boot(source->files[0], "the kernel's build id differs");
	if (before->anchor[0] && strcmp(before->anchor, now->anchor) == 0 &&
	    before->anchor_address != now->anchor_address)
		return fail_other_boot(source->files[0], "the kernel lay at another address");
	return 0;
}

/* The kernel numbers the events that are opened in one boot, so no two runs have one id. */
static uint64_t run_id(const struct perf_file *file)
{
	return file->attrs.ids.count ? file->attrs.ids.items[0].id : 0;
}

bool runs_continues(const struct source *source, uint16_t file)
{
	return file && run_id(source->files[file]) &&
	       run_id(source->files[file]) == run_id(source->files[file - 1]);
}

struct sort_place {
	uint64_t run_start;
	uint64_t run_id;
	uint64_t start;
	struct perf_file *file;
};

/* The order of the command line must not matter. */
static int by_place(const void *left, const void *right)
{
	const struct sort_place *a = left, *b = right;

	if (a->run_start != b->run_start)
		return COMPARE(a->run_start, b->run_start);
	if (a->run_id != b->run_id)
		return COMPARE(a->run_id, b->run_id);
	return a->start != b->start ? COMPARE(a->start, b->start)
				    : strcmp(a->file->input.name, b->file->input.name);
}

/* Each run's files stand together. Those of one zstd stream take its order. */
static int link_streams(struct source *source, struct sort_place *places)
{
	struct perf_file **files = source->files;

	for (size_t first = 0, end; first < source->file_count; first = end) {
		uint64_t start = UINT64_MAX - source->file_count;
		int linked;

		end = first + 1;
		while (end < source->file_count && places[end].run_id == places[first].run_id)
			end++;
		linked = stream_link_files(files + first, end - first);
		if (linked < 0)
			return -1;
		for (size_t i = first; linked && i < end; i++)
			start = files[i]->start ? MIN(start, files[i]->start) : start;
		for (size_t i = first; linked && i < end; i++) {
			places[i].file = files[i];
			places[i].start = start + (i - first);
		}
	}
	return 0;
}

static int place_files(struct source *source, struct sort_place *places)
{
	size_t count = source->file_count;

	for (size_t i = 0; i < count; i++) {
		struct perf_file *file = source->files[i];

		if (stream_find_start(file) < 0)
			return perf_file_blame(file);
		places[i] = (struct sort_place){ 0, run_id(file),
						 file->start ? file->start : UINT64_MAX, file };
	}
	/* The first sort brings each run's files together, and the second orders the runs. */
	sort_items(places, count, sizeof(*places), by_place);
	for (size_t i = 0; i < count; i++)
		source->files[i] = places[i].file;
	if (link_streams(source, places) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		places[i].run_start =
			i && places[i].run_id && places[i].run_id == places[i - 1].run_id
				? places[i - 1].run_start
				: places[i].start;
	sort_items(places, count, sizeof(*places), by_place);
	for (size_t i = 0; i < count; i++)
		source->files[i] = places[i].file;
	return 0;
}

int runs_sort_files(struct source *source)
{
	struct sort_place *places;
	int status;

	if (source->file_count == 1)
		return 0;
	places = allocate(source->ctx, source->file_count, sizeof(*places));
	status = places ? place_files(source, places) : -1;
	free(places);
	return status;
}

static bool knows_who_runs(const struct coverage *file)
{
	return file->plan->adds_switches || file->has_all_switches;
}

/* The name of an event that both files have, or NULL. */
static const char *common_event(const struct source *source, const struct coverage *files,
				uint16_t a, uint16_t b)
{
	const struct attrs *ours = &source->files[a]->attrs, *theirs = &source->files[b]->attrs;
	const struct coverage *one = &files[a], *other = &files[b];

	for (size_t i = 0; i < ours->all.count; i++)
		for (size_t k = 0; ours->all.items[i].samples && k < theirs->all.count; k++)
			if (theirs->all.items[k].samples &&
			    theirs->all.items[k].event_type == ours->all.items[i].event_type &&
			    ours->all.items[i].event_type)
				return ours->all.items[i].event_type->name;
	return knows_who_runs(one) && knows_who_runs(other) ? "context switches" : NULL;
}

static bool times_overlap(const struct cpu_times *a, const struct cpu_times *b, bool of_one_run)
{
	uint64_t from = MAX(a->first_time, b->first_time), to = MIN(a->last_time, b->last_time);

	return from <= to &&
	       (!of_one_run || to - from > STRAGGLER_NANOSECONDS || a->first_time == b->first_time);
}

static bool files_overlap(const struct coverage *a, const struct coverage *b)
{
	if (a->last_time < b->first_time || b->last_time < a->first_time)
		return false;
	for (size_t i = 0, k = 0; i < a->cpus.count && k < b->cpus.count;) {
		const struct cpu_times *ours = &a->cpus.items[i], *theirs = &b->cpus.items[k];

		if (ours->cpu == theirs->cpu &&
		    times_overlap(ours, theirs, a->plan->run == b->plan->run))
			return true;
		i += ours->cpu <= theirs->cpu;
		k += theirs->cpu <= ours->cpu;
	}
	return false;
}

static int check_file(const struct source *source, const struct coverage *files, uint16_t file)
{
	const struct perf_file *own = source->files[file], *previous = source->files[file - 1];

	for (uint16_t other = 0; other < file; other++) {
		const char *event = files_overlap(&files[other], &files[file])
					    ? common_event(source, files, other, file)
					    : NULL;

		if (event)
			return fail(source->ctx, ERROR_OVERLAP,
				    "it overlaps %s in time and both have %s, so events would show "
				    "twice; name each recording once, and convert those that "
				    "overlap one by one",
				    source->files[other]->input.name, event);
	}
	if (runs_continues(source, file) && own->command.is_known &&
	    !own->command.switches_output && previous->command.is_known &&
	    !previous->command.switches_output)
		return fail_other_boot(previous,
				       "its events have the same ids, though it is another run");
	return 0;
}

/* Notes the CPUs on which another run goes on at `end`, and knows as much of what runs. */
static void find_covered(const struct source *source, const struct coverage *files,
			 const struct coverage *own, uint64_t end, bool *is_covered)
{
	for (uint16_t i = 0; i < source->file_count; i++) {
		const struct coverage *other = &files[i];

		if (other->plan->run == own->plan->run || other->first_time > end ||
		    other->last_time <= end || (knows_who_runs(own) && !knows_who_runs(other)))
			continue;
		for (size_t k = 0; k < other->cpus.count; k++)
			is_covered[other->cpus.items[k].cpu] = true;
	}
}

static int end_run_on(const struct source *source, struct order *order, uint32_t cpu, uint64_t end)
{
	source->trace->has_run_ends = true;
	return order_put_aside(
		source->ctx, order,
		(struct item){ .kind = ITEM_RUN_END, .queue = cpu, .time = end + 1 });
}

static int end_run(const struct source *source, const struct coverage *files, struct order *order,
		   uint16_t file, uint64_t end)
{
	bool is_covered[NO_CPU + 1] = { false };

	if (!end || end >= source->trace->last_time)
		return 0;
	find_covered(source, files, &files[file], end, is_covered);
	for (uint32_t cpu = 0; cpu < source->trace->cpu_count; cpu++)
		if (!is_covered[cpu] && end_run_on(source, order, cpu, end) < 0)
			return -1;
	return is_covered[NO_CPU] ? 0 : end_run_on(source, order, NO_CPU, end);
}

/* A part may be too quiet to have a context-switch record, and still end a thread's stint. */
static void share_switches(const struct source *source, const struct coverage *files)
{
	for (uint16_t i = 0; i < source->file_count; i++) {
		const struct coverage *first = &files[files[i].plan->run];

		first->plan->adds_switches |=
			files[i].plan->adds_switches && !first->has_all_switches;
		first->plan->switches_are_cpu_wide |= files[i].plan->switches_are_cpu_wide;
	}
	for (uint16_t i = 0; i < source->file_count; i++) {
		const struct coverage *own = &files[i];

		own->plan->adds_switches |=
			files[own->plan->run].plan->adds_switches && !own->has_all_switches;
		own->plan->switches_are_cpu_wide =
			files[own->plan->run].plan->switches_are_cpu_wide;
	}
}

int runs_join(const struct source *source, const struct coverage *files, struct order *order)
{
	uint64_t end = 0;

	share_switches(source, files);

	for (uint16_t file = 0; file < source->file_count; file++) {
		const struct coverage *next =
			file + 1 < source->file_count ? &files[file + 1] : NULL;

		if ((file && check_file(source, files, file) < 0) || checkpoint(source->ctx, 0) < 0)
			return perf_file_blame(source->files[file]);
		end = MAX(end, files[file].last_time);
		if (next && next->plan->run == files[file].plan->run && !next->follows_missing_part)
			continue;
		if (end_run(source, files, order, file, end) < 0)
			return -1;
		end = 0;
	}
	return 0;
}
