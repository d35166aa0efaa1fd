// SPDX-License-Identifier: MIT
#include "tracedat/stack_events.h"

/* The print format can name only a fixed number of frames. Viewers' function plugin prints all. */
#define PRINTED_FRAMES 8U
/* A __data_loc counts in 16 bits, and such an event still fits a 64 KiB page. */
#define MOST_PAYLOAD (KIB(64) - 64)
/* A stack as text is: int size, the number of its frames; __data_loc char[] frames. */
#define TEXT_LOCATION (COMMON_SIZE + 4U)
#define TEXT_OFFSET (COMMON_SIZE + 8U)
#define SHORT_TEXT 32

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

static struct known_stack *look_up(struct tracedat *dat, const struct stack_key *key)
{
	return frame_texts_trim(&dat->frames) < 0 ? NULL
						  : stack_cache_get(&dat->frames.stacks, key);
}

static int write_callers(struct tracedat *dat, const struct event *event,
			 const struct stack_key *key)
{
	const struct trace *trace = dat->trace;
	const struct stack *stack = key->stack;
	size_t first = first_caller_offset(trace), slots = MAX(stack->depth, PRINTED_FRAMES);
	struct known_stack *known = look_up(dat, key);
	uint8_t *payload;

	if (!known || cpu_buffers_reserve(&dat->buffers, event->cpu, event->time,
					  first + slots * trace->long_size, &payload) < 0)
		return -1;
	/* The note says that the stack's symbols are in the file's table. */
	for (size_t i = 0; !known->note && i < stack->depth; i++)
		if (used_symbols_add(dat->setup->ctx, &dat->symbols, stack->frames[i]) < 0)
			return -1;
	known->note = true;
	dat->kernel_stack->written++;
	if (!payload)
		return 0;
	put_common_fields(payload, dat->kernel_stack, event->tid, trace->big_endian);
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
struct stretch {
	const uint64_t *handles;
	size_t count;
	size_t text_size;
};

static struct stretch take_stretch(const struct frame_texts *texts, const uint64_t *handles,
				   size_t most)
{
	struct stretch stretch = { handles, 0, 0 };

	for (; stretch.count < most; stretch.count++) {
		size_t size = frame_text(texts, handles[stretch.count]).size;

		if (TEXT_OFFSET + stretch.text_size + size >= MOST_PAYLOAD)
			break;
		stretch.text_size += size;
	}
	return stretch;
}

/* A short text is copied with what follows it, in one move, as long as a later one covers that. */
static void put_frames(const struct frame_texts *texts, struct stretch stretch, size_t skipped,
		       uint8_t *at)
{
	uint8_t *end = at + stretch.text_size - skipped;

	for (size_t i = 0; i < stretch.count; i++, skipped = 0) {
		struct span text = frame_text(texts, stretch.handles[i]);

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

static HOT_INLINE int write_stretch(struct tracedat *dat, const struct event *event,
				    struct stored_format *format, struct stretch stretch)
{
	size_t skipped = dat->frames.style == STYLE_ROW ? strlen(ROW_SEPARATOR) : 0;
	size_t size = stretch.text_size - skipped + 1;
	bool big_endian = dat->trace->big_endian;
	uint8_t *payload;

	if (cpu_buffers_reserve(&dat->buffers, event->cpu, event->time, TEXT_OFFSET + size,
				&payload) < 0)
		return -1;
	format->written++;
	if (!payload)
		return 0;
	put_common_fields(payload, format, event->tid, big_endian);
	store32(payload + COMMON_SIZE, (uint32_t)stretch.count, big_endian);
	store32(payload + TEXT_LOCATION, (uint32_t)size << 16 | TEXT_OFFSET, big_endian);
	put_frames(&dat->frames, stretch, skipped, payload + TEXT_OFFSET);
	return 0;
}

static int write_text(struct tracedat *dat, const struct event *event, struct stored_format *format,
		      const struct stack_key *key)
{
	struct known_stack *known = look_up(dat, key);
	const struct stack *stack = key->stack;
	struct stretch stretch;

	if (!known)
		return -1;
	/* The note is the size of the text, for a stack that fits one event. */
	if (FAST_PATHS && known->note)
		return write_stretch(dat, event, format,
				     (struct stretch){ known_stack_handles(known), stack->depth,
						       (size_t)known->note });
	for (size_t done = 0; done < stack->depth; done += stretch.count) {
		stretch = take_stretch(&dat->frames, known_stack_handles(known) + done,
				       stack->depth - done);
		if (stretch.count == stack->depth)
			known->note = stretch.text_size;
		if (write_stretch(dat, event, format, stretch) < 0)
			return -1;
	}
	return 0;
}

static int write_kernel_stack(struct tracedat *dat, const struct event *event)
{
	const struct address_space space = KERNEL_SPACE;
	struct stack_key key = stack_cache_key(&dat->frames.stacks, &space, &event->detail->kernel);

	dat->writer.wanted_kernel_symbols = true;
	return dat->frames.style == STYLE_ROW ? write_text(dat, event, dat->kernel_stack, &key)
					      : write_callers(dat, event, &key);
}

int stack_events_write(struct tracedat *dat, const struct event *event)
{
	const struct event_detail *detail = event->detail;
	struct stack_key user;

	if (!detail->user.depth)
		return detail->kernel.depth ? write_kernel_stack(dat, event) : 0;
	user = stack_cache_key(&dat->frames.stacks, &detail->space, &detail->user);
	if (detail->kernel.depth && write_kernel_stack(dat, event) < 0)
		return -1;
	return write_text(dat, event, dat->user_stack, &user);
}
