// SPDX-License-Identifier: MIT
/* An event's fields as the arguments of a slice. */
#ifndef PERFETTO_ANNOTATIONS_H
#define PERFETTO_ANNOTATIONS_H

#include "trace/writer.h"

/* Appends to a TrackEvent a dictionary of the fields that lie within the payload, if any do. */
void annotations_put(struct buffer *out, const struct writer_setup *setup, const char *name,
		     const struct format *format, struct span payload);
/* Appends the name of the kernel function that the field points to. False if it has none. */
bool put_function_name(struct buffer *out, const struct writer_setup *setup,
		       const struct field *field, struct span bytes);

#endif
