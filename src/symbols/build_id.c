// SPDX-License-Identifier: MIT
#include "symbols/build_id.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"

#define MOST_CONFIG_BYTES MIB(1)

enum cache {
	CACHE_OF_CONFIG,
	CACHE_OF_VARIABLE,
	CACHE_OF_HOME,
	CACHE_COUNT,
};

char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	for (size_t i = 0; i < 2 * (size_t)id->size; i++)
		text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	text[2 * (size_t)id->size] = '\0';
	return text;
}

/* A value ends at a comment, unless that is in quotes. A backslash keeps the next character. */
static void copy_value(struct span text, char value[PATH_MAX])
{
	size_t size = 0, kept = 0;
	bool is_quoted = false;

	for (size_t i = 0; i < text.size && size < PATH_MAX - 1; i++) {
		uint8_t c = text.data[i];

		if (!is_quoted && (c == '#' || c == ';'))
			break;
		if (c == '"')
			is_quoted = !is_quoted;
		else
			value[size++] = (char)(c == '\\' && i + 1 < text.size ? text.data[++i] : c);
		if (is_quoted || c > ' ')
			kept = size;
	}
	value[kept] = '\0';
}

static bool is_name(struct span text, const char *name)
{
	struct span word = text_take_word(&text);

	return word.size == strlen(name) && !strncasecmp((const char *)word.data, name, word.size);
}

/* Sets `folder` to the last "dir = VALUE" under "[buildid]", if the file is there and has one. */
static int read_config(struct context *ctx, const char *path, char folder[PATH_MAX])
{
	struct buffer text = { 0 };
	int status = read_file(ctx, path, MOST_CONFIG_BYTES, &text);
	struct line_reader lines = lines_of(buffer_span(&text));
	bool is_in_section = false;

	for (struct span line; status == 0 && read_line(&lines, &line);) {
		if (text_take_prefix(&line, "["))
			is_in_section = is_name(text_take_until(&line, ']'), "buildid");
		if (is_in_section && is_name(text_take_until(&line, '='), "dir")) {
			text_skip_blanks(&line);
			copy_value(line, folder);
		}
	}
	buffer_free(&text);
	if (status < 0 && ctx->error.code != ERROR_INPUT && ctx->error.code != ERROR_LIMIT)
		return -1;
	error_clear(ctx);
	return 0;
}

/* The path is "" if the variable is not set. */
static void path_from_variable(char path[PATH_MAX], const char *name, const char *suffix)
{
	const char *value = getenv(name);

	if (!value || !*value || snprintf(path, PATH_MAX, "%s%s", value, suffix) >= PATH_MAX)
		path[0] = '\0';
}

/* PERF_CONFIG names perf's only configuration. Otherwise the user's overrides the system's. */
static int find_configured_cache(struct context *ctx, char folder[PATH_MAX])
{
	char config[PATH_MAX];

	folder[0] = '\0';
	path_from_variable(config, "PERF_CONFIG", "");
	if (!config[0]) {
		if (read_config(ctx, "/etc/perfconfig", folder) < 0)
			return -1;
		path_from_variable(config, "HOME", "/.perfconfig");
	}
	return config[0] ? read_config(ctx, config, folder) : 0;
}

int build_id_cache_search(struct context *ctx, const struct cache_query *query,
			  int (*try_file)(void *user, const char *root, const char *path),
			  void *user)
{
	char caches[CACHE_COUNT][PATH_MAX], id[BUILD_ID_TEXT_SIZE], entry[128], path[160];
	int found = find_configured_cache(ctx, caches[CACHE_OF_CONFIG]);

	path_from_variable(caches[CACHE_OF_VARIABLE], "PERF_BUILDID_DIR", "");
	path_from_variable(caches[CACHE_OF_HOME], "HOME", "/.debug");
	build_id_text(query->id, id);
	for (int by_link = !query->dso; !found && by_link <= 1; by_link++) {
		if (by_link)
			snprintf(entry, sizeof(entry), ".build-id/%.2s/%s", id, id + 2);
		else
			snprintf(entry, sizeof(entry), "%s/%s", query->dso, id);
		for (int is_bare = 0; !found && is_bare <= query->may_be_bare; is_bare++) {
			snprintf(path, sizeof(path), "/.debug/%s%s%s", entry, is_bare ? "" : "/",
				 is_bare ? "" : query->file);
			for (size_t i = 0; !found && i < CACHE_COUNT; i++)
				if (caches[i][0])
					found = try_file(user, caches[i], path + strlen("/.debug"));
			if (!found && query->symfs && *query->symfs)
				found = try_file(user, query->symfs, path);
		}
	}
	return found;
}
