// SPDX-License-Identifier: MIT
#include "trace/formats.h"

#include <stdlib.h>

#include "base/limits.h"

/* KernelShark shows blank rows for higher ids. */
#define HIGHEST_VISIBLE_ID 32767U

int formats_add(struct context *ctx, struct formats *formats, struct format *format)
{
	int status = formats->all.count < LIMIT_FORMATS
			     ? array_push(ctx, &formats->all, format)
			     : fail_limit(ctx, "event formats", LIMIT_FORMATS);

	if (status < 0) {
		format_free(format);
		return -1;
	}
	format->index = (uint32_t)formats->all.count - 1;
	/* Readers take the common fields from the lowest id, which had best be the kernel's. */
	if (format->origin == FORMAT_TRACEPOINT)
		formats->next_free_id = MAX(formats->next_free_id, format->id + 1U);
	return table_set(ctx, &formats->by_id, format->id, format->index);
}

struct format *formats_by_id(const struct formats *formats, uint64_t id)
{
	uint32_t index = table_get(&formats->by_id, id);

	return index == NO_INDEX ? NULL : formats->all.items[index];
}

struct format *formats_selected(const struct formats *formats, const char *system, const char *name)
{
	for (size_t i = 0; i < formats->all.count; i++)
		if (formats->all.items[i]->selected &&
		    format_is(formats->all.items[i], system, name))
			return formats->all.items[i];
	return NULL;
}

uint64_t formats_written(const struct formats *formats, enum format_origin origin)
{
	uint64_t count = 0;

	for (size_t i = 0; i < formats->all.count; i++)
		if (formats->all.items[i]->origin == origin)
			count += formats->all.items[i]->written;
	return count;
}

int formats_pick_id(struct context *ctx, struct formats *formats, uint16_t *id)
{
	for (uint32_t tries = 0; tries < HIGHEST_VISIBLE_ID; tries++) {
		uint32_t next = formats->next_free_id;

		if (next == 0 || next > HIGHEST_VISIBLE_ID)
			next = 1;
		/* The id after is kept free: readers invent `blktrace` right after `user_stack`. */
		formats->next_free_id = next + 2;
		if (!formats_by_id(formats, next) && !formats_by_id(formats, next + 1) &&
		    !formats_by_id(formats, next - 1)) {
			*id = (uint16_t)next;
			return 0;
		}
	}
	return fail(ctx, ERROR_LIMIT, "no event id is free for the events that are to be added");
}

void formats_free(struct formats *formats)
{
	for (size_t i = 0; i < formats->all.count; i++)
		format_free(formats->all.items[i]);
	free(formats->all.items);
	table_free(&formats->by_id);
}
