// SPDX-License-Identifier: MIT
/* Makes the events that no tracepoint recorded. */
#ifndef TRACEDAT_EVENTS_ADDED_H
#define TRACEDAT_EVENTS_ADDED_H

#include "tracedat/file/draft.h"
#include "tracedat/formats/stored.h"

/*
 * `trace-cmd report --profile` crashes on a row with a negative id, unless some sched_switch gives
 * that id a name. Where none does, this id is used. No kernel gives it out.
 */
#define UNKNOWN_THREAD_STAND_IN 5000000

/* Where added events and their formats go. */
struct added_events {
	const struct writer_setup *setup;
	struct stored_formats *formats;
	struct cpu_buffers *buffers;
	struct draft *draft; /* NULL if events go straight to the buffers */
	/* These two are of the event that is being made. */
	struct buffer payload;
	bool lacks_thread;
	/* These two are of all events so far. */
	bool has_unknown_thread;
	bool names_unknown_thread;
};

/* The id for the rows of an unknown thread, once all switches are written. */
static inline int32_t unknown_row_tid(const struct added_events *added)
{
	return added->names_unknown_thread ? UNKNOWN_THREAD : UNKNOWN_THREAD_STAND_IN;
}

/* The first COMMON_SIZE bytes of a payload. */
static inline void put_common_fields(uint8_t *payload, const struct stored_format *format,
				     int32_t tid, bool big_endian)
{
	/* The flags and the preempt count, which follow the id, are 0. */
	store32(payload + COMMON_TYPE_OFFSET, (uint32_t)format->id << (big_endian ? 16 : 0),
		big_endian);
	store32(payload + COMMON_PID_OFFSET, (uint32_t)tid, big_endian);
}

/* Starts the payload, and returns it for the fields after the common ones. */
static inline struct buffer *added_event_begin(struct added_events *added,
					       const struct stored_format *format, int32_t tid)
{
	struct buffer *payload = &added->payload;

	added->lacks_thread = tid < 0;
	added->has_unknown_thread |= tid < 0;
	payload->size = 0;
	if (buffer_reserve(payload, COMMON_SIZE)) {
		put_common_fields(payload->data, format, tid < 0 ? unknown_row_tid(added) : tid,
				  payload->big_endian);
		payload->size = COMMON_SIZE;
	}
	return payload;
}

/* Appends the text of a __data_loc field, and points the field at `location` there. */
static inline void added_event_put_text(struct buffer *payload, size_t location, struct span text)
{
	size_t offset = payload->size;

	buffer_put(payload, text.data, text.size);
	buffer_put_number(payload, 0, 1);
	buffer_patch_number(payload, location, (payload->size - offset) << 16 | offset, 4);
}

/* Writes and counts it. With a `memo`, it may be repeated later. */
MUST_CHECK static inline int added_event_write(struct added_events *added,
					       struct stored_format *format, uint32_t cpu,
					       uint64_t time, struct draft_memo *memo)
{
	struct span payload = buffer_span(&added->payload);

	if (!payload.data || added->payload.failed)
		return fail_no_memory(added->setup->ctx);
	format->written++;
	if (!added->draft)
		return cpu_buffers_add(added->buffers, cpu, time, payload);
	return draft_add(added->draft, (struct draft_place){ time, cpu, added->lacks_thread },
			 payload, memo);
}

/* Writes and counts an earlier one again, with the time, the CPU and the thread of `event`. */
MUST_CHECK static inline int added_event_repeat(struct added_events *added,
						struct stored_format *format,
						const struct event *event,
						const struct draft_memo *memo)
{
	added->has_unknown_thread |= event->tid < 0;
	format->written++;
	return draft_repeat(added->draft,
			    (struct draft_place){ event->time, event->cpu, event->tid < 0 },
			    event->tid, memo);
}

#endif
