// SPDX-License-Identifier: MIT
/*
 * Lies between the reader and a writer. It takes what happened on each CPU in time order, shows it
 * to the tracker, and then filters and counts it. Writers apply no filter to what they are given.
 */
#ifndef TRACE_PIPELINE_H
#define TRACE_PIPELINE_H

#include "trace/lookahead.h"

/* Times of things that were kept. While there are none, `first` is later than `last`. */
struct time_range {
	uint64_t first;
	uint64_t last;
};

/* What one pass kept and dropped. */
struct pass_counts {
	uint64_t *kept_by_type;
	uint64_t results[FILTER_RESULT_COUNT]; /* those kept are counted by pipeline_end_pass() */
	uint64_t switches;
	/*
	 * Scripts rely on the summary's times, which are those of `events`. These leave out added
	 * switches and tracepoints without payloads, unless there is nothing else.
	 */
	struct time_range events;
	struct time_range all;
};

struct pipeline_cpu {
	uint64_t tracepoints; /* that were kept */
	uint64_t last_event;  /* the time of the last that was kept and counts among `events` */
	uint64_t last_other;  /* the same for all else, and for gaps */
	uint64_t last_seen;   /* of any event or switch that took the long way, kept or not */
	uint64_t pending_loss;
	uint64_t loss_time;  /* when the pending loss ended; 0 if it went on to the end */
	int32_t last_thread; /* for the next loss */
	bool has_events;
	bool has_reached_window; /* of --time */
	bool may_have_gap;       /* an event or a switch was kept since the last gap */
	bool takes_short_way;    /* its next event needs only to be counted and handed over */
};

struct pipeline {
	/* The reader gives it the context-switch records. Its results come back to `listener`. */
	struct tracker tracker;
	struct tracker_listener listener;
	struct breaks breaks;
	const struct writer_setup *setup;
	struct writer *writer;
	struct writer *sink; /* takes the calls: the writer, or the look-ahead before it */
	struct lookahead lookahead;
	bool is_filtering;
	bool is_tracking;
	bool has_loss; /* these two are the trace's, at hand for the short way */
	bool big_endian;

	unsigned int passes; /* that have begun */
	bool is_foreseeing;  /* the writer does not see this pass */
	struct pipeline_cpu *cpus;
	struct pass_counts counts;
};

/* `pipeline` is zeroed. Call pipeline_free() whatever the result. */
MUST_CHECK int pipeline_init(struct pipeline *pipeline, const struct writer_setup *setup,
			     struct writer *writer);
/* The first pass is for the tracker and the breaks alone, if the writer needs foresight. */
void pipeline_begin_pass(struct pipeline *pipeline);

MUST_CHECK int pipeline_any_event(struct pipeline *pipeline, const struct event *event);

/* For an event that has a payload. */
static HOT_INLINE int pipeline_tracepoint(struct pipeline *pipeline, const struct event *event)
{
	struct pipeline_cpu *cpu = &pipeline->cpus[event->cpu];

	if (unlikely(!FAST_PATHS || !cpu->takes_short_way))
		return pipeline_any_event(pipeline, event);
	pipeline->counts.kept_by_type[event->type->index]++;
	cpu->last_event = event->time;
	cpu->tracepoints++;
	if (pipeline->has_loss)
		cpu->last_thread = thread_running_after(event, pipeline->big_endian);
	return pipeline->sink->tracepoint(pipeline->sink, event);
}

/* Whether it is worth the reader's while to work out the event's detail. */
static inline bool pipeline_wants_detail(const struct pipeline *pipeline, const struct event *event)
{
	return !pipeline->is_foreseeing && !pipeline->writer->end_dry_run &&
	       (!pipeline->is_filtering ||
		selection_test(pipeline->setup->selection, event) == FILTER_KEEPS);
}

/* `time` is when the loss ended, or 0 for loss at the end. */
MUST_CHECK int pipeline_loss(struct pipeline *pipeline, uint32_t cpu, uint64_t time,
			     uint64_t count);
/* A run of perf ends at `time`, and another follows later. */
MUST_CHECK int pipeline_end_run(struct pipeline *pipeline, uint32_t cpu, uint64_t time);
/* Hands over the loss that no event followed, and that whose CPU is unknown. */
MUST_CHECK int pipeline_end_pass(struct pipeline *pipeline, uint64_t unplaced_loss);
void pipeline_free(struct pipeline *pipeline);

#endif
