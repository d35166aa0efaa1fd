// SPDX-License-Identifier: MIT
/* Which events the user asked for. */
#ifndef TRACE_FILTER_H
#define TRACE_FILTER_H

#include "trace/trace.h"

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
	struct id_list pids;
	const char *comm; /* a glob, or NULL */
	ARRAY(char *) patterns;
};

enum filter_result {
	FILTER_KEEPS,
	FILTERED_BY_EVENT,
	FILTERED_BY_CPU,
	FILTERED_BY_TIME,
	FILTERED_BY_TID,
	FILTER_RESULT_COUNT
};

/* Sorts and joins the ranges that were pushed. */
void id_list_seal(struct id_list *list);
bool id_list_search(const struct id_list *list, uint32_t id);

static inline bool id_list_has(const struct id_list *list, uint32_t id)
{
	return !list->ranges.count || id_list_search(list, id);
}

static inline bool filter_keeps_time(const struct filter *filter, uint64_t time)
{
	return !filter->by_time || (time >= filter->start && time <= filter->stop);
}

static inline bool filter_keeps_instant(const struct filter *filter, uint32_t cpu, uint64_t time)
{
	return id_list_has(&filter->cpus, cpu) && filter_keeps_time(filter, time);
}

static inline bool filter_picks_threads(const struct filter *filter)
{
	return filter->tids.ranges.count || filter->pids.ranges.count || filter->comm;
}

bool filter_keeps_type(const struct filter *filter, const struct event_type *type);
bool filter_is_set(const struct filter *filter);
void filter_free(struct filter *filter);

/* A filter, applied to one trace. */
struct selection {
	const struct filter *filter;
	const struct trace *trace;
	bool *keeps_type;   /* by the type's index */
	bool *keeps_thread; /* by the thread's index; NULL without --pid and --comm */
};

/* Fails on a pattern that matches no event. Call selection_free() whatever the result. */
MUST_CHECK int selection_init(struct context *ctx, struct selection *selection,
			      const struct filter *filter, const struct trace *trace);
enum filter_result selection_test(const struct selection *selection, const struct event *event);
bool selection_keeps_thread(const struct selection *selection, int32_t tid, uint64_t time);
/* NULL unless that tracepoint was recorded and is kept. */
const struct event_type *selection_find(const struct selection *selection, const char *system,
					const char *name);
bool selection_adds_switches(const struct selection *selection);
/* Whether some CPUs will be missing from what a writer is given. */
bool selection_lacks_cpus(const struct selection *selection);
void selection_free(struct selection *selection);

#endif
