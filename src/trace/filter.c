// SPDX-License-Identifier: MIT
#include "trace/filter.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/search.h"

#define LIST_BYTES (MESSAGE_SIZE - 600)

static int by_first(const void *left, const void *right)
{
	const struct id_range *a = left, *b = right;

	return COMPARE(a->first, b->first);
}

void id_list_seal(struct id_list *list)
{
	struct id_range *ranges = list->ranges.items;
	size_t kept = 0;

	array_sort(&list->ranges, by_first);
	for (size_t i = 0; i < list->ranges.count; i++) {
		if (kept && ranges[i].first <= ranges[kept - 1].last)
			ranges[kept - 1].last = MAX(ranges[kept - 1].last, ranges[i].last);
		else
			ranges[kept++] = ranges[i];
	}
	list->ranges.count = kept;
}

static bool ends_before(const void *range, const void *id)
{
	return ((const struct id_range *)range)->last < *(const uint32_t *)id;
}

bool id_list_search(const struct id_list *list, uint32_t id)
{
	size_t next = array_count_before(&list->ranges, ends_before, &id);

	return next < list->ranges.count && list->ranges.items[next].first <= id;
}

bool filter_is_set(const struct filter *filter)
{
	return filter->by_time || filter->cpus.ranges.count || filter->patterns.count ||
	       filter_picks_threads(filter);
}

static bool matches(const char *glob, const struct event_type *type)
{
	char full[2 * FORMAT_NAME_MOST + 2];

	snprintf(full, sizeof(full), "%s:%s", type->system, type->name);
	return fnmatch(glob, full, 0) == 0 || fnmatch(glob, type->name, 0) == 0;
}

/* A pattern that excludes wins over any that keeps. With none that keeps, all else is kept. */
bool filter_keeps_type(const struct filter *filter, const struct event_type *type)
{
	bool is_picked = false, picks = false;

	for (size_t i = 0; i < filter->patterns.count; i++) {
		const char *pattern = filter->patterns.items[i];

		if (pattern[0] == '!' && matches(pattern + 1, type))
			return false;
		picks |= pattern[0] != '!';
		is_picked |= pattern[0] != '!' && matches(pattern, type);
	}
	return is_picked || !picks;
}

static int fail_no_match(struct context *ctx, const char *pattern, const struct event_types *types)
{
	size_t listed = 0;

	set_error(ctx, ERROR_NO_SUCH_EVENT, "--event %.200s matches no recorded event; there are",
		  pattern);
	for (; listed < types->all.count && strlen(ctx->error.message) < LIST_BYTES; listed++)
		error_append(ctx, "%s %s:%s", listed ? "," : "", types->all.items[listed]->system,
			     types->all.items[listed]->name);
	if (listed < types->all.count)
		error_append(ctx, " and %zu more, which `perf evlist` lists",
			     types->all.count - listed);
	if (!listed)
		error_append(ctx, " none");
	return -1;
}

static int check_patterns(struct context *ctx, const struct filter *filter,
			  const struct event_types *types)
{
	for (size_t i = 0; i < filter->patterns.count; i++) {
		const char *pattern = filter->patterns.items[i];
		bool matched = false;

		for (size_t k = 0; !matched && k < types->all.count; k++)
			matched = matches(pattern + (pattern[0] == '!'), types->all.items[k]);
		if (!matched)
			return fail_no_match(ctx, pattern, types);
	}
	return 0;
}

static bool is_named(const struct selection *selection, uint32_t name)
{
	return fnmatch(selection->filter->comm,
		       interned_name(&selection->trace->threads.names, name), 0) == 0;
}

