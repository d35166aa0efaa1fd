// SPDX-License-Identifier: MIT
/*
 * Version 7:  header, formats, the CPUs' pages, symbols, names, options, strings.
 *             The formats come first since viewers fail on them at an offset with bit 31 set;
 *             the symbols come last since the events decide which are needed.
 * Version 6:  header, all metadata, options, the table of CPUs, the CPUs' pages.
 */
#include "tracedat/file/container.h"

#include "base/text.h"

#define SECTION_HEADER_SIZE 16
#define SECTION_IS_COMPRESSED 1

enum option {
	OPTION_DONE = 0,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_CPUCOUNT = 8,
	OPTION_VERSION = 9,
};

enum section {
	SECTION_OPTIONS = 0,
	SECTION_PAGES = 3,
	SECTION_STRINGS = 15
};

static const char *metadata_name(enum metadata which)
{
	static const char *const names[] = { "headers",  "ftrace events", "events format",
					     "kallsyms", "printk",        "command lines" };

	return names[which - METADATA_HEADERS];
}

/* Text goes after its size, which is `width` bytes wide. */
static size_t begin_sized(struct buffer *out, size_t width)
{
	buffer_put_zeros(out, width);
	return out->size;
}

static void end_sized(struct buffer *out, size_t start, size_t width)
{
	buffer_patch_number(out, start - width, out->size - start, width);
}

/* Viewers take only the width of `commit` from these, and that describes our pages. */
static void put_headers(struct buffer *out, const struct page_layout *layout)
{
	size_t data_offset = 8 + layout->long_size, start;

	buffer_put_string(out, "header_page");
	start = begin_sized(out, 8);
	buffer_printf(out,
		      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		      "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
		      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		      "\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
		      layout->long_size, data_offset, layout->size - data_offset);
	end_sized(out, start, 8);
	buffer_put_string(out, "header_event");
	start = begin_sized(out, 8);
	buffer_printf(
		out,
		"\ttype_len    : %4d bits\n\ttime_delta  : %4d bits\n\tarray       : %4d bits\n\n"
		"\tpadding     : type == 29\n\ttime_extend : type == %u\n"
		"\ttime_stamp : type == 31\n\tdata max type_len  == %zu\n",
		TYPE_BITS, DELTA_BITS, 32, TYPE_TIME_EXTEND, LONGEST_SHORT_RECORD / 4);
	end_sized(out, start, 8);
}

/* Viewers stop at a line of any other shape than 0xADDRESS : "TEXT", or read outside it. */
static bool is_printk_line(struct span line)
{
	uint64_t address;

	return text_take_prefix(&line, "0x") && text_take_number(&line, 16, &address) &&
	       text_take_prefix(&line, " : \"") && line.size && line.data[line.size - 1] == '"' &&
	       !memchr(line.data, '\0', line.size);
}

static void put_printk(struct buffer *out, struct span text)
{
	while (text.size) {
		struct span line = text_take_until(&text, '\n');

		if (is_printk_line(line)) {
			buffer_put(out, line.data, line.size);
			buffer_put_text(out, "\n");
		}
	}
}

static void put_cmdlines(struct buffer *out, const struct metadata_sources *sources)
{
	const struct trace *trace = sources->trace;

	if (sources->unknown_tid)
		buffer_printf(out, "%d %s\n", sources->unknown_tid, UNKNOWN_THREAD_NAME);
	for (size_t i = 0; i < trace->threads.all.count; i++) {
		const struct thread *thread = &trace->threads.all.items[i];

		if (thread->name == NO_NAME || !thread->is_last_holder)
			continue;
		buffer_put_decimal(out, thread->tid);
		buffer_put_text(out, " ");
		buffer_put_escaped(out, thread_name(&trace->threads, thread), ESCAPE_FOR_VIEWER);
		buffer_put_text(out, "\n");
	}
}

static void metadata_put(struct buffer *out, enum metadata which,
			 const struct metadata_sources *sources, const struct page_layout *layout)
{
	size_t width = which == METADATA_CMDLINES ? 8 : 4, start;

	if (which == METADATA_HEADERS) {
		put_headers(out, layout);
		return;
	}
	if (which == METADATA_FTRACE_FORMATS || which == METADATA_EVENT_FORMATS) {
		formats_put(out, sources->formats, which == METADATA_FTRACE_FORMATS);
		return;
	}
	start = begin_sized(out, width);
	if (which == METADATA_KALLSYMS)
		used_symbols_put(out, sources->symbols);
	else if (which == METADATA_PRINTK)
		put_printk(out, buffer_span(&sources->trace->printk_formats));
	else
		put_cmdlines(out, sources);
	end_sized(out, start, width);
}

static bool is_compressed(const struct container *container)
{
	return container->compressor.compression.kind != COMPRESSION_NONE;
}

