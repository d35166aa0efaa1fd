// SPDX-License-Identifier: MIT
#include "tracedat/metadata.h"

#include <stdlib.h>

#include "base/text.h"
#include "tracedat/symbol_table.h"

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

/* Readers take only the width of `commit` from these, and that describes our pages. */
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

static int by_system_and_id(const void *left, const void *right)
{
	const struct format *a = *(const struct format *const *)left;
	const struct format *b = *(const struct format *const *)right;
	int order = strcmp(a->system, b->system);

	return order ? order : COMPARE(a->id, b->id);
}

static void put_format_list(struct buffer *out, const struct format **formats, size_t count)
{
	buffer_put_number(out, count, 4);
	for (size_t i = 0; i < count; i++) {
		buffer_put_number(out, formats[i]->text.size, 8);
		buffer_put(out, formats[i]->text.data, formats[i]->text.size);
	}
}

static void put_systems(struct buffer *out, const struct format **formats, size_t count)
{
	size_t start = begin_sized(out, 4), systems = 0;

	for (size_t first = 0, next = 0; first < count; first = next, systems++) {
		while (next < count && strcmp(formats[next]->system, formats[first]->system) == 0)
			next++;
		buffer_put_escaped(out, formats[first]->system, ESCAPE_FOR_TERMINAL);
		buffer_put_zeros(out, 1);
		put_format_list(out, formats + first, next - first);
	}
	buffer_patch_number(out, start - 4, systems, 4);
}

/* Formats that were filtered out are left out: KernelShark picks its wake-up event by them. */
static void put_formats(struct buffer *out, const struct formats *all, bool of_ftrace)
{
	const struct format **chosen = calloc(all->all.count + 1, sizeof(struct format *));
	size_t count = 0;

	if (!chosen) {
		out->failed = true;
		return;
	}
	for (size_t i = 0; i < all->all.count; i++) {
		const struct format *format = all->all.items[i];

		if (format->selected && (strcmp(format->system, "ftrace") == 0) == of_ftrace)
			chosen[count++] = format;
	}
	sort_items(chosen, count, sizeof(struct format *), by_system_and_id);
	if (of_ftrace)
		put_format_list(out, chosen, count);
	else
		put_systems(out, chosen, count);
	free(chosen);
}

/* Readers stop at a line of any other shape than 0xADDRESS : "TEXT", or read outside it. */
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
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct thread *thread = &trace->threads.items[i];

		if (thread->name == NO_NAME)
			continue;
		buffer_put_decimal(out, thread->tid);
		buffer_put_text(out, " ");
		buffer_put_escaped(out, names_get(&trace->names, thread->name), ESCAPE_FOR_TABLE);
		buffer_put_text(out, "\n");
	}
}

void metadata_put(struct buffer *out, enum metadata which, struct trace *trace,
		  const struct page_layout *layout)
{
	size_t width = which == METADATA_CMDLINES ? 8 : 4, start;

	if (which == METADATA_HEADERS) {
		put_headers(out, layout);
		return;
	}
	if (which == METADATA_FTRACE_FORMATS || which == METADATA_EVENT_FORMATS) {
		put_formats(out, &trace->formats, which == METADATA_FTRACE_FORMATS);
		return;
	}
	start = begin_sized(out, width);
	if (which == METADATA_KALLSYMS)
		symbol_table_put(out, &trace->symbols);
	else if (which == METADATA_PRINTK)
		put_printk(out, buffer_span(&trace->printk_formats));
	else
		put_cmdlines(out, trace);
	end_sized(out, start, width);
}
