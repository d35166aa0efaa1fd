// SPDX-License-Identifier: MIT
#include "trace/filter.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "trace/format_text.h"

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

static int against_range(const void *key, const void *item)
{
	const struct id_range *range = item;
	uint32_t id = *(const uint32_t *)key;

	return (id > range->last) - (id < range->first);
}

bool id_list_has(const struct id_list *list, uint32_t id)
{
	return !list->ranges.count || bsearch(&id, list->ranges.items, list->ranges.count,
					      sizeof(struct id_range), against_range);
}

bool filter_is_set(const struct filter *filter)
{
	return filter->by_time || filter->cpus.ranges.count || filter->tids.ranges.count ||
	       filter->patterns.count;
}

static bool matches(const char *glob, const struct format *format)
{
	char full[2 * FORMAT_NAME_MOST + 2];

	snprintf(full, sizeof(full), "%s:%s", format->system, format->name);
	return fnmatch(glob, full, 0) == 0 || fnmatch(glob, format->name, 0) == 0;
}

static int fail_no_match(struct context *ctx, const char *pattern, const struct formats *formats)
{
	size_t listed = 0;

	set_error(ctx, ERROR_NO_SUCH_EVENT, "--event %.200s matches no recorded event; there are",
		  pattern);
	for (; listed < formats->all.count && strlen(ctx->error.message) < LIST_BYTES; listed++)
		error_append(ctx, "%s %s:%s", listed ? "," : "", formats->all.items[listed]->system,
			     formats->all.items[listed]->name);
	if (listed < formats->all.count)
		error_append(ctx, " and %zu more, which `perf evlist` lists",
			     formats->all.count - listed);
	if (!listed)
		error_append(ctx, " none");
	return -1;
}

static int apply_patterns(struct context *ctx, const struct filter *filter, struct formats *formats,
			  bool excluding)
{
	for (size_t i = 0; i < filter->patterns.count; i++) {
		const char *pattern = filter->patterns.items[i];
		bool matched = false;

		if ((pattern[0] == '!') != excluding)
			continue;
		for (size_t k = 0; k < formats->all.count; k++) {
			if (matches(pattern + excluding, formats->all.items[k])) {
				formats->all.items[k]->selected = !excluding;
				matched = true;
			}
		}
		if (!matched)
			return fail_no_match(ctx, pattern, formats);
	}
	return 0;
}

int filter_select_formats(struct context *ctx, const struct filter *filter, struct formats *formats)
{
	bool all = true;

	for (size_t i = 0; i < filter->patterns.count; i++)
		all &= filter->patterns.items[i][0] == '!';
	for (size_t i = 0; i < formats->all.count; i++)
		formats->all.items[i]->selected = all;
	if (apply_patterns(ctx, filter, formats, false) < 0)
		return -1;
	return apply_patterns(ctx, filter, formats, true);
}

static bool concerns_thread(const struct id_list *tids, const struct event *event, bool big_endian)
{
	uint64_t subject;

	return id_list_has(tids, (uint32_t)event->tid) ||
	       (event->format->role != ROLE_OTHER &&
		field_number(event->format->subject_tid, event->payload, big_endian, &subject) &&
		id_list_has(tids, (uint32_t)subject));
}

enum ruling filter_judge(const struct filter *filter, const struct event *event, bool big_endian)
{
	if (!event->format->selected)
		return LEFT_BY_EVENT;
	if (!id_list_has(&filter->cpus, event->cpu))
		return LEFT_BY_CPU;
	if (filter->by_time && (event->time < filter->start || event->time > filter->stop))
		return LEFT_BY_TIME;
	return concerns_thread(&filter->tids, event, big_endian) ? KEPT : LEFT_BY_TID;
}

void filter_free(struct filter *filter)
{
	free(filter->cpus.ranges.items);
	free(filter->tids.ranges.items);
	free(filter->patterns.items);
}
