// SPDX-License-Identifier: MIT
#include "tracedat/events/stacks.h"

/* The print format can name only a fixed number of frames. Viewers' function plugin prints all. */
#define PRINTED_FRAMES 8U
/* A __data_loc counts in 16 bits, and such an event still fits a 64 KiB page. */
#define MOST_PAYLOAD (KIB(64) - 64)
/* A stack as text is: int size, the number of its frames; __data_loc char[] frames. */
#define TEXT_LOCATION (COMMON_SIZE + 4U)
#define TEXT_OFFSET (COMMON_SIZE + 8U)
#define SHORT_TEXT 32

struct stack_memo {
	uint32_t text_size; /* if the stack fits one event */
	bool has_symbols;   /* the file's kallsyms has those of its frames */
};

static size_t first_caller_offset(const struct trace *trace)
{
	return ROUND_UP(COMMON_SIZE + 4, (size_t)trace->long_size);
}

static int declare_callers(struct stack_events *stacks)
{
	const struct trace *trace = stacks->added->setup->trace;
	struct buffer *text;

	stacks->kernel_stack = formats_add(stacks->added->setup->ctx, stacks->added->formats,
					   "ftrace", "kernel_stack");
	if (!stacks->kernel_stack)
		return -1;
	text = &stacks->kernel_stack->text;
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

static int declare_text(struct stack_events *stacks, struct stored_format **format,
			const char *system, const char *name, const char *title)
{
	*format = formats_add(stacks->added->setup->ctx, stacks->added->formats, system, name);
	if (!*format)
		return -1;
	field_line_put(&(*format)->text, "int size", COMMON_SIZE, 4, true);
	field_line_put(&(*format)->text, "__data_loc char[] frames", TEXT_LOCATION, 4, true);
	buffer_printf(&(*format)->text, "\nprint fmt: \"%s%%s\", __get_str(frames)\n", title);
	return 0;
}

int stack_events_declare(struct stack_events *stacks, struct added_events *added,
			 struct used_symbols *symbols)
{
	bool rows = added->setup->options->stack_rows;

	*stacks = (struct stack_events){ .added = added, .symbols = symbols };
	frame_texts_init(&stacks->frames, added->setup, rows ? STYLE_ROW : STYLE_LINE,
			 sizeof(struct stack_memo));
	short_stacks_init(&stacks->short_stacks, added->setup->ctx, added->setup->symbols,
			  ROW_SEPARATOR);
	/* A plugin prints ftrace's kernel_stack in lines, so as a row it goes in another system. */
	if (added->setup->trace->has_kernel_stacks &&
	    (rows ? declare_text(stacks, &stacks->kernel_stack, "perf", "kernel_stack", "")
		  : declare_callers(stacks)) < 0)
		return -1;
	if (!added->setup->trace->has_user_stacks)
		return 0;
	return declare_text(stacks, &stacks->user_stack, "ftrace", "user_stack",
			    rows ? "" : "<user stack trace>");
}

static int look_up(struct stack_events *stacks, const struct address_space *space,
		   const struct stack *stack, struct known_stack *known)
{
	return frame_texts_trim(&stacks->frames) < 0
		       ? -1
		       : frame_cache_get_stack(&stacks->frames.cache, space, stack, known);
}

static int write_callers(struct stack_events *stacks, const struct event *event)
{
	const struct writer_setup *setup = stacks->added->setup;
	const struct trace *trace = setup->trace;
	const struct stack *stack = &event->detail->kernel;
	size_t first = first_caller_offset(trace), slots = MAX(stack->depth, PRINTED_FRAMES);
	struct known_stack known;
	struct stack_memo *memo;
	uint8_t *payload;

	if (look_up(stacks, &KERNEL_SPACE, stack, &known) < 0 ||
	    cpu_buffers_reserve(stacks->added->buffers, event->cpu, event->time,
				first + slots * trace->long_size, &payload) < 0)
		return -1;
	memo = known.memo;
	for (size_t i = 0; !memo->has_symbols && i < stack->depth; i++)
		if (used_symbols_add(setup->ctx, stacks->symbols, stack->frames[i]) < 0)
			return -1;
	memo->has_symbols = true;
	stacks->kernel_stack->written++;
	if (!payload)
		return 0;
	put_common_fields(payload, stacks->kernel_stack, row_tid(stacks->added, event->tid),
			  trace->big_endian);
	store32(payload + first - 4, 0, trace->big_endian);
	store32(payload + COMMON_SIZE, (uint32_t)stack->depth, trace->big_endian);
	/* All ones ends a stack, and keeps the print format from reading the next event. */
	for (size_t i = 0; i < slots; i++)
		store_number(payload + first + i * trace->long_size,
			     i < stack->depth ? stack->frames[i] : UINT64_MAX, trace->long_size,
			     trace->big_endian);
	return 0;
}

/* The frames that go into one event: all of a stack, unless they are hundreds. */
struct portion {
	const uint64_t *handles;
	size_t count;
	size_t text_size;
};

static struct portion take_portion(const struct frame_texts *texts, const uint64_t *handles,
				   size_t most)
{
	struct portion portion = { handles, 0, 0 };

	for (; portion.count < most; portion.count++) {
		size_t size = frame_text(texts, handles[portion.count]).size;

		if (TEXT_OFFSET + portion.text_size + size >= MOST_PAYLOAD)
			break;
		portion.text_size += size;
	}
	return portion;
}

/* A short text is copied with what follows it, in one move, as long as a later one covers that. */
static void put_frames(const struct frame_texts *texts, struct portion portion, size_t skipped,
		       uint8_t *at)
{
	uint8_t *end = at + portion.text_size - skipped;

	for (size_t i = 0; i < portion.count; i++, skipped = 0) {
		struct span text = frame_text(texts, portion.handles[i]);

		span_advance(&text, skipped);
		if (text.size <= SHORT_TEXT && end - at >= SHORT_TEXT)
			memcpy(at, text.data, SHORT_TEXT);
		else if (text.size <= FRAME_TEXT_SLACK && end - at >= FRAME_TEXT_SLACK)
			memcpy(at, text.data, FRAME_TEXT_SLACK);
		else
			memcpy(at, text.data, text.size);
		at += text.size;
	}
	*end = '\0';
}

static HOT_INLINE int write_portion(struct stack_events *stacks, const struct event *event,
				    struct stored_format *format, struct portion portion)
{
	size_t skipped = stacks->frames.style == STYLE_ROW ? strlen(ROW_SEPARATOR) : 0;
	size_t size = portion.text_size - skipped + 1;
	bool big_endian = stacks->added->setup->trace->big_endian;
	uint8_t *payload;

	if (cpu_buffers_reserve(stacks->added->buffers, event->cpu, event->time, TEXT_OFFSET + size,
				&payload) < 0)
		return -1;
	format->written++;
	if (!payload)
		return 0;
	put_common_fields(payload, format, row_tid(stacks->added, event->tid), big_endian);
	store32(payload + COMMON_SIZE, (uint32_t)portion.count, big_endian);
	store32(payload + TEXT_LOCATION, (uint32_t)size << 16 | TEXT_OFFSET, big_endian);
	put_frames(&stacks->frames, portion, skipped, payload + TEXT_OFFSET);
	return 0;
}

static int write_short_row(struct stack_events *stacks, const struct event *event,
			   struct stored_format *format, const struct address_space *space,
			   const struct stack *stack)
{
	struct buffer *payload = added_event_begin(stacks->added, format, event->tid);
	uint32_t row;

	if (short_stacks_trim(&stacks->short_stacks) < 0 ||
	    short_stacks_get(&stacks->short_stacks, space, stack, &row) < 0)
		return -1;
	buffer_put_number(payload, stack->depth, 4);
	buffer_put_number(payload, 0, 4);
	added_event_put_text(payload, TEXT_LOCATION, interned_key(&stacks->short_stacks.texts, row));
	return added_event_write(stacks->added, format, event->cpu, event->time);
}

static int write_text(struct stack_events *stacks, const struct event *event,
		      struct stored_format *format, const struct address_space *space,
		      const struct stack *stack)
{
	struct known_stack known;
	struct stack_memo *memo;
	struct portion portion;

	if (stacks->added->setup->options->short_stacks)
		return write_short_row(stacks, event, format, space, stack);
	if (look_up(stacks, space, stack, &known) < 0)
		return -1;
	memo = known.memo;
	if (FAST_PATHS && memo->text_size)
		return write_portion(
			stacks, event, format,
			(struct portion){ known.handles, stack->depth, memo->text_size });
	for (size_t done = 0; done < stack->depth; done += portion.count) {
		portion = take_portion(&stacks->frames, known.handles + done, stack->depth - done);
		if (portion.count == stack->depth)
			memo->text_size = (uint32_t)portion.text_size;
		if (write_portion(stacks, event, format, portion) < 0)
			return -1;
	}
	return 0;
}

int stack_events_write(struct stack_events *stacks, const struct event *event)
{
	const struct event_detail *detail = event->detail;

	if (detail->kernel.depth &&
	    (stacks->frames.style == STYLE_ROW ? write_text(stacks, event, stacks->kernel_stack,
							    &KERNEL_SPACE, &detail->kernel)
					       : write_callers(stacks, event)) < 0)
		return -1;
	return detail->user.depth ? write_text(stacks, event, stacks->user_stack, &detail->space,
					       &detail->user)
				  : 0;
}

int stack_events_count_frames(struct stack_events *stacks)
{
	return frame_cache_count(&stacks->frames.cache) < 0
		       ? -1
		       : frame_cache_count(&stacks->short_stacks.cache);
}

void stack_events_free(struct stack_events *stacks)
{
	frame_texts_free(&stacks->frames);
	short_stacks_free(&stacks->short_stacks);
}
