// SPDX-License-Identifier: MIT
#include "symbols/user/jit_map.h"

#include <stdio.h>
#include <stdlib.h>

#include "symbols/user/safe_open.h"

bool is_anonymous_memory(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV",
		"[anon:", "[anon_shmem:",   "[heap]",    "[stack",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

int jit_map_parse(struct context *ctx, struct span text, struct functions *functions)
{
	struct line_reader reader = lines_of(text);
	struct span line;

	functions->rule = HIGHEST_RANK_WINS;
	while (read_line(&reader, &line)) {
		uint64_t address, size;

		if (!text_is_hex(text_take_word(&line), &address) ||
		    !text_is_hex(text_take_word(&line), &size))
			continue;
		text_skip_blanks(&line);
		if (checkpoint(ctx, 0) < 0 ||
		    functions_add(ctx, functions, address, size, line) < 0)
			return -1;
	}
	return 0;
}

static int read_map(struct context *ctx, int fd, size_t size, bool is_live,
		    struct functions *functions)
{
	uint8_t *text = allocate_raw(ctx, size);
	int error, status;

	if (!text)
		return -1;
	error = read_at(fd, text, size, 0);
	/* The runtime may be in the middle of its last line, whose name would come out cut. */
	while (!error && is_live && size && text[size - 1] != '\n')
		size--;
	status = error ? file_trouble(ctx, error)
		       : jit_map_parse(ctx, (struct span){ text, size }, functions);
	free(text);
	/* The lines that were left out might have replaced any of the others. */
	if (functions->ranges.all.count == MOST_RANGES)
		ranges_free(&functions->ranges);
	return status;
}

static int add_map(struct context *ctx, struct jit_maps *maps, const char *path, int fd,
		   size_t size, bool is_live)
{
	struct jit_map *map = allocate(ctx, 1, sizeof(*map));

	if (!map || array_push(ctx, &maps->all, map) < 0) {
		free(map);
		return -1;
	}
	map->path = copy_text(ctx, path, strlen(path));
	return map->path && read_map(ctx, fd, size, is_live, &map->functions) == 0 ? 1 : -1;
}

static int load_map(struct context *ctx, struct jit_maps *maps, const char *root, uint32_t process,
		    struct provenance *provenance, struct map_time mapped)
{
	char name[32], path[PATH_MAX];
	struct stat status;
	int fd, found = 1;

	snprintf(name, sizeof(name), "/tmp/perf-%u.map", process);
	/* Anyone can put a link in this computer's own /tmp, so none is followed there. */
	if (provenance)
		memcpy(path, name, sizeof(name));
	else
		found = resolve_below(ctx, root, name, path);
	if (found > 0)
		found = open_regular(ctx, path, &fd, &status);
	if (found <= 0)
		return found;
	if (status.st_size > (off_t)MOST_JIT_MAP_BYTES ||
	    (provenance && !is_jit_map_of(provenance, fd, &status, process, mapped)))
		found = 0;
	else
		found = add_map(ctx, maps, path, fd, (size_t)status.st_size, provenance != NULL);
	close_quietly(&fd);
	return found;
}

int jit_maps_find(struct context *ctx, struct jit_maps *maps, const char *root, uint32_t process,
		  struct provenance *provenance, struct map_time mapped, struct jit_map **map)
{
	uint32_t number = table_get(&maps->by_process, process);

	if (number == NO_INDEX) {
		int found = load_map(ctx, maps, root, process, provenance, mapped);

		number = found > 0 ? (uint32_t)maps->all.count : 0;
		if (found < 0 || table_set(ctx, &maps->by_process, process, number) < 0)
			return -1;
	}
	*map = number ? maps->all.items[number - 1] : NULL;
	return 0;
}

void jit_maps_free(struct jit_maps *maps)
{
	for (size_t i = 0; i < maps->all.count; i++) {
		functions_free(&maps->all.items[i]->functions);
		free(maps->all.items[i]->path);
		free(maps->all.items[i]);
	}
	free(maps->all.items);
	table_free(&maps->by_process);
}
