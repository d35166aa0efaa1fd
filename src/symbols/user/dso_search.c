// SPDX-License-Identifier: MIT
#include "symbols/user/dso_search.h"

#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>

#include "symbols/user/safe_open.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define MOST_CHECKSUMMED_BYTES (INT64_C(4) << 30)

static PRINTF_LIKE(4, 5) int open_below(struct context *ctx, struct elf_file *file,
					const char *root, const char *text, ...)
{
	char path[PATH_MAX], resolved[PATH_MAX];
	va_list arguments;
	int size, found;

	va_start(arguments, text);
	size = vsnprintf(path, sizeof(path), text, arguments);
	va_end(arguments);
	found = root && size < PATH_MAX ? resolve_below(ctx, root, path, resolved) : 0;
	return found > 0 ? elf_file_open(ctx, file, resolved) : found;
}

/*
 * `status` is that of opening the file. Even perf's cache needs the check: its files are hard
 * links, which change with the original.
 */
static int keep_if_built_as(int status, const struct build_id *id, const char *source,
			    struct found_file *found)
{
	if (status <= 0)
		return status;
	found->source = source;
	if (found->file.build_id.size && build_ids_equal(&found->file.build_id, id))
		return 1;
	elf_file_close(&found->file);
	return 0;
}

/* Old perf pads an id of 8 or 16 bytes to 20. Only its own cache has the padded id. */
static struct build_id without_padding(const struct build_id *id)
{
	struct build_id shorter = *id;

	if (id->size == BUILD_ID_MOST && !load32(id->bytes + 16, false))
		shorter.size = load64(id->bytes + 8, false) ? 16 : 8;
	return shorter;
}

static int try_debug_folder(const struct dso_search *search, const struct build_id *id,
			    const char *suffix, const char *source, struct found_file *found)
{
	struct build_id shorter = without_padding(id);
	char text[BUILD_ID_TEXT_SIZE];
	int status;

	if (!search->uses_debug_folder)
		return 0;
	build_id_text(&shorter, text);
	status = open_below(search->ctx, &found->file, search->root,
			    DEBUG_FOLDER "/.build-id/%.2s/%s%s", text, text + 2, suffix);
	return keep_if_built_as(status, id, source, found);
}

struct wanted_file {
	struct context *ctx;
	const struct build_id *id;
	struct found_file *found;
};

static int try_cached_file(void *user, const char *root, const char *path)
{
	const struct wanted_file *wanted = user;
	int status = open_below(wanted->ctx, &wanted->found->file, root, "%s", path);

	return keep_if_built_as(status, wanted->id, "build-id-cache", wanted->found);
}

static int try_caches(const struct dso_search *search, struct cache_query query,
		      struct found_file *found)
{
	struct wanted_file wanted = { search->ctx, query.id, found };

	query.symfs = search->root;
	return search->root ? build_id_cache_search(search->ctx, &query, try_cached_file, &wanted)
			    : 0;
}

static int try_servers(const struct dso_search *search, enum debuginfod_kind kind,
		       const struct build_id *id, struct found_file *found)
{
	struct build_id shorter = without_padding(id);

	if (!search->servers)
		return 0;
	return keep_if_built_as(debuginfod_fetch(search->servers, kind, &shorter, &found->file), id,
				"debuginfod", found);
}

int search_at_path(const struct dso_search *search, const char *path, struct found_file *found)
{
	found->source = "file";
	return *path == '/' ? open_below(search->ctx, &found->file, search->root, "%s", path) : 0;
}

int search_program(const struct dso_search *search, const char *path, const struct build_id *id,
		   struct found_file *found)
{
	bool is_vdso = strcmp(path, VDSO_PATH) == 0;
	struct cache_query query = { .id = id,
				     .file = is_vdso ? "vdso" : "elf",
				     .may_be_bare = true };
	int status = try_caches(search, query, found);

	if (!status && is_vdso && search->root)
		status = keep_if_built_as(elf_file_open_vdso(search->ctx, &found->file), id, "vdso",
					  found);
	if (!status)
		status = try_debug_folder(search, id, "", "file", found);
	return status ? status : try_servers(search, DEBUGINFOD_EXECUTABLE, id, found);
}

