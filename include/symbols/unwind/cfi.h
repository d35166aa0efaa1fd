// SPDX-License-Identifier: MIT
/*
 * Call-frame information (CFI): a file's unwind tables, turned into rules that can be applied
 * without libdw. The rule for each address that an unwind comes to is cached, in bounded memory.
 */
#ifndef SYMBOLS_UNWIND_CFI_H
#define SYMBOLS_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "base/interner.h"
#include "base/memory.h"
#include "symbols/unwind/registers.h"
#include "symbols/user/dso.h"
#include "symbols/user/jit.h"
#include "symbols/user/maps.h"

enum location_kind {
	LOCATION_UNKNOWN,
	LOCATION_AT_CFA,   /* in memory, at the CFA plus `offset` */
	LOCATION_CFA,      /* the value is the CFA plus `offset` */
	LOCATION_REGISTER, /* the value is that of the slot `base` plus `offset` */
	LOCATION_AT_EXPRESSION,
	LOCATION_EXPRESSION,
};

/* Where a value of the caller's is. It has no padding, so that rules can be compared as bytes. */
struct location {
	uint8_t kind;
	uint8_t slot; /* that the value belongs in */
	uint8_t base;
	uint8_t unused;
	uint32_t op_count;
	union {
		uint64_t offset;
		const Dwarf_Op *ops; /* valid until rule_cache_free() */
	};
};

enum rule_kind {
	RULE_UNMAPPED, /* the address is not code */
	RULE_NONE,     /* no unwind table covers it */
	RULE_JIT,      /* nor this, but a runtime made it, and those keep a frame pointer */
	RULE_OUTERMOST,
	RULE_CALL,
	RULE_SIGNAL,
};

/* How to get from the frame at one address to its caller's. Other registers keep their values. */
struct rule {
	uint8_t kind;
	bool is_in_vdso;
	uint16_t saved_count;
	uint16_t elf_arch;
	/* If not 0, all of `saved` lie whole within so many bytes below the CFA. */
	uint16_t save_area;
	uint64_t saved_slots; /* a bit for each */
	struct location cfa;
	struct location sp;
	struct location return_address;
	struct location saved[REGISTER_SLOTS];
};

#define RULE_CACHE_BITS 16

/* `owner` is a view for an address in a process, and a DSO for an offset in a file. */
struct rule_entry {
	uint64_t owner;
	uint64_t address;
	uint32_t rule; /* a handle in `rules`; NO_HANDLE in a free entry */
};

/* Zero it and set the first four. */
struct rule_cache {
	struct context *ctx;
	struct maps *maps;
	struct dsos *dsos;
	struct jit *jit; /* may be NULL */

	ARRAY(struct cfi) files;
	struct table file_of_dso;
	/* Each is kept once. Most functions have one of a few prologues, so there are few. */
	struct interner rules;
	struct rule_entry by_view[1 << RULE_CACHE_BITS];
	struct rule_entry by_file[1 << RULE_CACHE_BITS];
};

static inline size_t rule_entry_index(uint64_t owner, uint64_t address)
{
	return (size_t)((address ^ owner * GOLDEN_RATIO) * GOLDEN_RATIO >> (64 - RULE_CACHE_BITS));
}

static inline uint64_t view_key(struct map_view view)
{
	return (uint64_t)view.space << 32 | view.map_count;
}

/* Returns a handle, or NO_HANDLE on failure. */
MUST_CHECK uint32_t rule_cache_fill(struct rule_cache *cache, uint32_t process,
				    struct map_view view, uint64_t address);

/* The result has only `saved_count` locations, and lasts until the next call. NULL on failure. */
static HOT_INLINE const struct rule *rule_cache_get(struct rule_cache *cache, uint32_t process,
						    struct map_view view, uint64_t address)
{
	const struct rule_entry *entry = &cache->by_view[rule_entry_index(view_key(view), address)];
	uint32_t rule = entry->rule;

	if (unlikely(entry->address != address || entry->owner != view_key(view) || !rule) &&
	    !(rule = rule_cache_fill(cache, process, view, address)))
		return NULL;
	return (const struct rule *)interned_key(&cache->rules, rule).data;
}

void rule_cache_free(struct rule_cache *cache);

#endif
