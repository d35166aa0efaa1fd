// SPDX-License-Identifier: MIT
/* The event formats of a trace.dat: the recorded ones, made safe, and those of the added events. */
#ifndef TRACEDAT_FORMATS_STORED_H
#define TRACEDAT_FORMATS_STORED_H

#include "trace/writer.h"
#include "tracedat/formats/hazards.h"

struct stored_format {
	uint16_t id;
	const char *system;
	const char *name;
	struct buffer text;
	bool is_added;
	uint64_t written; /* counted for added events only */

	/* These are for a recorded format. */
	const struct format *recorded;
	struct divisors *divisors; /* NULL if it has none */
};

/* Zeroed, it is empty. */
struct stored_formats {
	ARRAY(struct stored_format *) all;
	struct stored_format **by_type; /* NULL for a type that is not stored */
	struct table taken_ids;
	uint32_t next_free_id;
	bool has_divisors;
};

/* Stores the formats of the tracepoints that are kept. Fails on a hazard, unless it may salvage. */
MUST_CHECK int formats_store_recorded(struct stored_formats *formats, struct writer *writer,
				      const struct writer_setup *setup);
/* The same for a hazard that only this event's payload shows. */
MUST_CHECK int formats_check_event(struct stored_formats *formats, struct writer *writer,
				   const struct writer_setup *setup, const struct event *event);
/* A format with a free id and the common fields. The caller appends the rest to its text. */
struct stored_format *formats_add(struct context *ctx, struct stored_formats *formats,
				  const char *system, const char *name);
/* Appends the body of the section of ftrace's own formats, or of all the others. */
void formats_put(struct buffer *out, const struct stored_formats *formats, bool of_ftrace);
void formats_free(struct stored_formats *formats);

#endif
