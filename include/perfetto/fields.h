// SPDX-License-Identifier: MIT
/* An event's fields as named values. One that lies outside its payload is left out. */
#ifndef PERFETTO_FIELDS_H
#define PERFETTO_FIELDS_H

#include "trace/writer.h"

/* Appends the payload of an FtraceEvent, as a generic event. */
void fields_put_generic(struct buffer *out, const struct writer_setup *setup,
			const struct event *event);
/* Appends to a TrackEvent a dictionary of that name, unless it would be empty. */
void fields_put_annotation(struct buffer *out, const struct writer_setup *setup, const char *name,
			   const struct format *format, struct span payload);
/* Appends the name of the kernel function that the field points to. False if it has none. */
bool field_put_function(struct buffer *out, const struct writer_setup *setup,
			const struct field *field, struct span bytes);

#endif
