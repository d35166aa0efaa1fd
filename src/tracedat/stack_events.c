// SPDX-License-Identifier: MIT
#include "tracedat/stack_events.h"

/* The print format can name only a fixed number of frames. Viewers' function plugin prints all. */
#define PRINTED_FRAMES 8U
/* A __data_loc counts in 16 bits, and such an event still fits a 64 KiB page. */
#define MOST_PAYLOAD (KIB(64) - 64)
/* A stack as text is: int size, the number of its frames; __data_loc char[] frames. */
#define TEXT_LOCATION (COMMON_SIZE + 4U)
#define TEXT_OFFSET (COMMON_SIZE + 8U)

static size_t first_caller_offset(const struct trace *trace)
{
	return ROUND_UP(COMMON_SIZE + 4, (size_t)trace->long_size);
}

static int declare_callers(struct tracedat *dat)
{
	const struct trace *trace = dat->trace;
	struct buffer *text;

	dat->kernel_stack = formats_add(dat->setup->ctx, &dat->formats, "ftrace", "kernel_stack");
	if (!dat->kernel_stack)
		return -1;
	text = &dat->kernel_stack->text;
	field_line_put(text, "int size", COMMON_SIZE, 4, true);
	field_line_put(text, "unsigned long caller[8]", first_caller_offset(trace),
		       (size_t)PRINTED_FRAMES * trace->long_size, false);
	buffer_put_text(text, "\nprint fmt: \"<stack trace of %d frames>");
	for (unsigned int i = 0; i < PRINTED_FRAMES; i++)
		buffer_put_text(text, "\\n\\t=> %ps");
	buffer_put_text(text, "\", REC->size");
	for (unsigned int i = 0; i < PRINTED_FRAMES; i++)
		buffer_printf(text, ", (void *)REC->caller[%u]", i);
	buffer_put_text(text, "\n");
	return 0;
}

static int declare_text(struct tracedat *dat, struct stored_format **format, const char *system,
			const char *name, const char *title)
{
	*format = formats_add(dat->setup->ctx, &dat->formats, system, name);
	if (!*format)
		return -1;
	field_line_put(&(*format)->text, "int size", COMMON_SIZE, 4, true);
	field_line_put(&(*format)->text, "__data_loc char[] frames", TEXT_LOCATION, 4, true);
	buffer_printf(&(*format)->text, "\nprint fmt: \"%s%%s\", __get_str(frames)\n", title);
	return 0;
}

int stack_events_declare(struct tracedat *dat)
{
	const struct writer_setup *setup = dat->setup;
	bool rows = setup->options->stack_rows;

	if (frame_texts_init(setup->ctx, &dat->frames, setup->symbols,
			     rows ? STYLE_ROW : STYLE_LINE) < 0)
		return -1;
	/* A plugin prints ftrace's kernel_stack in lines, so as a row it goes in another system. */
	if (dat->trace->has_kernel_stacks &&
	    (rows ? declare_text(dat, &dat->kernel_stack, "perf", "kernel_stack", "")
		  : declare_callers(dat)) < 0)
		return -1;
	if (!dat->trace->has_user_stacks)
		return 0;
	return declare_text(dat, &dat->user_stack, "ftrace", "user_stack",
			    rows ? "" : "<user stack trace>");
}

static int write_callers(struct tracedat *dat, const struct event *event)
{
	struct buffer *payload = added_event_begin(&dat->buffers, dat->kernel_stack, event->tid);
	const struct stack *stack = &event->detail->kernel;

	for (size_t i = 0; i < stack->depth; i++)
		if (used_symbols_add(dat->setup->ctx, &dat->symbols, stack->frames[i]) < 0)
			return -1;
	buffer_put_number(payload, stack->depth, 4);
	buffer_put_number(payload, 0, first_caller_offset(dat->trace) - COMMON_SIZE - 4);
	/* All ones ends a stack, and keeps the print format from reading the next event. */
	for (size_t i = 0; i < MAX(stack->depth, PRINTED_FRAMES); i++)
		buffer_put_number(payload, i < stack->depth ? stack->frames[i] : UINT64_MAX,
				  dat->trace->long_size);
	return added_event_write(&dat->buffers, dat->kernel_stack, event->cpu, event->time);
}

/* Puts as many frames from `*next` on as one event can hold: all, unless they are hundreds. */
static int put_frames(struct tracedat *dat, const struct address_space *space,
		      const struct stack *stack, size_t *next)
{
	size_t skipped = dat->frames.style == STYLE_ROW ? strlen(ROW_SEPARATOR) : 0;
	struct buffer *payload = &dat->buffers.payload;
	size_t size = payload->size, frame = *next;

	if (!buffer_reserve(payload, MOST_PAYLOAD + FRAME_TEXT_SLACK))
		return fail_no_memory(dat->setup->ctx);
	/* The room is checked before the frame is fetched, since that counts it. */
	for (; frame < stack->depth && size + FRAME_TEXT_MOST < MOST_PAYLOAD;
	     frame++, skipped = 0) {
		struct span text;

		if (frame_texts_get(&dat->frames, space, stack->frames[frame],
				    stack_frame_is_exact(stack, frame), &text) < 0)
			return -1;
		span_advance(&text, skipped);
		if (text.size <= FRAME_TEXT_SLACK)
			memcpy(payload->data + size, text.data, FRAME_TEXT_SLACK);
		else
			memcpy(payload->data + size, text.data, text.size);
		size += text.size;
	}
	payload->size = size;
	*next = frame;
	return 0;
}

static int write_text(struct tracedat *dat, const struct event *event, struct stored_format *format,
		      const struct address_space *space, const struct stack *stack)
{
	for (size_t first = 0, next = 0; first < stack->depth; first = next) {
		struct buffer *payload = added_event_begin(&dat->buffers, format, event->tid);

		frame_texts_trim(&dat->frames);
		buffer_put_number(payload, 0, TEXT_OFFSET - COMMON_SIZE);
		if (put_frames(dat, space, stack, &next) < 0)
			return -1;
		added_event_end_text(payload, TEXT_LOCATION, TEXT_OFFSET);
		buffer_patch_number(payload, COMMON_SIZE, next - first, 4);
		if (added_event_write(&dat->buffers, format, event->cpu, event->time) < 0)
			return -1;
	}
	return 0;
}

int stack_events_write(struct tracedat *dat, const struct event *event)
{
	const struct event_detail *detail = event->detail;

	if (detail->kernel.depth) {
		dat->writer.wanted_kernel_symbols = true;
		if ((dat->frames.style == STYLE_ROW ? write_text(dat, event, dat->kernel_stack,
								 &KERNEL_SPACE, &detail->kernel)
						    : write_callers(dat, event)) < 0)
			return -1;
	}
	return write_text(dat, event, dat->user_stack, &detail->space, &detail->user);
}
