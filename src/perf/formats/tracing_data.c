// SPDX-License-Identifier: MIT
#include "perf/formats/tracing_data.h"

#include "base/text.h"

#define MAGIC "\x17\x08\x44tracing"

static int check_same(struct context *ctx, const struct format *known, struct format *format)
{
	bool is_same = known->text.size == format->text.size &&
		       memcmp(known->text.data, format->text.data, known->text.size) == 0;

	format_free(format);
	return is_same ? 0
		       : fail(ctx, ERROR_OTHER_BOOT,
			      "it is not of the same boot as the other files: only they have this "
			      "%s:%s as event %u" OTHER_BOOT_REMEDY,
			      known->system, known->name, known->id);
}

int take_format(struct format_taker *taker, const char *system, struct span text)
{
	struct trace *trace = taker->trace;
	const struct event_type *known;
	struct format *format;
	struct span name;
	uint16_t id;

	if (!format_peek(text, &name, &id) || table_get(&taker->wanted, id) == NO_INDEX)
		return 0;
	known = event_types_by_format_id(&trace->types, id);
	if (known && !taker->compares)
		return 0;
	format = format_parse(taker->ctx, system, text, trace->long_size ? trace->long_size : 8);
	if (!format)
		return -1;
	if (known)
		return check_same(taker->ctx, known->format, format);
	return event_types_add_tracepoint(taker->ctx, &trace->types, format) ? 0 : -1;
}

/* The tracing data's own long size is that of the perf binary, which may be the narrower. */
void take_header_page(struct format_taker *taker, struct span text)
{
	while (text.size) {
		struct span line = text_take_until(&text, '\n');
		struct span declaration = text_take_until(&line, ';');
		uint64_t size;

		text_take_until(&line, ';');
		text_skip_blanks(&line);
		if (declaration.size > 7 &&
		    memcmp(declaration.data + declaration.size - 7, " commit", 7) == 0 &&
		    text_take_prefix(&line, "size:") && text_take_number(&line, 10, &size) &&
		    (size == 4 || size == 8))
			taker->trace->long_size = (unsigned int)size;
	}
}

static struct span take_sized(struct cursor *cursor, size_t width)
{
	return cursor_take(cursor, cursor_number(cursor, width));
}

static int take_formats(struct format_taker *taker, struct cursor *cursor, const char *system)
{
	for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--)
		if (take_format(taker, system, take_sized(cursor, 8)) < 0)
			return -1;
	return 0;
}

/*
 * The magic; a version string; u8 big_endian, long_size; u32 page_size; then "header_page" and
 * "header_event", each a string, a u64 size and the text.
 */
static int take_preamble(struct format_taker *taker, struct cursor *cursor)
{
	struct trace *trace = taker->trace;
	uint64_t big_endian, long_size;

	if (!text_take_prefix(&cursor->rest, MAGIC))
		return fail(taker->ctx, ERROR_DAMAGED, "the tracing data has no signature");
	cursor_string(cursor); /* version */
	big_endian = cursor_number(cursor, 1);
	long_size = cursor_number(cursor, 1);
	cursor_u32(cursor); /* page_size */
	if (!cursor->overrun && big_endian != trace->big_endian)
		return fail(taker->ctx, ERROR_DAMAGED,
			    "the tracing data is not in the byte order of the samples");
	if (strcmp(cursor_string(cursor), "header_page") != 0)
		cursor->overrun = true;
	if (!trace->long_size && !cursor->overrun && (long_size == 4 || long_size == 8))
		trace->long_size = (unsigned int)long_size;
	take_header_page(taker, take_sized(cursor, 8));
	if (strcmp(cursor_string(cursor), "header_event") != 0)
		cursor->overrun = true;
	take_sized(cursor, 8);
	return 0;
}

/*
 * After the preamble: ftrace's formats; u32 systems, each a name and its formats; then kallsyms
 * and the printk formats, each a u32 size and the text.
 */
static int take_all(struct format_taker *taker, struct cursor *cursor, struct span *kallsyms)
{
	struct buffer *printk = &taker->trace->printk_formats;
	struct span text;

	if (take_preamble(taker, cursor) < 0 || take_formats(taker, cursor, "ftrace") < 0)
		return -1;
	for (uint32_t systems = cursor_u32(cursor); systems && !cursor->overrun; systems--)
		if (take_formats(taker, cursor, cursor_string(cursor)) < 0)
			return -1;
	*kallsyms = take_sized(cursor, 4);
	/* The task names that may follow are ftrace's own cache, and not of this recording. */
	text = take_sized(cursor, 4);
	if (cursor->overrun)
		return fail(taker->ctx, ERROR_DAMAGED, "the tracing data is cut or garbled");
	if (!printk->size)
		buffer_put(printk, text.data, text.size);
	return buffer_check(taker->ctx, printk);
}

int tracing_data_read(struct format_taker *taker, struct span data, struct span *kallsyms,
		      uint64_t *offset)
{
	struct cursor cursor = cursor_over(data, taker->trace->big_endian);
	int status;

	*kallsyms = (struct span){ 0 };
	status = take_all(taker, &cursor, kallsyms);
	*offset += data.size - cursor.rest.size;
	return status;
}