static void put_file_header(struct container *container)
{
	const struct page_layout *layout = &container->extents->layout;
	struct buffer *head = &container->head;

	buffer_put_text(head, "\x17\x08\x44tracing");
	buffer_put_string(head, container->version == 6 ? "6" : "7");
	buffer_put_number(head, layout->big_endian, 1);
	buffer_put_number(head, layout->long_size, 1);
	buffer_put_number(head, layout->size, 4);
}

/* Returns where the section's body starts in `out`. */
static size_t begin_section(struct container *container, struct buffer *out, unsigned int id,
			    const char *name, bool compressed)
{
	buffer_put_number(out, id, 2);
	buffer_put_number(out, compressed ? SECTION_IS_COMPRESSED : 0, 2);
	buffer_put_number(out, container->strings.size, 4);
	buffer_put_zeros(out, 8);
	buffer_put_string(&container->strings, name);
	return out->size;
}

static void end_section(struct buffer *out, size_t body)
{
	end_sized(out, body, 8);
}

static void put_metadata_section(struct container *container, struct buffer *out,
				 uint64_t out_offset, enum metadata which)
{
	struct buffer plain = { .big_endian = out->big_endian };
	bool compressed = is_compressed(container);
	size_t body;

	container->metadata_offsets[which - METADATA_HEADERS] = out_offset + out->size;
	body = begin_section(container, out, which, metadata_name(which), compressed);
	metadata_put(compressed ? &plain : out, which, &container->sources,
		     &container->extents->layout);
	if (compressed)
		compress_block(&container->compressor, buffer_span(&plain), out);
	end_section(out, body);
	out->failed |= plain.failed;
	buffer_free(&plain);
}

static size_t begin_option(struct buffer *out, unsigned int id)
{
	buffer_put_number(out, id, 2);
	return begin_sized(out, 4);
}

static void end_option(struct buffer *out, size_t body)
{
	end_sized(out, body, 4);
}

static void put_number_option(struct buffer *out, unsigned int id, uint64_t value, size_t size)
{
	size_t body = begin_option(out, id);

	buffer_put_number(out, value, size);
	end_option(out, body);
}

static void put_machine_options(struct buffer *out, const struct machine *machine)
{
	const char *const words[] = { machine->host, machine->release, machine->architecture };
	size_t body = begin_option(out, OPTION_UNAME);

	buffer_put_text(out, "Linux");
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		buffer_put_text(out, " ");
		buffer_put_escaped(out, *words[i] ? words[i] : "unknown", ESCAPE_FOR_TERMINAL);
	}
	buffer_put_zeros(out, 1);
	end_option(out, body);
	body = begin_option(out, OPTION_VERSION);
	buffer_put_string(out, "perf-data-to-tracedat");
	end_option(out, body);
}

/* Under any other clock's name, viewers print times as bare integers; under none, as seconds. */
static bool clock_prints_as_seconds(const char *clock)
{
	return strcmp(clock, "boot") != 0 && strcmp(clock, "realtime") != 0;
}

static void put_clock_option(struct buffer *out, const char *clock)
{
	size_t body;

	if (!clock_prints_as_seconds(clock))
		return;
	body = begin_option(out, OPTION_TRACECLOCK);
	buffer_printf(out, "[%s]", clock);
	buffer_put_zeros(out, 1);
	end_option(out, body);
}

static void put_buffer_option(struct container *container, struct buffer *out)
{
	const struct trace *trace = container->sources.trace;
	size_t body = begin_option(out, OPTION_BUFFER);

	buffer_put_number(out, container->pages_section - SECTION_HEADER_SIZE, 8);
	buffer_put_string(out, "");
	buffer_put_string(out, container->sources.clock);
	buffer_put_number(out, container->extents->layout.size, 4);
	buffer_put_number(out, trace->cpu_count, 4);
	/* Idle CPUs are listed too, or `trace-cmd convert` loses events. */
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		buffer_put_number(out, cpu, 4);
		buffer_put_number(out, container->extents->cpus[cpu].offset, 8);
		buffer_put_number(out, container->extents->cpus[cpu].size, 8);
	}
	end_option(out, body);
}

static void put_options_section(struct container *container, struct buffer *out)
{
	const struct trace *trace = container->sources.trace;
	size_t section = begin_section(container, out, SECTION_OPTIONS, "options", false);

	for (unsigned int which = METADATA_HEADERS; which < METADATA_END; which++)
		put_number_option(out, which, container->metadata_offsets[which - METADATA_HEADERS],
				  8);
	put_number_option(out, OPTION_CPUCOUNT, trace->cpu_count, 4);
	put_clock_option(out, container->sources.clock);
	put_machine_options(out, &trace->machine);
	put_buffer_option(container, out);
	put_number_option(out, OPTION_DONE, 0, 8);
	end_section(out, section);
}

