// SPDX-License-Identifier: MIT
/* The bodies of the six metadata sections, which versions 6 and 7 share. */
#ifndef TRACEDAT_METADATA_H
#define TRACEDAT_METADATA_H

#include "tracedat/formats.h"
#include "tracedat/kallsyms.h"
#include "tracedat/page.h"

/* Each is also the id of the option that points to the section. */
enum metadata {
	METADATA_HEADERS = 16,
	METADATA_FTRACE_FORMATS,
	METADATA_EVENT_FORMATS,
	METADATA_KALLSYMS, /* is complete only once all events are written */
	METADATA_PRINTK,
	METADATA_CMDLINES,
	METADATA_END
};

#define UNKNOWN_THREAD_NAME "<unknown>"

/* What the sections are made from. */
struct metadata_sources {
	const struct trace *trace;
	const char *clock;
	const struct stored_formats *formats;
	struct used_symbols *symbols;
};

const char *metadata_name(enum metadata which);
void metadata_put(struct buffer *out, enum metadata which, const struct metadata_sources *sources,
		  const struct page_layout *layout);

#endif
