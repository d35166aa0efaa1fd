// SPDX-License-Identifier: MIT
#include "trace/event_types.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"

#define SAMPLE_NAME_SIZE 106

static struct event_type *add_type(struct context *ctx, struct event_types *types, size_t name_size)
{
	struct event_type *type;

	if (types->all.count == LIMIT_FORMATS) {
		(void)fail_limit(ctx, "event formats", LIMIT_FORMATS);
		return NULL;
	}
	type = allocate(ctx, 1, sizeof(*type) + name_size);
	if (!type || array_push(ctx, &types->all, type) < 0) {
		free(type);
		return NULL;
	}
	type->index = (uint32_t)types->all.count - 1;
	return type;
}

struct event_type *event_types_add_tracepoint(struct context *ctx, struct event_types *types,
					      struct format *format)
{
	struct event_type *type = add_type(ctx, types, 0);

	if (!type) {
		format_free(format);
		return NULL;
	}
	type->format = format;
	type->system = format->system;
	type->name = format->name;
	return table_set(ctx, &types->by_format_id, format->id, type->index) < 0 ? NULL : type;
}

struct event_type *event_types_add_sample(struct context *ctx, struct event_types *types,
					  const char *name)
{
	char full[SAMPLE_NAME_SIZE];
	struct event_type *type;

	snprintf(full, sizeof(full), "perf_%s", name);
	for (char *at = full; *at; at++)
		if (!is_word_char(*at))
			*at = '_';
	type = event_types_find(types, "perf", full);
	if (type && !type->format)
		return type;
	type = add_type(ctx, types, sizeof(full));
	if (type) {
		type->kind = EVENT_SAMPLE;
		type->system = "perf";
		type->name = memcpy(type->own_name, full, sizeof(full));
	}
	return type;
}

struct event_type *event_types_add_switch(struct context *ctx, struct event_types *types)
{
	struct event_type *type = event_types_find(types, "sched", "sched_switch");

	if (!type && (type = add_type(ctx, types, 0))) {
		type->kind = EVENT_SWITCH;
		type->system = "sched";
		type->name = "sched_switch";
	}
	return type;
}

struct event_type *event_types_by_format_id(const struct event_types *types, uint64_t id)
{
	uint32_t index = table_get(&types->by_format_id, id);

	return index == NO_INDEX ? NULL : types->all.items[index];
}

struct event_type *event_types_find(const struct event_types *types, const char *system,
				    const char *name)
{
	for (size_t i = 0; i < types->all.count; i++) {
		struct event_type *type = types->all.items[i];

		if (strcmp(type->name, name) == 0 && strcmp(type->system, system) == 0)
			return type;
	}
	return NULL;
}

void event_types_free(struct event_types *types)
{
	for (size_t i = 0; i < types->all.count; i++) {
		format_free(types->all.items[i]->format);
		free(types->all.items[i]);
	}
	free(types->all.items);
	table_free(&types->by_format_id);
}
