// SPDX-License-Identifier: MIT
/*
 * Keeps each string of bytes once, and knows it by a small number, its handle. A key can have a
 * value beside it. Handles depend only on the order of the keys, so they may go into a trace.
 */
#ifndef BASE_INTERNER_H
#define BASE_INTERNER_H

#include "base/buffer.h"
#include "base/table.h"

/* No key has this handle. */
#define NO_HANDLE 0

/* Zeroed, it is empty. */
struct interner {
	/* Each is a struct interned, its key, a NUL, padding and its value. */
	struct buffer entries;
	struct table by_hash;
	uint64_t seed;     /* differs each time, so that no file can be made to collide */
	size_t most_bytes; /* of `entries`; 0 stands for LIMIT_SECTION_BYTES */
	struct expected_key {
		uint64_t hash;
		size_t size; /* of the part of its entry that will be read */
	} expected[2];       /* the last is the newest */
};

struct interned {
	uint32_t key_size;
	uint32_t value_size;
	uint8_t key[];
};

#define INTERNED_ALIGNMENT 8

static inline struct interned *interned_at(const struct interner *interner, uint32_t handle)
{
	return (void *)(interner->entries.data + (size_t)(handle - 1) * INTERNED_ALIGNMENT);
}

/* A key and a value are aligned for any number, and stay where they are until a key is added. */
static inline struct span interned_key(const struct interner *interner, uint32_t handle)
{
	const struct interned *entry = interned_at(interner, handle);

	return (struct span){ entry->key, entry->key_size };
}

static inline void *interned_value(const struct interner *interner, uint32_t handle)
{
	struct interned *entry = interned_at(interner, handle);

	return entry->key + ROUND_UP((size_t)entry->key_size + 1, INTERNED_ALIGNMENT);
}

/* Returns 1 if the key is new, and then it has `value_size` zero bytes; 0 if it is known; or -1. */
MUST_CHECK int intern(struct context *ctx, struct interner *interner, struct span key,
		      size_t value_size, uint32_t *handle);
/* NO_HANDLE for a key that is not known. */
uint32_t interner_find(const struct interner *interner, struct span key);
/* Goes through the keys in the order of their adding, from NO_HANDLE to NO_HANDLE. */
uint32_t interner_next(const struct interner *interner, uint32_t handle);

static inline size_t interner_count(const struct interner *interner)
{
	return interner->by_hash.count;
}

/* `seed` is from table_new_seed(). */
uint64_t hash_bytes(struct span key, uint64_t salt, uint64_t seed);
/* As intern(), for a user that hashes all keys itself. */
MUST_CHECK int intern_hashed(struct context *ctx, struct interner *interner, struct span key,
			     uint64_t hash, size_t value_size, uint32_t *handle);
/*
 * Starts to fetch such a key and `value_size` bytes of its value into the processor's cache. That
 * goes on in the second call from now, so the key should be looked up after the third or later.
 */
void interner_expect(struct interner *interner, uint64_t hash, size_t key_size, size_t value_size);

/* Forgets all keys, and keeps their memory for those to come. */
void interner_clear(struct interner *interner);
void interner_free(struct interner *interner);

/* Interns `text` up to its first NUL. "" is NO_NAME. */
#define NO_NAME NO_HANDLE
MUST_CHECK int intern_name(struct context *ctx, struct interner *names, struct span text,
			   uint32_t *name);

static inline const char *interned_name(const struct interner *names, uint32_t name)
{
	return name == NO_NAME ? "" : (const char *)interned_at(names, name)->key;
}

#endif