static int has_checksum(struct context *ctx, const struct elf_file *file, uint32_t checksum)
{
	uint64_t size = (uint64_t)file->status.st_size;
	uint8_t block[KIB(32)];
	uLong sum = 0;

	if (file->status.st_size > MOST_CHECKSUMMED_BYTES)
		return 0;
	for (uint64_t at = 0; at < size; at += sizeof(block)) {
		size_t count = (size_t)MIN(sizeof(block), size - at);
		int error;

		if (checkpoint(ctx, 0) < 0)
			return -1;
		error = read_at(file->fd, block, count, at);
		if (error)
			return file_trouble(ctx, error);
		sum = crc32(sum, block, (uInt)count);
	}
	return sum == checksum;
}

static int is_debug_file_of(struct context *ctx, const struct elf_file *file,
			    const struct elf_file *program, uint32_t checksum)
{
	if (same_file(&file->status, &program->status))
		return 0;
	if (file->build_id.size && program->build_id.size)
		return build_ids_equal(&file->build_id, &program->build_id);
	return has_checksum(ctx, file, checksum);
}

/* .gnu_debuglink holds a file name, padding to a multiple of four bytes, and that file's CRC-32. */
static int try_debuglink(const struct dso_search *search, const char *path,
			 const struct elf_file *program, struct found_file *found)
{
	static const char *const around[][2] = { { "", "" },
						 { "", "/.debug" },
						 { DEBUG_FOLDER, "" } };
	struct cursor link = { .big_endian = program->header.e_ident[EI_DATA] == ELFDATA2MSB };
	int status = elf_file_read_named(search->ctx, program, ".gnu_debuglink", &link.rest);
	int folder_size = (int)(base_name(path) - path);
	const char *name = cursor_string(&link);
	uint32_t checksum;

	cursor_take(&link, 3 - strlen(name) % 4);
	checksum = cursor_u32(&link);
	if (status <= 0 || link.overrun || strchr(name, '/'))
		return MIN(status, 0);
	found->source = "debug-file";
	for (size_t i = 0; i < ARRAY_SIZE(around) - !search->uses_debug_folder; i++) {
		status = open_below(search->ctx, &found->file, search->root, "%s%.*s%s/%s",
				    around[i][0], folder_size, path, around[i][1], name);
		if (status > 0)
			status = is_debug_file_of(search->ctx, &found->file, program, checksum);
		if (status)
			return status;
		elf_file_close(&found->file);
	}
	return 0;
}

int search_debug_file(const struct dso_search *search, const char *path,
		      const struct elf_file *program, const struct build_id *id,
		      struct found_file *found)
{
	bool has_symbols = elf_file_section(program, ".symtab");
	bool has_dwarf = elf_file_section(program, ".debug_info");
	int status = 0;

	if (has_symbols && has_dwarf)
		return 0;
	if (id->size)
		status = try_debug_folder(search, id, ".debug", "debug-file", found);
	if (!status && id->size)
		status = try_caches(search, (struct cache_query){ .id = id, .file = "debug" },
				    found);
	if (!status)
		status = try_debuglink(search, path, program, found);
	/* The cache may have the program as it was before it was stripped. */
	if (!status && id->size && !has_symbols) {
		status = try_caches(search, (struct cache_query){ .id = id, .file = "elf" }, found);
		if (status > 0 && !elf_file_section(&found->file, ".symtab")) {
			elf_file_close(&found->file);
			status = 0;
		}
	}
	if (!status && id->size && (!has_symbols || search->wants_lines))
		status = try_servers(search, DEBUGINFOD_DEBUGINFO, id, found);
	return status;
}

/* .gnu_debugaltlink holds a path, which may be relative to the file, and then a build id. */
int search_alt_file(const struct dso_search *search, const struct elf_file *debug,
		    struct found_file *found)
{
	struct cursor link = { 0 };
	int status = elf_file_read_named(search->ctx, debug, ".gnu_debugaltlink", &link.rest);
	const char *name = cursor_string(&link), *root = search->root, *path = debug->path;
	struct build_id id = build_id_of(link.rest);
	int folder_size = 0;

	if (status <= 0 || link.overrun || !id.size || !path)
		return MIN(status, 0);
	if (*name != '/' && root && strncmp(path, root, strlen(root)) == 0) {
		path += strlen(root);
		folder_size = (int)(base_name(path) - path);
	}
	status = open_below(search->ctx, &found->file, root, "%.*s%s", folder_size, path, name);
	status = keep_if_built_as(status, &id, "debug-file", found);
	if (!status)
		status = try_debug_folder(search, &id, ".debug", "debug-file", found);
	return status ? status : try_servers(search, DEBUGINFOD_DEBUGINFO, &id, found);
}
