// SPDX-License-Identifier: MIT
/* What a writer of traces is given, and what it provides. */
#ifndef TRACE_WRITER_H
#define TRACE_WRITER_H

#include "base/output.h"
#include "symbols/symbols.h"
#include "trace/breaks.h"
#include "trace/filter.h"

/* The options that only some writers take. */
enum writer_option {
	TAKES_STACK_ROWS = 1 << 0,
	TAKES_COMPRESSION = 1 << 1,
	TAKES_FILE_VERSION = 1 << 2,
	TAKES_MACHINE = 1 << 3,
};

#define WRITER_OPTION_COUNT 4

enum compression_kind {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB
};

struct compression {
	enum compression_kind kind;
	int level; /* 0 for the default */
};

struct writer_options {
	bool salvage; /* a format that is unusable or unsafe may be replaced */
	bool stack_rows;
	bool short_stacks; /* for those rows */
	struct compression compression;
	int file_version;
	uint32_t machine_id;      /* 0 for the host */
	const char *machine_name; /* or NULL */
};

/* All of this outlives the writer. */
struct writer_setup {
	struct context *ctx;
	const struct writer_options *options;
	const struct trace *trace;
	const struct selection *selection; /* what the filters keep */
	struct symbols *symbols;
	struct output *output;
	/* These two are of the whole trace: in `finish`, or throughout with `needs_foresight`. */
	const struct tracker *tracker;
	const struct breaks *breaks;

	/* A writer is given the recording's own times, and adds this as it writes one. */
	int64_t time_shift;
	const char *clock; /* of the shifted times, as ftrace names it */
	/* These bound the times that --time keeps, and that the shift leaves within 0 to 2^63. */
	uint64_t first_time;
	uint64_t last_time;
};

/* Events that a writer adds to those that it is given, for the summary. */
struct added_count {
	const char *name;
	uint64_t count;
};

/* What a writer tells of its trace, once it has finished. */
struct writer_outcome {
	ARRAY(struct added_count) added;
	bool wanted_kernel_symbols; /* it had an address to name, whether or not it could */
	bool replaced_formats;
	const char *hint; /* a line for the closing message, or NULL */
};

/*
 * All that happened on one CPU comes in time order; the CPUs are interleaved in any way. A writer
 * embeds this, and sets the functions when it is made.
 */
struct writer {
	int (*tracepoint)(struct writer *writer, const struct event *event);
	int (*sample)(struct writer *writer, const struct event *event);
	int (*context_switch)(struct writer *writer, const struct context_switch *change);
	int (*gap)(struct writer *writer, const struct gap *gap);
	int (*loss)(struct writer *writer, const struct loss *loss);
	/* May be NULL. Unless all switches were recorded, stints are right only with foresight. */
	int (*stint)(struct writer *writer, const struct stint *stint);
	/*
	 * If this is set, the writer is first given the whole trace only to look at, with no
	 * event's detail. Then this is called, and the trace comes again, until the writer sets
	 * this to NULL.
	 */
	int (*end_dry_run)(struct writer *writer);
	/* Writes what remains, warns of what will mislead in its viewer, and ends `outcome`. */
	int (*finish)(struct writer *writer);
	void (*free)(struct writer *writer);
	bool needs_foresight; /* that takes one more pass, which the writer does not see */
	/* May be NULL. Otherwise user stacks are fetched ahead there. */
	struct frame_cache *stack_cache;

	struct writer_outcome outcome;
};

/* One kind of output. convert/writers.c lists them all. */
struct writer_type {
	const char *name;            /* for --format and the summary */
	const char *title;           /* for messages */
	const char *const *suffixes; /* of an OUTPUT that chooses it; the last is NULL */
	unsigned int takes;          /* of enum writer_option */
	/* The caller frees the result through its `free`. */
	struct writer *(*open)(const struct writer_setup *setup);
};

static inline uint64_t shifted_time(const struct writer_setup *setup, uint64_t time)
{
	return time + (uint64_t)setup->time_shift;
}

static inline int writer_take_event(struct writer *writer, const struct event *event)
{
	return event->payload.size ? writer->tracepoint(writer, event)
				   : writer->sample(writer, event);
}

/* For a writer of stints: whether it is given one of that thread which ends after that time. */
bool writer_gets_later_stint(const struct writer_setup *setup, int32_t tid, uint64_t time);
/* Notes for the summary that `count` events of that name were added, if that is any. */
MUST_CHECK int writer_count_added(struct writer *writer, const struct writer_setup *setup,
				  const char *name, uint64_t count);
/* Refuses a format for that reason, or with --salvage warns that it is replaced. */
MUST_CHECK int writer_replace_format(struct writer *writer, const struct writer_setup *setup,
				     const struct format *format, const char *reason);

#endif
