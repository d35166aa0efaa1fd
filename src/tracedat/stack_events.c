// SPDX-License-Identifier: MIT
#include "tracedat/stack_events.h"

/* The print format can name only a fixed number of frames. Viewers' function plugin prints all. */
#define PRINTED_FRAMES 8U
/* A __data_loc counts in 16 bits, and such an event still fits a 64 KiB page. */
#define MOST_PAYLOAD (KIB(64) - 64)
#define USER_TEXT_OFFSET 16U
/* "\n=> " NAME "+0x" OFFSET " (" ADDRESS ")" */
#define FRAME_TEXT_BYTES (10 + 2 * 16)

static size_t first_caller_offset(const struct trace *trace)
{
	return ROUND_UP(COMMON_SIZE + 4, (size_t)trace->long_size);
}

static int declare_kernel_stack(struct tracedat *dat)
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
	dat->largest_added_payload =
		MAX(dat->largest_added_payload,
		    first_caller_offset(trace) +
			    MAX(trace->deepest_kernel_stack, PRINTED_FRAMES) * trace->long_size);
	return 0;
}

static size_t frame_text_most(const struct tracedat *dat)
{
	return FRAME_TEXT_BYTES + dat->setup->symbols->maps.longest_name;
}

static int declare_user_stack(struct tracedat *dat)
{
	size_t largest =
		USER_TEXT_OFFSET + dat->trace->deepest_user_stack * frame_text_most(dat) + 1;
	struct buffer *text;

	dat->user_stack = formats_add(dat->setup->ctx, &dat->formats, "ftrace", "user_stack");
	if (!dat->user_stack)
		return -1;
	text = &dat->user_stack->text;
	field_line_put(text, "int size", COMMON_SIZE, 4, true);
	field_line_put(text, "__data_loc char[] frames", USER_TEXT_OFFSET - 4, 4, true);
	buffer_put_text(text, "\nprint fmt: \"<user stack trace>%s\", __get_str(frames)\n");
	dat->largest_added_payload = MAX(dat->largest_added_payload, MIN(largest, MOST_PAYLOAD));
	return 0;
}

int stack_events_declare(struct tracedat *dat)
{
	if (dat->trace->deepest_kernel_stack && declare_kernel_stack(dat) < 0)
		return -1;
	return dat->trace->deepest_user_stack ? declare_user_stack(dat) : 0;
}

static int write_kernel_stack(struct tracedat *dat, const struct event *event)
{
	struct buffer *payload = added_event_begin(&dat->buffers, dat->kernel_stack, event->tid);
	struct stack stack = event->detail->kernel;

	for (size_t i = 0; i < stack.depth; i++)
		if (used_symbols_add(dat->setup->ctx, &dat->symbols, stack.frames[i]) < 0)
			return -1;
	buffer_put_number(payload, stack.depth, 4);
	buffer_put_zeros(payload, first_caller_offset(dat->trace) - COMMON_SIZE - 4);
	/* All ones ends a stack, and keeps the print format from reading the next event. */
	for (size_t i = 0; i < MAX(stack.depth, PRINTED_FRAMES); i++)
		buffer_put_number(payload, i < stack.depth ? stack.frames[i] : UINT64_MAX,
				  dat->trace->long_size);
	return added_event_write(&dat->buffers, dat->kernel_stack, event->cpu, event->time);
}

bool put_user_place(struct buffer *text, const struct tracedat *dat,
		    const struct event_detail *detail, uint64_t address)
{
	const struct map *map =
		maps_find(&dat->setup->symbols->maps, detail->process, detail->user_time, address);

	if (!map)
		return false;
	buffer_put_text(text, names_get(&dat->trace->names, map->name));
	buffer_put_text(text, "+0x");
	buffer_put_hex(text, address - map->start + map->file_offset);
	return true;
}

/* Takes as many frames off `stack` as one event can hold: all, unless they are thousands. */
static int write_user_stack(struct tracedat *dat, const struct event *event, struct stack *stack)
{
	struct buffer *payload = added_event_begin(&dat->buffers, dat->user_stack, event->tid);
	size_t taken = 0;

	buffer_put_zeros(payload, USER_TEXT_OFFSET - COMMON_SIZE);
	while (taken < stack->depth && payload->size + frame_text_most(dat) < MOST_PAYLOAD) {
		uint64_t address = stack->frames[taken++];
		bool mapped;

		buffer_put_text(payload, "\n=> ");
		mapped = put_user_place(payload, dat, event->detail, address);
		buffer_put_text(payload, mapped ? " (" : "");
		buffer_put_hex(payload, address);
		buffer_put_text(payload, mapped ? ")" : "");
	}
	added_event_end_text(payload, USER_TEXT_OFFSET);
	buffer_patch_number(payload, COMMON_SIZE, taken, 4);
	stack->frames += taken;
	stack->depth -= taken;
	return added_event_write(&dat->buffers, dat->user_stack, event->cpu, event->time);
}

int stack_events_write(struct tracedat *dat, const struct event *event)
{
	struct stack user = event->detail->user;

	if (event->detail->kernel.depth && write_kernel_stack(dat, event) < 0)
		return -1;
	while (user.depth)
		if (write_user_stack(dat, event, &user) < 0)
			return -1;
	return 0;
}
