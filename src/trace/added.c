// SPDX-License-Identifier: MIT
#include "trace/added.h"

#include <limits.h>

#include "base/text.h"
#include "trace/format_text.h"

/* The print format can name only a fixed number of frames. Readers' function plugin prints all. */
#define PRINTED_FRAMES 8U
/* A __data_loc counts in 16 bits, and such an event still fits a 64 KiB page. */
#define MOST_PAYLOAD (KIB(64) - 64)
#define USER_TEXT_OFFSET 16U
/* "\n=> " NAME "+0x" OFFSET " (" ADDRESS ")" */
#define FRAME_TEXT_BYTES (10 + 2 * 16)
#define SAMPLE_TEXT_OFFSET 36U
#define SAMPLE_TEXT_MOST 1024U

static size_t first_caller_offset(const struct trace *trace)
{
	return ROUND_UP(COMMON_SIZE + 4, (size_t)trace->long_size);
}

typedef void (*describe_fn)(struct buffer *text, const struct trace *trace);

static struct format *add_format(struct context *ctx, struct trace *trace, const char *system,
				 const char *name, describe_fn describe, size_t largest_payload)
{
	struct format *format = NULL;
	struct buffer text = { 0 };
	uint16_t id;

	if (formats_pick_id(ctx, &trace->formats, &id) < 0)
		return NULL;
	format_text_begin(&text, name, id);
	describe(&text, trace);
	if (buffer_check(ctx, &text) == 0)
		format = format_parse(ctx, system, buffer_span(&text), trace->long_size);
	buffer_free(&text);
	if (!format)
		return NULL;
	format->origin = FORMAT_ADDED;
	trace->largest_added_payload = MAX(trace->largest_added_payload, largest_payload);
	return formats_add(ctx, &trace->formats, format) < 0 ? NULL : format;
}

static void describe_kernel_stack(struct buffer *text, const struct trace *trace)
{
	format_text_put_field(text, "int size", COMMON_SIZE, 4, true);
	format_text_put_field(text, "unsigned long caller[8]", first_caller_offset(trace),
			      (size_t)PRINTED_FRAMES * trace->long_size, false);
	buffer_put_text(text, "\nprint fmt: \"<stack trace of %d frames>");
	for (unsigned int i = 0; i < PRINTED_FRAMES; i++)
		buffer_put_text(text, "\\n\\t=> %ps");
	buffer_put_text(text, "\", REC->size");
	for (unsigned int i = 0; i < PRINTED_FRAMES; i++)
		buffer_printf(text, ", (void *)REC->caller[%u]", i);
	buffer_put_text(text, "\n");
}

struct format *added_kernel_stack_format(struct context *ctx, struct trace *trace)
{
	size_t depth = MAX(trace->deepest_kernel_stack, PRINTED_FRAMES);

	return add_format(ctx, trace, "ftrace", "kernel_stack", describe_kernel_stack,
			  first_caller_offset(trace) + depth * trace->long_size);
}

static void describe_user_stack(struct buffer *text, const struct trace *trace)
{
	(void)trace;
	format_text_put_field(text, "int size", COMMON_SIZE, 4, true);
	format_text_put_field(text, "__data_loc char[] frames", USER_TEXT_OFFSET - 4, 4, true);
	buffer_put_text(text, "\nprint fmt: \"<user stack trace>%s\", __get_str(frames)\n");
}

static size_t frame_text_most(const struct trace *trace)
{
	return FRAME_TEXT_BYTES + trace->maps.longest_name;
}

struct format *added_user_stack_format(struct context *ctx, struct trace *trace)
{
	size_t largest = USER_TEXT_OFFSET + trace->deepest_user_stack * frame_text_most(trace) + 1;

	return add_format(ctx, trace, "ftrace", "user_stack", describe_user_stack,
			  MIN(largest, MOST_PAYLOAD));
}

static void describe_lost(struct buffer *text, const struct trace *trace)
{
	(void)trace;
	format_text_put_field(text, "u64 count", COMMON_SIZE, 8, false);
	buffer_put_text(text, "\nprint fmt: \"count=%llu\", REC->count\n");
}

struct format *added_lost_format(struct context *ctx, struct trace *trace)
{
	return add_format(ctx, trace, "perf", "perf_lost", describe_lost, COMMON_SIZE + 8);
}