static void begin_version_7(struct container *container)
{
	enum compression_kind kind = container->compressor.compression.kind;
	struct buffer *head = &container->head;

	buffer_put_string(head, compression_name(kind));
	buffer_put_string(head, compression_version(kind));
	container->options_pointer = head->size;
	buffer_put_zeros(head, 8);
	put_metadata_section(container, head, 0, METADATA_HEADERS);
	put_metadata_section(container, head, 0, METADATA_FTRACE_FORMATS);
	put_metadata_section(container, head, 0, METADATA_EVENT_FORMATS);
	put_metadata_section(container, head, 0, METADATA_PRINTK);
	container->pages_section = begin_section(container, head, SECTION_PAGES, "flyrecord",
						 is_compressed(container));
}

static void end_version_7(struct container *container)
{
	struct buffer *head = &container->head, *tail = &container->tail;
	uint64_t offset = extents_place(container->extents, head->size);
	size_t body;

	container->tail_offset = offset;
	buffer_patch_number(head, container->pages_section - 8, offset - head->size, 8);
	put_metadata_section(container, tail, offset, METADATA_KALLSYMS);
	put_metadata_section(container, tail, offset, METADATA_CMDLINES);
	buffer_patch_number(head, container->options_pointer, offset + tail->size, 8);
	put_options_section(container, tail);
	body = begin_section(container, tail, SECTION_STRINGS, "strings", false);
	buffer_put(tail, container->strings.data, container->strings.size);
	end_section(tail, body);
	tail->failed |= container->strings.failed;
}

static void begin_version_6(struct container *container)
{
	const struct trace *trace = container->sources.trace;
	const char *clock = container->sources.clock;
	bool names_clock = clock_prints_as_seconds(clock);
	struct buffer *head = &container->head;

	for (enum metadata which = METADATA_HEADERS; which < METADATA_END; which++)
		metadata_put(head, which, &container->sources, &container->extents->layout);
	buffer_put_number(head, trace->cpu_count, 4);
	buffer_put_string(head, "options  ");
	/* The name follows the CPUs too. Given an empty option, trace-cmd reads stale memory. */
	put_clock_option(head, clock);
	put_machine_options(head, &trace->machine);
	buffer_put_number(head, OPTION_DONE, 2);
	buffer_put_string(head, "flyrecord");
	container->cpu_table = head->size;
	buffer_put_zeros(head, 16 * (size_t)trace->cpu_count);
	buffer_put_number(head, names_clock ? strlen(clock) + 2 : 0, 8);
	if (names_clock)
		buffer_printf(head, "[%s]", clock);
}

/* The table has a u64 offset and a u64 size for each CPU. */
static void end_version_6(struct container *container)
{
	struct extents *extents = container->extents;
	struct buffer *head = &container->head;

	if (!container->cpu_table)
		begin_version_6(container);
	container->tail_offset = extents_place(extents, head->size);
	for (size_t cpu = 0; cpu < extents->cpu_count; cpu++) {
		buffer_patch_number(head, container->cpu_table + 16 * cpu,
				    extents->cpus[cpu].offset, 8);
		buffer_patch_number(head, container->cpu_table + 16 * cpu + 8,
				    extents->cpus[cpu].size, 8);
	}
}

int container_begin(struct context *ctx, struct container *container, bool symbols_are_known,
		    uint64_t *pages_start)
{
	container->head.big_endian = container->tail.big_endian =
		container->sources.trace->big_endian;
	container->compressor.compression = container->extents->compression;
	put_file_header(container);
	if (container->version == 7)
		begin_version_7(container);
	else if (symbols_are_known)
		begin_version_6(container);
	*pages_start = container->version == 7 || symbols_are_known ? container->head.size : 0;
	return buffer_check(ctx, &container->head);
}

int container_write(struct context *ctx, struct container *container)
{
	struct output *output = container->extents->output;

	if (container->version == 7)
		end_version_7(container);
	else
		end_version_6(container);
	if (buffer_check(ctx, &container->head) < 0 || buffer_check(ctx, &container->tail) < 0)
		return -1;
	if (container->extents->is_staged && !output_is_stream(output) &&
	    output_reserve(ctx, output, container->tail_offset) < 0)
		return -1;
	if (output_write(ctx, output, buffer_span(&container->head), 0) < 0 ||
	    extents_gather(container->extents) < 0)
		return -1;
	return output_write(ctx, output, buffer_span(&container->tail), container->tail_offset);
}

void container_free(struct container *container)
{
	buffer_free(&container->head);
	buffer_free(&container->tail);
	buffer_free(&container->strings);
	compressor_free(&container->compressor);
}
