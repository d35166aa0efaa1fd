// SPDX-License-Identifier: MIT
/* The rule for each address that an unwind comes to, kept in bounded memory. */
#ifndef SYMBOLS_UNWIND_RULE_CACHE_H
#define SYMBOLS_UNWIND_RULE_CACHE_H

#include "base/memory.h"
#include "symbols/unwind/cfi.h"
#include "symbols/user/maps.h"

#define RULE_CACHE_BITS 16

/* `owner` is a view for an address in a process, and a DSO for an offset in a file. */
struct rule_entry {
	uint64_t owner;
	uint64_t address;
	const struct rule *rule; /* NULL in a free entry */
};

/* Zero it and set the first three. */
struct rule_cache {
	struct context *ctx;
	struct maps *maps;
	struct dsos *dsos;

	ARRAY(struct cfi) tables;
	struct table table_of_dso;
	ARRAY(struct rule *) rules; /* all different */
	struct table rule_of_hash;
	struct rule_entry by_view[1 << RULE_CACHE_BITS];
	struct rule_entry by_file[1 << RULE_CACHE_BITS];
};

static inline size_t rule_entry_index(uint64_t owner, uint64_t address)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;

	return (size_t)((address ^ owner * golden) * golden >> (64 - RULE_CACHE_BITS));
}

static inline uint64_t view_key(struct map_view view)
{
	return (uint64_t)view.space << 32 | view.map_count;
}

MUST_CHECK const struct rule *rule_cache_fill(struct rule_cache *cache, uint32_t process,
					      struct map_view view, uint64_t address);

/* The result is valid until the next call; NULL means failure. */
static HOT_INLINE const struct rule *rule_cache_get(struct rule_cache *cache, uint32_t process,
						    struct map_view view, uint64_t address)
{
	const struct rule_entry *entry = &cache->by_view[rule_entry_index(view_key(view), address)];

	if (unlikely(entry->address != address || entry->owner != view_key(view) || !entry->rule))
		return rule_cache_fill(cache, process, view, address);
	return entry->rule;
}

void rule_cache_free(struct rule_cache *cache);

#endif
