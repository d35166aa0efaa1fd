// SPDX-License-Identifier: MIT
/* Makes the events that no tracepoint recorded. */
#ifndef TRACEDAT_EVENTS_ADDED_H
#define TRACEDAT_EVENTS_ADDED_H

#include "tracedat/file/cpu_buffers.h"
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
	struct buffer payload; /* of the event that is being made */
	/* The dry run finds these. */
	bool has_unknown_thread;
	bool names_unknown_thread;
};

/* The id under which a thread's rows are written. */
static inline int32_t row_tid(struct added_events *added, int32_t tid)
{
	if (tid >= 0)
		return tid;
	added->has_unknown_thread = true;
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

	payload->size = 0;
	if (buffer_reserve(payload, COMMON_SIZE)) {
		put_common_fields(payload->data, format, row_tid(added, tid), payload->big_endian);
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

/* Writes and counts it. */
MUST_CHECK static inline int added_event_write(struct added_events *added,
					       struct stored_format *format, uint32_t cpu,
					       uint64_t time)
{
	if (!added->payload.data || added->payload.failed)
		return fail_no_memory(added->setup->ctx);
	format->written++;
	return cpu_buffers_add(added->buffers, cpu, time, buffer_span(&added->payload));
}

#endif
