// SPDX-License-Identifier: MIT
/* Binary search. */
#ifndef BASE_SEARCH_H
#define BASE_SEARCH_H

#include <stdbool.h>

#include "base/compiler.h"

/* Counts the items for which `is_before` holds. They must all stand at the array's start. */
static HOT_INLINE size_t count_before(const void *items, size_t count, size_t size,
				      bool (*is_before)(const void *item, const void *key),
				      const void *key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (is_before((const char *)items + middle * size, key))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#define array_count_before(array, is_before, key)                                         \
	count_before((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), \
		     is_before, key)

#endif