static int select_threads(struct context *ctx, struct selection *selection)
{
	const struct threads *threads = &selection->trace->threads;
	const struct filter *filter = selection->filter;
	bool *keeps = allocate(ctx, threads->all.count, sizeof(bool));

	if (!keeps)
		return -1;
	for (size_t i = 0; filter->comm && i < threads->former_names.count; i++) {
		const struct former_name *former = &threads->former_names.items[i];
		const struct thread *thread = threads_find(threads, former->tid, former->until);

		if (thread && is_named(selection, former->name))
			keeps[thread_index(threads, thread)] = true;
	}
	for (size_t i = 0; i < threads->all.count; i++)
		keeps[i] = (keeps[i] || !filter->comm ||
			    is_named(selection, threads->all.items[i].name)) &&
			   id_list_has(&filter->pids, (uint32_t)threads->all.items[i].process);
	selection->keeps_thread = keeps;
	return 0;
}

int selection_init(struct context *ctx, struct selection *selection, const struct filter *filter,
		   const struct trace *trace)
{
	*selection = (struct selection){ .filter = filter, .trace = trace };
	selection->keeps_type = allocate(ctx, trace->types.all.count, sizeof(bool));
	if (!selection->keeps_type || check_patterns(ctx, filter, &trace->types) < 0)
		return -1;
	for (size_t i = 0; i < trace->types.all.count; i++)
		selection->keeps_type[i] = filter_keeps_type(filter, trace->types.all.items[i]);
	return filter->pids.ranges.count || filter->comm ? select_threads(ctx, selection) : 0;
}

bool selection_keeps_thread(const struct selection *selection, int32_t tid, uint64_t time)
{
	const struct thread *thread;

	if (!id_list_has(&selection->filter->tids, (uint32_t)tid))
		return false;
	if (!selection->keeps_thread)
		return true;
	thread = threads_find(&selection->trace->threads, tid, time);
	return thread && selection->keeps_thread[thread_index(&selection->trace->threads, thread)];
}

static bool concerns_kept_thread(const struct selection *selection, const struct event *event)
{
	const struct format *format = event->type->format;
	uint64_t subject;

	return selection_keeps_thread(selection, event->tid, event->time) ||
	       (format && format->role != ROLE_OTHER &&
		field_number(format->subject_tid, event->payload, selection->trace->big_endian,
			     &subject) &&
		selection_keeps_thread(selection, (int32_t)subject, event->time));
}

enum filter_result selection_test(const struct selection *selection, const struct event *event)
{
	const struct filter *filter = selection->filter;

	if (!selection->keeps_type[event->type->index])
		return FILTERED_BY_EVENT;
	if (!id_list_has(&filter->cpus, event->cpu))
		return FILTERED_BY_CPU;
	if (!filter_keeps_time(filter, event->time))
		return FILTERED_BY_TIME;
	return !filter_picks_threads(filter) || concerns_kept_thread(selection, event)
		       ? FILTER_KEEPS
		       : FILTERED_BY_TID;
}

const struct event_type *selection_find(const struct selection *selection, const char *system,
					const char *name)
{
	const struct event_type *type = event_types_find(&selection->trace->types, system, name);

	return type && type->format && selection->keeps_type[type->index] ? type : NULL;
}

bool selection_adds_switches(const struct selection *selection)
{
	const struct event_type *type = selection->trace->added_switches;

	return type && selection->keeps_type[type->index];
}

bool selection_lacks_cpus(const struct selection *selection)
{
	const struct trace *trace = selection->trace;

	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		if ((trace->cpu_stats[cpu].events || trace->added_switches) &&
		    !id_list_has(&selection->filter->cpus, cpu))
			return true;
	return trace->lacks_cpus;
}

void selection_free(struct selection *selection)
{
	free(selection->keeps_type);
	free(selection->keeps_thread);
}

void filter_free(struct filter *filter)
{
	free(filter->cpus.ranges.items);
	free(filter->tids.ranges.items);
	free(filter->pids.ranges.items);
	for (size_t i = 0; i < filter->patterns.count; i++)
		free(filter->patterns.items[i]);
	free(filter->patterns.items);
}
