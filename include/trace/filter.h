// SPDX-License-Identifier: MIT
/* Which events the user asked for. */
#ifndef TRACE_FILTER_H
#define TRACE_FILTER_H

#include "trace/event.h"
#include "trace/formats.h"

struct id_range {
	uint32_t first;
	uint32_t last;
};

/* Sorted and apart. An empty list stands for all ids. */
struct id_list {
	ARRAY(struct id_range) ranges;
};

/* A zeroed filter keeps everything. */
struct filter {
	bool by_time;
	uint64_t start; /* both inclusive, in the recording's own time */
	uint64_t stop;
	struct id_list cpus;
	struct id_list tids;
	ARRAY(const char *) patterns;
};

enum ruling {
	KEPT,
	LEFT_BY_EVENT,
	LEFT_BY_CPU,
	LEFT_BY_TIME,
	LEFT_BY_TID,
	RULING_COUNT
};

/* Sorts and joins the ranges that were pushed. */
void id_list_seal(struct id_list *list);
bool id_list_has(const struct id_list *list, uint32_t id);

bool filter_is_set(const struct filter *filter);
/* Sets each format's `selected`. Fails on a pattern that matches none. */
MUST_CHECK int filter_select_formats(struct context *ctx, const struct filter *filter,
				     struct formats *formats);
enum ruling filter_judge(const struct filter *filter, const struct event *event, bool big_endian);
void filter_free(struct filter *filter);

#endif
