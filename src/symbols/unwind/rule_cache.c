// SPDX-License-Identifier: MIT
/*
 * An address is looked up under its view, then under its file, which serves every process that
 * maps it, and only then in the tables. Most functions have one of a few prologues, so equal rules
 * are shared, and stay in the processor's cache.
 */
#include "symbols/unwind/rule_cache.h"

#include <stdlib.h>

/* At this many different rules, which take 10 MiB at the most, the cache starts afresh. */
#define MOST_RULES 16384

static const struct rule unmapped = { .kind = RULE_UNMAPPED };

static void free_rules(struct rule_cache *cache)
{
	for (size_t i = 0; i < cache->rules.count; i++)
		free(cache->rules.items[i]);
	cache->rules.count = 0;
	table_free(&cache->rule_of_hash);
}

static uint64_t hash_rule(const struct rule *rule)
{
	uint64_t hash = 0;

	for (size_t at = 0; at < rule_size(rule); at += sizeof(hash)) {
		hash ^= load64((const uint8_t *)rule + at, HOST_BIG_ENDIAN);
		hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15;
	}
	return hash;
}

static const struct rule *share_rule(struct rule_cache *cache, const struct rule *rule)
{
	uint64_t hash = hash_rule(rule);
	uint32_t index = table_get(&cache->rule_of_hash, hash);
	struct rule *copy;

	if (index != NO_INDEX && memcmp(cache->rules.items[index], rule, rule_size(rule)) == 0)
		return cache->rules.items[index];
	if (cache->rules.count == MOST_RULES) {
		free_rules(cache);
		memset(cache->by_view, 0, sizeof(cache->by_view));
		memset(cache->by_file, 0, sizeof(cache->by_file));
	}
	copy = allocate_raw(cache->ctx, sizeof(*copy));
	if (!copy || array_push(cache->ctx, &cache->rules, copy) < 0) {
		free(copy);
		return NULL;
	}
	memcpy(copy, rule, sizeof(*copy));
	if (table_set(cache->ctx, &cache->rule_of_hash, hash, cache->rules.count - 1) < 0)
		return NULL;
	return copy;
}

static struct cfi *tables_of(struct rule_cache *cache, uint32_t dso)
{
	size_t index = table_get(&cache->table_of_dso, dso);

	if (index == NO_INDEX) {
		index = cache->tables.count;
		if (array_push(cache->ctx, &cache->tables, (struct cfi){ 0 }) < 0 ||
		    table_set(cache->ctx, &cache->table_of_dso, dso, index) < 0)
			return NULL;
	}
	return &cache->tables.items[index];
}

static const struct rule *read_rule(struct rule_cache *cache, const struct dso_address *where)
{
	struct cfi *cfi = tables_of(cache, where->dso);
	struct dso_code code;
	struct rule rule;

	if (!cfi || checkpoint(cache->ctx, 0) < 0 || dso_find_code(cache->dsos, where, &code) < 0 ||
	    cfi_find_rule(cache->ctx, cfi, &code, &rule) < 0)
		return NULL;
	rule.is_in_vdso = strcmp(dso_path(cache->dsos, where->dso), "[vdso]") == 0;
	return share_rule(cache, &rule);
}

static const struct rule *rule_in_map(struct rule_cache *cache, uint32_t process,
				      const struct map *map, uint64_t address)
{
	struct dso_address where = { .dso = map->dso,
				     .process = process,
				     .address = address,
				     .map_start = map->start,
				     .map_end = map->end,
				     .map_offset = map->file_offset };
	uint64_t offset = address - map->start + map->file_offset;
	struct rule_entry *entry = &cache->by_file[rule_entry_index(map->dso, offset)];

	if (!entry->rule || entry->owner != map->dso || entry->address != offset) {
		const struct rule *rule = read_rule(cache, &where);

		*entry = (struct rule_entry){ map->dso, offset, rule };
	}
	return entry->rule;
}

const struct rule *rule_cache_fill(struct rule_cache *cache, uint32_t process, struct map_view view,
				   uint64_t address)
{
	const struct rule *rule;
	struct map map;
	int found = maps_find(cache->maps, view, address, &map);

	if (found < 0)
		return NULL;
	rule = found ? rule_in_map(cache, process, &map, address) : &unmapped;
	cache->by_view[rule_entry_index(view_key(view), address)] =
		(struct rule_entry){ view_key(view), address, rule };
	return rule;
}

void rule_cache_free(struct rule_cache *cache)
{
	free_rules(cache);
	free(cache->rules.items);
	for (size_t i = 0; i < cache->tables.count; i++)
		cfi_close(&cache->tables.items[i]);
	free(cache->tables.items);
	table_free(&cache->table_of_dso);
}