static void describe_sample(struct buffer *text, const struct trace *trace)
{
	(void)trace;
	format_text_put_field(text, "u64 ip", COMMON_SIZE, 8, false);
	format_text_put_field(text, "u64 period", COMMON_SIZE + 8, 8, false);
	format_text_put_field(text, "u64 addr", COMMON_SIZE + 16, 8, false);
	format_text_put_field(text, "__data_loc char[] symbol", SAMPLE_TEXT_OFFSET - 4, 4, true);
	buffer_put_text(text, "\nprint fmt: \"ip=0x%llx symbol=%s period=%llu addr=0x%llx\", "
			      "REC->ip, __get_str(symbol), REC->period, REC->addr\n");
}

struct format *added_sample_format(struct context *ctx, struct trace *trace, const char *name)
{
	struct format *format = NULL;
	struct buffer full = { 0 };

	buffer_printf(&full, "perf_%.100s", name);
	if (*buffer_text(&full) || buffer_check(ctx, &full) == 0)
		format = add_format(ctx, trace, "perf", buffer_text(&full), describe_sample,
				    SAMPLE_TEXT_OFFSET + SAMPLE_TEXT_MOST + 1);
	buffer_free(&full);
	if (format)
		format->origin = FORMAT_SAMPLE;
	return format;
}

static void begin_payload(struct buffer *payload, const struct event *event)
{
	payload->size = 0;
	buffer_put_number(payload, event->format->id, 2);
	buffer_put_zeros(payload, 2);
	buffer_put_number(payload, (uint32_t)event->tid, 4);
}

/* Ends the text that began at `offset`, and points the __data_loc just before it there. */
static void end_text(struct buffer *payload, size_t offset)
{
	buffer_put_zeros(payload, 1);
	buffer_patch_number(payload, offset - 4, (payload->size - offset) << 16 | offset, 4);
}

void added_kernel_stack(struct buffer *payload, const struct trace *trace,
			const struct event *event, struct stack stack)
{
	begin_payload(payload, event);
	buffer_put_number(payload, stack.depth, 4);
	buffer_put_zeros(payload, first_caller_offset(trace) - COMMON_SIZE - 4);
	/* All ones ends a stack, and keeps the print format from reading the next event. */
	for (size_t i = 0; i < MAX(stack.depth, PRINTED_FRAMES); i++)
		buffer_put_number(payload, i < stack.depth ? stack.frames[i] : UINT64_MAX,
				  trace->long_size);
}

static bool describe_user_address(struct buffer *text, const struct trace *trace,
				  const struct event_detail *detail, uint64_t address)
{
	const struct map *map =
		maps_find(&trace->maps, detail->process, detail->user_time, address);

	if (!map)
		return false;
	buffer_put_text(text, names_get(&trace->names, map->name));
	buffer_put_text(text, "+0x");
	buffer_put_hex(text, address - map->start + map->file_offset);
	return true;
}

void added_user_stack(struct buffer *payload, const struct trace *trace, const struct event *event,
		      const struct event_detail *detail, struct stack *stack)
{
	size_t taken = 0;

	begin_payload(payload, event);
	buffer_put_zeros(payload, USER_TEXT_OFFSET - COMMON_SIZE);
	while (taken < stack->depth && payload->size + frame_text_most(trace) < MOST_PAYLOAD) {
		uint64_t address = stack->frames[taken++];
		bool mapped;

		buffer_put_text(payload, "\n=> ");
		mapped = describe_user_address(payload, trace, detail, address);
		buffer_put_text(payload, mapped ? " (" : "");
		buffer_put_hex(payload, address);
		buffer_put_text(payload, mapped ? ")" : "");
	}
	end_text(payload, USER_TEXT_OFFSET);
	buffer_patch_number(payload, COMMON_SIZE, taken, 4);
	stack->frames += taken;
	stack->depth -= taken;
}

void added_lost(struct buffer *payload, const struct event *event, uint64_t count)
{
	begin_payload(payload, event);
	buffer_put_number(payload, count, 8);
}

void added_sample(struct buffer *payload, const struct trace *trace, const struct event *event,
		  const struct event_detail *detail)
{
	begin_payload(payload, event);
	buffer_put_number(payload, detail->ip, 8);
	buffer_put_number(payload, detail->period, 8);
	buffer_put_number(payload, detail->address, 8);
	buffer_put_zeros(payload, 4);
	if (!(detail->in_kernel ? symbols_describe(&trace->symbols, detail->ip, payload)
				: describe_user_address(payload, trace, detail, detail->ip)))
		buffer_put_text(payload, "[unknown]");
	payload->size = MIN(payload->size, SAMPLE_TEXT_OFFSET + SAMPLE_TEXT_MOST);
	end_text(payload, SAMPLE_TEXT_OFFSET);
}
