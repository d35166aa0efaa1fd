// SPDX-License-Identifier: MIT
#include "tracedat/events/frame_text.h"

#include <inttypes.h>

#include "base/file.h"

#define TEXT_BUDGET MIB(8)

static void put_with_offset(struct buffer *text, const char *name, uint64_t offset)
{
	buffer_put_text(text, name);
	buffer_put_text(text, "+0x");
	buffer_put_hex(text, offset);
}

static void put_position(struct buffer *text, const char *file, uint32_t line)
{
	buffer_put_text(text, " at ");
	buffer_put_text(text, file);
	buffer_put_text(text, ":");
	buffer_put_decimal(text, line);
}

/* The last of a frame's source lines is in its own function, and the others were inlined there. */
static const struct source_line *own_line(const struct frame *frame)
{
	const struct source_line *line =
		frame->line_count ? &frame->lines[frame->line_count - 1] : NULL;

	return line && line->file ? line : NULL;
}

static void put_line_start(struct buffer *text, const struct frame *frame)
{
	buffer_put_text(text, "\n=> ");
	if (frame->path) {
		put_with_offset(text, frame->path, frame->file_offset);
		buffer_put_text(text, " (");
	}
	buffer_put_hex(text, frame->address);
	buffer_put_text(text, frame->path ? ")" : "");
}

static void put_lines(struct buffer *text, const struct frame *frame)
{
	for (size_t i = 0; i + 1 < frame->line_count; i++) {
		const struct source_line *line = &frame->lines[i];

		put_line_start(text, frame);
		buffer_printf(text, " in %s (inlined)",
			      line->function ? line->function : "[unknown]");
		if (line->file)
			put_position(text, line->file, line->line);
	}
	put_line_start(text, frame);
	if (frame->function.name) {
		buffer_put_text(text, " in ");
		put_with_offset(text, frame->function.name, frame->function.offset);
	}
	if (own_line(frame))
		put_position(text, own_line(frame)->file, own_line(frame)->line);
}

static void put_row(struct buffer *text, const struct frame *frame)
{
	for (size_t i = 0; i + 1 < frame->line_count; i++) {
		const struct source_line *line = &frame->lines[i];

		buffer_printf(text, ROW_SEPARATOR "%s",
			      line->function ? line->function : "[unknown]");
		if (line->file)
			put_position(text, base_name(line->file), line->line);
	}
	buffer_put_text(text, ROW_SEPARATOR);
	if (frame->function.name)
		buffer_put_text(text, frame->function.name);
	else if (frame->path)
		put_with_offset(text, base_name(frame->path), frame->file_offset);
	else
		buffer_printf(text, "0x%" PRIx64, frame->address);
	if (own_line(frame))
		put_position(text, base_name(own_line(frame)->file), own_line(frame)->line);
}

static void put_place(struct buffer *text, const struct frame *frame)
{
	const struct function *function = &frame->function;

	if (!frame->in_kernel && frame->path)
		put_with_offset(text, frame->path, frame->file_offset);
	else if (function->name && function->offset)
		put_with_offset(text, function->name, function->offset);
	else
		buffer_put_text(text, function->name ? function->name : "[unknown]");
	buffer_put_zeros(text, 1);
	if (!frame->in_kernel && function->name)
		put_with_offset(text, function->name, function->offset);
	if (function->name && frame->line_count && frame->lines[0].file)
		put_position(text, frame->lines[0].file, frame->lines[0].line);
}

static int keep_text(void *user, const struct frame *frame, uint64_t *handle)
{
	static void (*const put[])(struct buffer *, const struct frame *) = {
		[STYLE_LINE] = put_lines,
		[STYLE_ROW] = put_row,
		[STYLE_PLACE] = put_place,
	};
	struct frame_texts *texts = user;
	struct buffer *text = &texts->text;
	size_t start = text->size;

	put[texts->style](text, frame);
	text->size = MIN(text->size, start + FRAME_TEXT_MOST);
	*handle = (uint64_t)(text->size - start) << 32 | start;
	return buffer_check(texts->cache.ctx, text);
}

void frame_texts_init(struct frame_texts *texts, const struct writer_setup *setup,
		      enum frame_style style, size_t memo_size)
{
	*texts = (struct frame_texts){ .style = style,
				       .cache = { .ctx = setup->ctx,
						  .symbols = setup->symbols,
						  .keep = keep_text,
						  .user = texts,
						  .memo_size = memo_size } };
}

void frame_texts_trim(struct frame_texts *texts)
{
	if (texts->text.size < (texts->style == STYLE_PLACE ? TEXT_BUDGET / 2 : TEXT_BUDGET))
		return;
	frame_cache_forget(&texts->cache);
	texts->text.size = 0;
}

void frame_texts_free(struct frame_texts *texts)
{
	frame_cache_free(&texts->cache);
	buffer_free(&texts->text);
}
