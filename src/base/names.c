// SPDX-License-Identifier: MIT
#include "base/names.h"

#include "base/limits.h"

static uint64_t fnv1a(const char *text, size_t size)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3;
	return hash;
}

int names_add(struct context *ctx, struct names *names, struct span text, uint32_t *name)
{
	const char *chars = (const char *)text.data;
	size_t size = text.size ? strnlen(chars, text.size) : 0;
	uint64_t hash = fnv1a(chars, size);

	*name = size ? table_get(&names->by_hash, hash) : NO_NAME;
	if (*name == NO_NAME)
		return 0;
	if (*name != NO_INDEX) {
		const char *known = names_get(names, *name);

		if (strncmp(known, chars, size) == 0 && known[size] == '\0')
			return 0;
	}
	if (names->text.size + size > LIMIT_SECTION_BYTES)
		return fail_limit(ctx, "bytes of names", LIMIT_SECTION_BYTES);
	*name = (uint32_t)names->text.size + 1;
	buffer_put(&names->text, chars, size);
	buffer_put_zeros(&names->text, 1);
	if (buffer_check(ctx, &names->text) < 0)
		return -1;
	return table_set(ctx, &names->by_hash, hash, *name);
}

void names_free(struct names *names)
{
	buffer_free(&names->text);
	table_free(&names->by_hash);
}
