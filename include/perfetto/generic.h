// SPDX-License-Identifier: MIT
/* Any event, as a name and a list of named values. */
#ifndef PERFETTO_GENERIC_H
#define PERFETTO_GENERIC_H

#include "trace/writer.h"

/* Appends the payload of an FtraceEvent. A field that lies outside the event is left out. */
void generic_put(struct buffer *out, const struct writer_setup *setup, const struct event *event);

#endif
