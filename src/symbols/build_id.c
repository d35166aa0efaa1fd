// SPDX-License-Identifier: MIT
#include "symbols/build_id.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	for (size_t i = 0; i < 2 * (size_t)id->size; i++)
		text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	text[2 * (size_t)id->size] = '\0';
	return text;
}

/* Returns false if the user has no cache. */
static bool find_own_cache(char cache[PATH_MAX])
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (folder && *folder)
		return snprintf(cache, PATH_MAX, "%s", folder) < PATH_MAX;
	return home && snprintf(cache, PATH_MAX, "%s/.debug", home) < PATH_MAX;
}

int build_id_cache_search(const struct cache_query *query,
			  int (*try_file)(void *user, const char *root, const char *path),
			  void *user)
{
	char cache[PATH_MAX], id[BUILD_ID_TEXT_SIZE], entry[128], path[160];
	bool has_cache = find_own_cache(cache);
	int found = 0;

	build_id_text(query->id, id);
	for (int by_link = !query->dso; !found && by_link <= 1; by_link++) {
		if (by_link)
			snprintf(entry, sizeof(entry), ".build-id/%.2s/%s", id, id + 2);
		else
			snprintf(entry, sizeof(entry), "%s/%s", query->dso, id);
		for (int is_bare = 0; !found && is_bare <= query->may_be_bare; is_bare++) {
			snprintf(path, sizeof(path), "/.debug/%s%s%s", entry, is_bare ? "" : "/",
				 is_bare ? "" : query->file);
			if (has_cache)
				found = try_file(user, cache, path + strlen("/.debug"));
			if (!found && query->symfs && *query->symfs)
				found = try_file(user, query->symfs, path);
		}
	}
	return found;
}
