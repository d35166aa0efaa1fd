// SPDX-License-Identifier: MIT
#include "tracedat/formats/stored.h"

#include <stdlib.h>

#include "base/text.h"
#include "tracedat/formats/text.h"

/* KernelShark shows blank rows for higher ids. */
#define HIGHEST_VISIBLE_ID 32767U

static struct stored_format *store(struct context *ctx, struct stored_formats *formats,
				   struct stored_format format)
{
	struct stored_format *stored = allocate(ctx, 1, sizeof(*stored));

	if (!stored || array_push(ctx, &formats->all, stored) < 0) {
		free(stored);
		return NULL;
	}
	*stored = format;
	return stored;
}

static int replace(struct stored_format *stored, struct writer *writer,
		   const struct writer_setup *setup, const char *hazard)
{
	if (writer_replace_format(writer, setup, stored->recorded, hazard) < 0)
		return -1;
	free(stored->divisors);
	stored->divisors = NULL;
	stored->text.size = 0;
	format_text_put_plain(&stored->text, stored->recorded);
	return 0;
}

static int store_tracepoint(struct stored_formats *formats, struct writer *writer,
			    const struct writer_setup *setup, const struct event_type *type)
{
	const struct format *format = type->format;
	struct divisors divisors = { 0 };
	struct buffer text = { 0 };
	const char *hazard =
		format_hazard(format, format_text_put_recorded(&text, format), &divisors);
	struct stored_format *stored = NULL;

	/* No event needs such a format, so it is left out. */
	if (hazard && !type->samples && !text.failed) {
		buffer_free(&text);
		return 0;
	}
	if (buffer_check(setup->ctx, &text) == 0)
		stored = store(setup->ctx, formats,
			       (struct stored_format){ format->id, format->system, format->name,
						       text, .recorded = format });
	if (!stored) {
		buffer_free(&text);
		return -1;
	}
	formats->by_type[type->index] = stored;
	if (hazard)
		return replace(stored, writer, setup, hazard);
	if (!divisors.any)
		return 0;
	stored->divisors = allocate(setup->ctx, 1, sizeof(divisors));
	if (!stored->divisors)
		return -1;
	*stored->divisors = divisors;
	formats->has_divisors = true;
	return 0;
}

int formats_store_recorded(struct stored_formats *formats, struct writer *writer,
			   const struct writer_setup *setup)
{
	const struct event_types *types = &setup->trace->types;

	formats->by_type = allocate(setup->ctx, types->all.count, sizeof(struct stored_format *));
	if (!formats->by_type)
		return -1;
	for (size_t i = 0; i < types->all.count; i++) {
		const struct event_type *type = types->all.items[i];

		if (!type->format)
			continue;
		/* Viewers take the common fields from the lowest id, so ours come last. */
		formats->next_free_id = MAX(formats->next_free_id, type->format->id + 1U);
		if (table_set(setup->ctx, &formats->taken_ids, type->format->id, 0) < 0)
			return -1;
		/* KernelShark picks its wake-up event by the formats that are there. */
		if (setup->selection->keeps_type[i] &&
		    store_tracepoint(formats, writer, setup, type) < 0)
			return -1;
	}
	return 0;
}

int formats_check_event(struct stored_formats *formats, struct writer *writer,
			const struct writer_setup *setup, const struct event *event)
{
	struct stored_format *stored = formats->by_type[event->type->index];
	const char *hazard;

	if (!stored || !stored->divisors)
		return 0;
	hazard = payload_hazard(stored->recorded, stored->divisors, event->payload,
				setup->trace->big_endian);
	return hazard ? replace(stored, writer, setup, hazard) : 0;
}

static bool is_free(const struct stored_formats *formats, uint32_t id)
{
	return table_get(&formats->taken_ids, id) == NO_INDEX;
}

static int pick_id(struct context *ctx, struct stored_formats *formats, uint16_t *id)
{
	for (uint32_t tries = 0; tries < HIGHEST_VISIBLE_ID; tries++) {
		uint32_t next = formats->next_free_id;

		if (next == 0 || next > HIGHEST_VISIBLE_ID)
			next = 1;
		/* The id after is kept free: viewers invent `blktrace` right after `user_stack`. */
		formats->next_free_id = next + 2;
		if (is_free(formats, next - 1) && is_free(formats, next) &&
		    is_free(formats, next + 1)) {
			*id = (uint16_t)next;
			return table_set(ctx, &formats->taken_ids, next, 0);
		}
	}
	return fail(ctx, ERROR_LIMIT,
		    "no event id is free for the events that are to be added; record fewer events, "
		    "or add --format perfetto");
}

struct stored_format *formats_add(struct context *ctx, struct stored_formats *formats,
				  const char *system, const char *name)
{
	struct stored_format format = { .system = system, .name = name, .is_added = true }, *stored;

	if (pick_id(ctx, formats, &format.id) < 0 || !(stored = store(ctx, formats, format)))
		return NULL;
	format_text_begin(&stored->text, name, format.id);
	return stored;
}

static int by_system_and_id(const void *left, const void *right)
{
	const struct stored_format *a = *(const struct stored_format *const *)left;
	const struct stored_format *b = *(const struct stored_format *const *)right;
	int order = strcmp(a->system, b->system);

	return order ? order : COMPARE(a->id, b->id);
}

/* u32 count, then for each a u64 size and the text. */
static void put_list(struct buffer *out, const struct stored_format **formats, size_t count)
{
	buffer_put_number(out, count, 4);
	for (size_t i = 0; i < count; i++) {
		buffer_put_number(out, formats[i]->text.size, 8);
		buffer_put(out, formats[i]->text.data, formats[i]->text.size);
		out->failed |= formats[i]->text.failed;
	}
}

/* u32 count, then for each its name and its list. */
static void put_systems(struct buffer *out, const struct stored_format **formats, size_t count)
{
	size_t start = out->size, systems = 0;

	buffer_put_zeros(out, 4);
	for (size_t first = 0, next = 0; first < count; first = next, systems++) {
		while (next < count && strcmp(formats[next]->system, formats[first]->system) == 0)
			next++;
		buffer_put_escaped(out, formats[first]->system, ESCAPE_FOR_TERMINAL);
		buffer_put_zeros(out, 1);
		put_list(out, formats + first, next - first);
	}
	buffer_patch_number(out, start, systems, 4);
}

void formats_put(struct buffer *out, const struct stored_formats *formats, bool of_ftrace)
{
	const struct stored_format **chosen =
		calloc(formats->all.count + 1, sizeof(struct stored_format *));
	size_t count = 0;

	if (!chosen) {
		out->failed = true;
		return;
	}
	for (size_t i = 0; i < formats->all.count; i++)
		if ((strcmp(formats->all.items[i]->system, "ftrace") == 0) == of_ftrace)
			chosen[count++] = formats->all.items[i];
	sort_items(chosen, count, sizeof(struct stored_format *), by_system_and_id);
	if (of_ftrace)
		put_list(out, chosen, count);
	else
		put_systems(out, chosen, count);
	free(chosen);
}

void formats_free(struct stored_formats *formats)
{
	for (size_t i = 0; i < formats->all.count; i++) {
		buffer_free(&formats->all.items[i]->text);
		free(formats->all.items[i]->divisors);
		free(formats->all.items[i]);
	}
	free(formats->all.items);
	free(formats->by_type);
	table_free(&formats->taken_ids);
}
