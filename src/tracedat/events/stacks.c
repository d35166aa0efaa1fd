// SPDX-License-Identifier: MIT
#include "tracedat/events/stacks.h"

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
			 sizeof(struct draft_memo));
	short_stacks_init(&stacks->short_stacks, added->setup->ctx, added->setup->symbols,
			  ROW_SEPARATOR);
	stacks->short_stacks.cache.memo_size += sizeof(struct draft_memo);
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

static int write_callers(struct stack_events *stacks, const struct event *event,
			 struct draft_memo *memo)
{
	const struct writer_setup *setup = stacks->added->setup;
	const struct stack *stack = &event->detail->kernel;
	struct buffer *payload = added_event_begin(stacks->added, stacks->kernel_stack, event->tid);

	for (size_t i = 0; !memo->was_seen && i < stack->depth; i++)
		if (used_symbols_add(setup->ctx, stacks->symbols, stack->frames[i]) < 0)
			return -1;
	buffer_put_number(payload, stack->depth, 4);
	buffer_put_zeros(payload, first_caller_offset(setup->trace) - (COMMON_SIZE + 4));
	/* All ones ends a stack, and keeps the print format from reading the next event. */
	for (size_t i = 0; i < MAX(stack->depth, PRINTED_FRAMES); i++)
		buffer_put_number(payload, i < stack->depth ? stack->frames[i] : UINT64_MAX,
				  setup->trace->long_size);
	return added_event_write(stacks->added, stacks->kernel_stack, event->cpu, event->time,
				 memo);
}

/* Appends the frames that fit one event, which is all unless they are hundreds, and counts them. */
static size_t put_frames(const struct frame_texts *texts, const uint64_t *handles, size_t depth,
			 struct buffer *payload)
{
	size_t skipped = texts->style == STYLE_ROW ? strlen(ROW_SEPARATOR) : 0;
	size_t count = 0, size = TEXT_OFFSET;

	for (; count < depth; count++, skipped = 0) {
		struct span text = frame_text(texts, handles[count]);

		size += text.size;
		if (size >= MOST_PAYLOAD)
			break;
		buffer_put(payload, text.data + skipped, text.size - skipped);
	}
	return count;
}

static int write_text(struct stack_events *stacks, const struct event *event,
		      struct stored_format *format, struct known_stack known, size_t depth)
{
	for (size_t done = 0, count; done < depth; done += count) {
		struct buffer *payload = added_event_begin(stacks->added, format, event->tid);

		buffer_put_number(payload, 0, TEXT_OFFSET - COMMON_SIZE);
		count = put_frames(&stacks->frames, known.handles + done, depth - done, payload);
		buffer_put_number(payload, 0, 1);
		buffer_patch_number(payload, COMMON_SIZE, count, 4);
		buffer_patch_number(payload, TEXT_LOCATION,
				    (payload->size - TEXT_OFFSET) << 16 | TEXT_OFFSET, 4);
		if (added_event_write(stacks->added, format, event->cpu, event->time,
				      count == depth ? known.memo : NULL) < 0)
			return -1;
	}
	return 0;
}

static int write_short_row(struct stack_events *stacks, const struct event *event,
			   struct stored_format *format, const struct address_space *space,
			   const struct stack *stack)
{
	struct short_stack *row;
	struct draft_memo *memo;
	struct buffer *payload;

	short_stacks_trim(&stacks->short_stacks);
	if (short_stacks_find(&stacks->short_stacks, space, stack, &row) < 0)
		return -1;
	memo = (struct draft_memo *)row->memo;
	if (draft_can_repeat(stacks->added->draft, memo))
		return added_event_repeat(stacks->added, format, event, memo);
	payload = added_event_begin(stacks->added, format, event->tid);
	buffer_put_number(payload, stack->depth, 4);
	buffer_put_number(payload, 0, 4);
	added_event_put_text(payload, TEXT_LOCATION,
			     interned_key(&stacks->short_stacks.texts, row->text));
	return added_event_write(stacks->added, format, event->cpu, event->time, memo);
}

static int write_stack(struct stack_events *stacks, const struct event *event,
		       struct stored_format *format, const struct address_space *space,
		       const struct stack *stack)
{
	struct known_stack known;

	if (!stack->depth)
		return 0;
	if (stacks->added->setup->options->short_stacks)
		return write_short_row(stacks, event, format, space, stack);
	frame_texts_trim(&stacks->frames);
	if (frame_cache_get_stack(&stacks->frames.cache, space, stack, &known) < 0)
		return -1;
	if (draft_can_repeat(stacks->added->draft, known.memo))
		return added_event_repeat(stacks->added, format, event, known.memo);
	if (format == stacks->kernel_stack && stacks->frames.style != STYLE_ROW)
		return write_callers(stacks, event, known.memo);
	return write_text(stacks, event, format, known, stack->depth);
}

int stack_events_write(struct stack_events *stacks, const struct event *event)
{
	const struct event_detail *detail = event->detail;

	if (write_stack(stacks, event, stacks->kernel_stack, &KERNEL_SPACE, &detail->kernel) < 0)
		return -1;
	return write_stack(stacks, event, stacks->user_stack, &detail->space, &detail->user);
}

void stack_events_count_frames(struct stack_events *stacks)
{
	frame_cache_count(&stacks->frames.cache);
	frame_cache_count(&stacks->short_stacks.cache);
}

void stack_events_free(struct stack_events *stacks)
{
	frame_texts_free(&stacks->frames);
	short_stacks_free(&stacks->short_stacks);
}
