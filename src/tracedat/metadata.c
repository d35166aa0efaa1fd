// SPDX-License-Identifier: MIT
#include "tracedat/metadata.h"

#include "base/text.h"

const char *metadata_name(enum metadata which)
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

static void put_cmdlines(struct buffer *out, const struct trace *trace)
{
	if (trace->has_gaps)
		buffer_printf(out, "%d %s\n", UNKNOWN_THREAD, UNKNOWN_THREAD_NAME);
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct thread *thread = &trace->threads.items[i];

		if (thread->name == NO_NAME || !thread->names_its_id)
			continue;
		buffer_put_decimal(out, thread->tid);
		buffer_put_text(out, " ");
		buffer_put_escaped(out, interned_name(&trace->names, thread->name),
				   ESCAPE_FOR_TABLE);
		buffer_put_text(out, "\n");
	}
}

void metadata_put(struct buffer *out, enum metadata which, const struct metadata_sources *sources,
		  const struct page_layout *layout)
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
		put_cmdlines(out, sources->trace);
	end_sized(out, start, width);
}
