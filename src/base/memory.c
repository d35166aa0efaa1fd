// SPDX-License-Identifier: MIT
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void *checked(struct context *ctx, void *memory)
{
	if (!memory)
		(void)fail_no_memory(ctx);
	return memory;
}

void *allocate(struct context *ctx, size_t count, size_t size)
{
	return checked(ctx, calloc(MAX(count, 1), size));
}

void *allocate_raw(struct context *ctx, size_t size)
{
	return checked(ctx, malloc(MAX(size, 1)));
}

char *copy_text(struct context *ctx, const void *text, size_t size)
{
	char *copy = allocate(ctx, size + 1, 1);

	if (copy && size)
		memcpy(copy, text, size);
	return copy;
}

int array_grow(struct context *ctx, void *items_pointer, size_t *capacity, size_t size)
{
	size_t larger = *capacity + *capacity / 2 + 8;
	void *items;

	memcpy(&items, items_pointer, sizeof(items));
	items = reallocarray(items, larger, size);
	if (!items)
		return fail_no_memory(ctx);
	memcpy(items_pointer, &items, sizeof(items));
	*capacity = larger;
	return 0;
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	const char *bytes = items;

	for (size_t i = 1; i < count; i++) {
		if (compare(bytes + (i - 1) * size, bytes + i * size) > 0) {
			qsort(items, count, size, compare);
			return;
		}
	}
}
