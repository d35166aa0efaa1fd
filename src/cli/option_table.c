// SPDX-License-Identifier: MIT
/* Every option, and what its value means. */
#include "cli/options.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "convert/writers.h"
#include "tracedat/file/compress.h"

#define MOST_JOBS 4096

/* The parser puts the option and its value before this. */
#define expected(ctx, ...) fail(ctx, ERROR_USAGE, "expected " __VA_ARGS__)

static bool parse_number(struct span text, uint64_t least, uint64_t most, uint64_t *value)
{
	return text_take_number(&text, 10, value) && !text.size && *value >= least &&
	       *value <= most;
}

static int take_path(struct context *ctx, const char **path, const char *value)
{
	*path = value;
	return *value ? 0 : expected(ctx, "a name");
}

static int take_input(struct context *ctx, struct options *options, const char *value)
{
	return *value ? array_push(ctx, &options->conversion.inputs, value)
		      : expected(ctx, "a name");
}

static int take_output(struct context *ctx, struct options *options, const char *value)
{
	return take_path(ctx, &options->conversion.output, value);
}

static int take_symfs(struct context *ctx, struct options *options, const char *value)
{
	return take_path(ctx, &options->conversion.dso.symfs, value);
}

static int take_kallsyms(struct context *ctx, struct options *options, const char *value)
{
	return take_path(ctx, &options->conversion.kallsyms, value);
}

static int take_formats_from(struct context *ctx, struct options *options, const char *value)
{
	if (strcmp(value, "-") == 0)
		return expected(ctx, "a recording, a folder or `live`");
	return take_path(ctx, &options->conversion.recording.formats_from, value);
}

static int take_summary(struct context *ctx, struct options *options, const char *value)
{
	return take_path(ctx, &options->summary, value);
}

static int take_waits(struct context *ctx, struct options *options, const char *value)
{
	const char *path;

	options->conversion.finds_waits = true;
	options->conversion.dso.inlined_functions = true;
	return take_path(ctx, &path, value) < 0 ? -1 : array_push(ctx, &options->waits, path);
}

static int take_jobs(struct context *ctx, struct options *options, const char *value)
{
	uint64_t jobs;

	if (!parse_number(span_of(value), 1, MOST_JOBS, &jobs))
		return expected(ctx, "a number from 1 to %d", MOST_JOBS);
	options->conversion.jobs = (unsigned int)jobs;
	return 0;
}

static int take_compression(struct context *ctx, struct options *options, const char *value)
{
	struct span rest = span_of(value), name = text_take_until(&rest, ':');

	for (enum compression_kind kind = COMPRESSION_NONE; kind <= COMPRESSION_ZLIB; kind++) {
		int highest = compression_highest_level(kind);
		uint64_t level = 0;

		if (!span_equals(name, compression_name(kind)))
			continue;
		if (strchr(value, ':') && !parse_number(rest, 1, (uint64_t)highest, &level))
			return highest ? expected(ctx, "a level from 1 to %d", highest)
				       : expected(ctx, "no level");
		options->conversion.writer.compression = (struct compression){ kind, (int)level };
		return 0;
	}
	return expected(ctx, "none, zstd or zlib");
}

static int take_file_version(struct context *ctx, struct options *options, const char *value)
{
	uint64_t version;

	if (!parse_number(span_of(value), 6, 7, &version))
		return expected(ctx, "6 or 7");
	options->conversion.writer.file_version = (int)version;
	return 0;
}

/* No floating point: a double cannot hold the nanoseconds of a long uptime. */
static bool parse_seconds(struct span text, uint64_t *time)
{
	struct span whole = text_take_until(&text, '.');
	uint64_t seconds = 0, fraction = 0;

	if ((!whole.size && !text.size) || text.size > 9 ||
	    (whole.size && !parse_number(whole, 0, UINT64_MAX, &seconds)) ||
	    (text.size && !parse_number(text, 0, NANOSECONDS, &fraction)))
		return false;
	for (size_t digits = text.size; digits < 9; digits++)
		fraction *= 10;
	return !__builtin_mul_overflow(seconds, NANOSECONDS, time) &&
	       !__builtin_add_overflow(*time, fraction, time);
}

static int take_time(struct context *ctx, struct options *options, const char *value)
{
	struct span stop = span_of(value), start = text_take_until(&stop, ',');
	struct filter *filter = &options->conversion.filter;

	filter->by_time = start.size || stop.size;
	filter->start = 0;
	filter->stop = UINT64_MAX;
	if (!strchr(value, ',') || (start.size && !parse_seconds(start, &filter->start)) ||
	    (stop.size && !parse_seconds(stop, &filter->stop)))
		return expected(ctx,
				"START,STOP in seconds with up to nine decimals, such as 12.5,13");
	return filter->start <= filter->stop ? 0 : expected(ctx, "a START that is not after STOP");
}

