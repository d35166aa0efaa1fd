// SPDX-License-Identifier: MIT
#include "base/interner.h"

#include "base/limits.h"

/* A word has a multiplication of its own, or the next could undo a change of its top bit. */
static uint64_t mix(uint64_t hash, uint64_t word, uint64_t seed)
{
	hash ^= word * (seed * seed);
	return (hash << 32 | hash >> 32) * seed;
}

/* Two chains of multiplications are worked out side by side. */
uint64_t hash_bytes(struct span key, uint64_t salt, uint64_t seed)
{
	uint64_t even = key.size * seed, odd = salt * seed;

	for (; key.size >= 16; span_advance(&key, 16)) {
		even = mix(even, load64(key.data, HOST_BIG_ENDIAN), seed);
		odd = mix(odd, load64(key.data + 8, HOST_BIG_ENDIAN), seed);
	}
	for (; key.size >= 4; span_advance(&key, 4))
		even = mix(even, load32(key.data, HOST_BIG_ENDIAN), seed);
	for (; key.size; span_advance(&key, 1))
		odd = mix(odd, *key.data, seed);
	return mix(mix(even, 0, seed), odd, seed);
}

/* Keys with one hash take the numbers after it. `*hash` is left at the key's, or at a free one. */
static uint32_t probe(const struct interner *interner, struct span key, uint64_t *hash)
{
	uint32_t handle;

	for (; (handle = table_get(&interner->by_hash, *hash)) != NO_INDEX; ++*hash) {
		const struct interned *known = interned_at(interner, handle);

		if (known->key_size == key.size &&
		    (!key.size || memcmp(known->key, key.data, key.size) == 0))
			return handle;
	}
	return NO_HANDLE;
}

static size_t entry_size(size_t key_size, size_t value_size)
{
	return sizeof(struct interned) + ROUND_UP(key_size + 1, INTERNED_ALIGNMENT) +
	       ROUND_UP(value_size, INTERNED_ALIGNMENT);
}

int intern_hashed(struct context *ctx, struct interner *interner, struct span key, uint64_t hash,
		  size_t value_size, uint32_t *handle)
{
	struct interned head = { (uint32_t)key.size, (uint32_t)value_size };
	struct buffer *entries = &interner->entries;
	size_t most_bytes = interner->most_bytes ? interner->most_bytes : LIMIT_SECTION_BYTES;

	*handle = probe(interner, key, &hash);
	if (*handle != NO_HANDLE)
		return 0;
	if (entries->size + key.size > most_bytes)
		return fail_limit(ctx, "bytes of names", most_bytes);
	if (!buffer_reserve(entries, entry_size(key.size, value_size)))
		return fail_no_memory(ctx);
	*handle = (uint32_t)(entries->size / INTERNED_ALIGNMENT) + 1;
	buffer_put(entries, &head, sizeof(head));
	buffer_put(entries, key.data, key.size);
	buffer_put_zeros(entries, entry_size(key.size, value_size) - sizeof(head) - key.size);
	return table_set(ctx, &interner->by_hash, hash, *handle) < 0 ? -1 : 1;
}

int intern(struct context *ctx, struct interner *interner, struct span key, size_t value_size,
	   uint32_t *handle)
{
	if (!interner->seed)
		interner->seed = table_new_seed(interner);
	return intern_hashed(ctx, interner, key, hash_bytes(key, 0, interner->seed), value_size,
			     handle);
}

void interner_expect(struct interner *interner, uint64_t hash, size_t key_size, size_t value_size)
{
	struct expected_key oldest = interner->expected[0];
	uint32_t handle;

	if (!interner_count(interner))
		return;
	__builtin_prefetch(&interner->by_hash.slots[table_home(&interner->by_hash, hash)]);
	interner->expected[0] = interner->expected[1];
	interner->expected[1] = (struct expected_key){ hash, entry_size(key_size, value_size) };
	handle = table_get(&interner->by_hash, oldest.hash);
	if (handle == NO_INDEX)
		return;
	for (size_t at = 0; at < oldest.size; at += 64)
		__builtin_prefetch((const char *)interned_at(interner, handle) + at);
	__builtin_prefetch((const char *)interned_at(interner, handle) + oldest.size - 1);
}

uint32_t interner_find(const struct interner *interner, struct span key)
{
	uint64_t hash = hash_bytes(key, 0, interner->seed);

	return probe(interner, key, &hash);
}

uint32_t interner_next(const struct interner *interner, uint32_t handle)
{
	size_t next = handle + 1;

	if (handle != NO_HANDLE) {
		const struct interned *entry = interned_at(interner, handle);

		next = handle + entry_size(entry->key_size, entry->value_size) / INTERNED_ALIGNMENT;
	}
	return (next - 1) * INTERNED_ALIGNMENT < interner->entries.size ? (uint32_t)next
									: NO_HANDLE;
}

void interner_clear(struct interner *interner)
{
	interner->entries.size = 0;
	table_clear(&interner->by_hash);
}

void interner_free(struct interner *interner)
{
	buffer_free(&interner->entries);
	table_free(&interner->by_hash);
}

int intern_name(struct context *ctx, struct interner *names, struct span text, uint32_t *name)
{
	text.size = text.size ? strnlen((const char *)text.data, text.size) : 0;
	*name = NO_NAME;
	return text.size && intern(ctx, names, text, 0, name) < 0 ? -1 : 0;
}
