// SPDX-License-Identifier: MIT
/*
 * The stretch between the reader and a writer. It takes what happened on each CPU in time
 * order, and filters them, shifts their times and counts them.
 */
#ifndef TRACE_PIPELINE_H
#define TRACE_PIPELINE_H

#include "trace/writer.h"

struct pipeline_cpu {
	uint64_t tracepoints; /* that were kept */
	uint64_t pending_loss;
	uint64_t loss_time;   /* when the pending loss ended; 0 if it went on to the end */
	uint64_t last_time;   /* of the last event that was kept */
	uint64_t last_switch; /* the same for switches, gaps and tracepoints without payloads */
	uint64_t last_seen;   /* of any event or switch, where there is a filter */
	bool has_events;
	bool shows_thread;    /* an event or a switch was kept since the last gap */
	bool takes_short_way; /* it shows a thread, and no loss, filter or shift awaits the next
				 event */
};

/* It is good for one pass over the trace. */
struct pipeline {
	const struct writer_setup *setup;
	struct writer *writer;
	bool is_filtering;
	struct pipeline_cpu *cpus;
	uint64_t *kept_by_type;
	uint64_t results[FILTER_RESULT_COUNT]; /* those kept are counted by pipeline_finish() */
	uint64_t first_time;                   /* of the kept events, before the shift */
	uint64_t last_time;
	uint64_t switches; /* that were kept */
	/*
	 * These also count tracepoints without payloads. Scripts rely on the summary's times, which
	 * therefore take in neither unless there is nothing else.
	 */
	uint64_t first_switch;
	uint64_t last_switch;
};

/* Call pipeline_free() whatever the result. */
MUST_CHECK int pipeline_init(struct pipeline *pipeline, const struct writer_setup *setup,
			     struct writer *writer);

MUST_CHECK int pipeline_hand_over_sample(struct pipeline *pipeline, const struct event *event,
					 uint64_t time);

/* Counts an event that is kept and was recorded at `time`, and gives it to the writer. */
static HOT_INLINE int pipeline_hand_over(struct pipeline *pipeline, const struct event *event,
					 uint64_t time)
{
	struct pipeline_cpu *cpu = &pipeline->cpus[event->cpu];
	struct writer *writer = pipeline->writer;

	pipeline->kept_by_type[event->type->index]++;
	if (unlikely(!event->payload.size))
		return pipeline_hand_over_sample(pipeline, event, time);
	cpu->last_time = time;
	cpu->tracepoints++;
	return writer->tracepoint(writer, event);
}

MUST_CHECK int pipeline_any_event(struct pipeline *pipeline, const struct event *event);

static HOT_INLINE int pipeline_event(struct pipeline *pipeline, const struct event *event)
{
	if (unlikely(!FAST_PATHS || !pipeline->cpus[event->cpu].takes_short_way))
		return pipeline_any_event(pipeline, event);
	return pipeline_hand_over(pipeline, event, event->time);
}

/* Whether it is worth the reader's while to work out the event's detail. */
static inline bool pipeline_keeps(const struct pipeline *pipeline, const struct event *event)
{
	return !pipeline->is_filtering ||
	       selection_test(pipeline->setup->selection, event) == FILTER_KEEPS;
}

MUST_CHECK int pipeline_switch(struct pipeline *pipeline, struct context_switch change);
MUST_CHECK int pipeline_gap(struct pipeline *pipeline, struct gap gap);
/* `time` is when the loss ended, or 0 for loss at the end. */
void pipeline_loss(struct pipeline *pipeline, uint32_t cpu, uint64_t time, uint64_t count);
/* Hands over the loss that no event followed, and that whose CPU is unknown. */
MUST_CHECK int pipeline_finish(struct pipeline *pipeline, uint64_t unplaced_loss);
void pipeline_free(struct pipeline *pipeline);

#endif