static int take_list(struct context *ctx, struct id_list *list, const char *value, uint32_t most)
{
	struct span text = span_of(value);

	list->ranges.count = 0;
	do {
		uint64_t first, last;
		bool valid = text_take_number(&text, 10, &first);

		last = first;
		if (valid && text_take_prefix(&text, "-"))
			valid = text_take_number(&text, 10, &last);
		if (!valid || first > last || last > most || (text.size && text.data[0] != ','))
			return expected(ctx, "numbers up to %u and ranges, such as 0,2-5", most);
		if (array_push(ctx, &list->ranges,
			       (struct id_range){ (uint32_t)first, (uint32_t)last }) < 0)
			return -1;
	} while (text_take_prefix(&text, ","));
	id_list_seal(list);
	return 0;
}

static int take_cpus(struct context *ctx, struct options *options, const char *value)
{
	return take_list(ctx, &options->conversion.filter.cpus, value, INT32_MAX);
}

static int take_tids(struct context *ctx, struct options *options, const char *value)
{
	return take_list(ctx, &options->conversion.filter.tids, value, INT32_MAX);
}

static int take_pids(struct context *ctx, struct options *options, const char *value)
{
	return take_list(ctx, &options->conversion.filter.pids, value, INT32_MAX);
}

static int take_comm(struct context *ctx, struct options *options, const char *value)
{
	options->conversion.filter.comm = value;
	return *value ? 0 : expected(ctx, "a pattern, such as 'worker-*'");
}

/* A comma parts two patterns, unless it is escaped or between a glob's brackets. */
static size_t pattern_size(const char *text)
{
	size_t size = 0;

	for (; text[size] && text[size] != ','; size++) {
		const char *close =
			text[size] == '[' && text[size + 1] ? strchr(text + size + 2, ']') : NULL;

		if (close)
			size = (size_t)(close - text);
		else if (text[size] == '\\' && text[size + 1])
			size++;
	}
	return size;
}

static int take_event(struct context *ctx, struct options *options, const char *value)
{
	do {
		size_t size = pattern_size(value);
		char *pattern;

		if (size <= (value[0] == '!'))
			return expected(ctx, "patterns, such as 'sched:*,!sched_stat*'");
		pattern = copy_text(ctx, value, size);
		if (!pattern ||
		    array_push(ctx, &options->conversion.filter.patterns, pattern) < 0) {
			free(pattern);
			return -1;
		}
		value += size;
	} while (*value++);
	return 0;
}

static int take_time_offset(struct context *ctx, struct options *options, const char *value)
{
	uint64_t size;

	if (!parse_number(span_of(value + (*value == '-' || *value == '+')), 0, INT64_MAX, &size))
		return expected(ctx, "a whole number of nanoseconds");
	options->conversion.time_offset = *value == '-' ? -(int64_t)size : (int64_t)size;
	return 0;
}

static int take_format(struct context *ctx, struct options *options, const char *value)
{
	options->conversion.writer_type = writer_type_named(value);
	if (options->conversion.writer_type)
		return 0;
	set_error(ctx, ERROR_USAGE, "expected %s", writer_types[0]->name);
	for (size_t i = 1; writer_types[i]; i++)
		error_append(ctx, " or %s", writer_types[i]->name);
	return -1;
}

static int take_machine(struct context *ctx, struct options *options, const char *value)
{
	struct span name = span_of(value);
	uint64_t id;

	if (!parse_number(text_take_until(&name, ':'), 1, UINT32_MAX, &id))
		return expected(ctx, "an ID from 1 to %u, then perhaps :NAME", UINT32_MAX);
	options->conversion.writer.machine_id = (uint32_t)id;
	options->conversion.writer.machine_name = name.size ? (const char *)name.data : NULL;
	return 0;
}

static int take_kernelshark(struct context *ctx, struct options *options, const char *value)
{
	(void)ctx;
	(void)value;
	options->conversion.writer.stack_rows = true;
	options->conversion.writer.short_stacks = true;
	options->conversion.dso.inlined_functions = true;
	return 0;
}

#define FLAG(member) .flag_offset = offsetof(struct options, member)

#define NEGATED_FLAG(member) FLAG(member), .clears = true

