// SPDX-License-Identifier: MIT
/* Allocation that reports its own failure, and growing arrays. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "base/context.h"

/* Zeroed, and never NULL for a count of 0. The caller frees. */
MUST_CHECK void *allocate(struct context *ctx, size_t count, size_t size);
/* Not zeroed, for large work areas that may stay mostly untouched. */
MUST_CHECK void *allocate_raw(struct context *ctx, size_t size);
/* `size` bytes and a NUL. The caller frees. */
MUST_CHECK char *copy_text(struct context *ctx, const void *text, size_t size);

/* A zeroed ARRAY(type) is empty; free(array.items) releases it. */
#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

MUST_CHECK int array_grow(struct context *ctx, void *items_pointer, size_t *capacity, size_t size);

/* Appends a copy of the value; 0 or -1. Earlier items may move. */
#define array_push(ctx, array, ...)                                           \
	((array)->count == (array)->capacity &&                               \
			 array_grow(ctx, &(array)->items, &(array)->capacity, \
				    sizeof(__typeof__(*(array)->items))) < 0  \
		 ? -1                                                         \
		 : ((array)->items[(array)->count++] = (__VA_ARGS__), 0))

/* qsort(), but quick on what is sorted already, and safe for the null pointer of an empty array. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define array_sort(array, compare) \
	sort_items((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare)

#endif
