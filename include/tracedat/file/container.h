// SPDX-License-Identifier: MIT
/* All of a trace.dat but the CPUs' pages: the head before them, and the tail after. */
#ifndef TRACEDAT_FILE_CONTAINER_H
#define TRACEDAT_FILE_CONTAINER_H

#include "tracedat/file/extents.h"
#include "tracedat/file/kallsyms.h"
#include "tracedat/formats/stored.h"

/* The sections that both versions have, by the id of the option that points to each. */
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
	int32_t unknown_tid; /* of the rows whose thread is not known; 0 if there are none */
};

/* Zero it and set the first three members. */
struct container {
	struct metadata_sources sources;
	struct extents *extents;
	int version;

	struct buffer head;
	struct buffer tail;
	uint64_t tail_offset;
	struct buffer strings;
	struct compressor compressor;
	uint64_t metadata_offsets[METADATA_END - METADATA_HEADERS];
	size_t options_pointer; /* places in `head` that are filled in at the end */
	size_t pages_section;
	size_t cpu_table; /* of version 6; 0 until the head is made */
};

/*
 * Sets `*pages_start` to where pages may begin, or to 0 if that depends on the events. In version 6
 * it does, unless the symbols that they use are known already.
 */
MUST_CHECK int container_begin(struct context *ctx, struct container *container,
			       bool symbols_are_known, uint64_t *pages_start);
/* Once the extents are finished: writes the head, staged pages and the tail, in that order. */
MUST_CHECK int container_write(struct context *ctx, struct container *container);
void container_free(struct container *container);

#endif