// clang-format off
const struct option_entry option_table[] = {
	{ "output", 'o', .value_name = "FILE", .take = take_output,
	  .help = "the trace; all plain arguments are then INPUTs",
	  .heading = "Everyday" },
	{ "force", 'f', FLAG(conversion.force), .help = "replace an existing OUTPUT" },
	{ "waits", .value_name = "FILE", .take = take_waits,
	  .help = "report waits and causes; - is standard output" },
	{ "kernelshark", .take = take_kernelshark, .needs = TAKES_STACK_ROWS,
	  .help = "each stack on one row, with short names" },
	{ "stack-rows", FLAG(conversion.writer.stack_rows), .needs = TAKES_STACK_ROWS,
	  .help = "each stack on one row, for KernelShark" },
	{ "source-lines", FLAG(conversion.dso.source_lines),
	  .help = "add inlined functions, files and lines" },
	{ "samples", FLAG(conversion.recording.other_samples),
	  .help = "beside tracepoints, convert other samples too" },
	{ "quiet", 'q', FLAG(quiet), .help = "print errors only" },
	{ "help", 'h', FLAG(help), .help = "print this help" },
	{ "version", 'V', FLAG(version), .help = "print the version" },

	{ "symfs", .value_name = "DIR|auto|none", .take = take_symfs,
	  .help = "the recorded programs (default: auto)",
	  .heading = "Names" },
	{ "kallsyms", .value_name = "FILE|auto|none", .take = take_kallsyms,
	  .help = "kernel symbols (default: auto)" },
	{ "debuginfod", FLAG(conversion.dso.debuginfod),
	  .help = "also ask the servers in DEBUGINFOD_URLS" },

	{ "time", .value_name = "START,STOP", .take = take_time,
	  .help = "keep these seconds; either may be empty",
	  .heading = "Filters" },
	{ "cpu", 'C', .value_name = "LIST", .take = take_cpus,
	  .help = "keep these CPUs, such as 0,2-5" },
	{ "event", 'e', .value_name = "GLOB", .take = take_event,
	  .help = "keep these events, such as a,b; !GLOB drops" },
	{ "tid", 't', .value_name = "LIST", .take = take_tids,
	  .help = "keep these threads, and their wake-ups" },
	{ "pid", 'p', .value_name = "LIST", .take = take_pids,
	  .help = "the same for all threads of these processes" },
	{ "comm", .value_name = "GLOB", .take = take_comm,
	  .help = "the same for threads that had such a name" },
	{ "no-stacks", NEGATED_FLAG(conversion.recording.stacks), .help = "leave callchains out" },
	{ "no-switches", NEGATED_FLAG(conversion.recording.switches),
	  .help = "leave context-switch records out" },

	{ "input", 'i', .value_name = "FILE", .take = take_input,
	  .help = "a recording; repeatable",
	  .heading = "Several recordings and machines" },
	{ "wall-clock", FLAG(conversion.wall_clock),
	  .help = "show wall time (needs perf record -k)" },
	{ "time-offset", .value_name = "NS", .take = take_time_offset,
	  .help = "shift all times by NS nanoseconds" },
	{ "machine", .value_name = "ID[:NAME]", .take = take_machine, .needs = TAKES_MACHINE,
	  .help = "mark a Perfetto trace as another machine's" },

	{ "salvage", FLAG(conversion.recording.salvage),
	  .help = "convert what precedes the damage",
	  .heading = "Rescue" },
	{ "formats-from", .value_name = "PATH|live", .take = take_formats_from,
	  .help = "event formats for a recording that has none" },
	{ "allow-empty", FLAG(conversion.recording.allow_empty),
	  .help = "having no events is not an error" },

	{ "summary", .value_name = "FILE", .take = take_summary,
	  .help = "write a JSON summary; - is standard output",
	  .heading = "Scripts" },
	{ "strict", FLAG(strict), .help = "exit 3 if the trace is incomplete" },
	{ "jobs", 'j', .value_name = "N", .take = take_jobs,
	  .help = "use up to N threads (default: one a CPU)" },

	{ "format", .value_name = "tracedat|perfetto", .take = take_format,
	  .help = "default: perfetto for OUTPUT *.pftrace",
	  .heading = "Output format" },
	{ "compression", .value_name = "none|zstd|zlib[:LEVEL]", .take = take_compression,
	  .needs = TAKES_COMPRESSION, .help = "compress the trace.dat (default: none)" },
	{ "file-version", .value_name = "6|7", .take = take_file_version, .needs = TAKES_FILE_VERSION,
	  .help = "version of the trace.dat (default: 7)" },
	{ 0 },
};
// clang-format on
