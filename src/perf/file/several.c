// SPDX-License-Identifier: MIT
#include "perf/file/several.h"

#include <dirent.h>
#include <stdio.h>

#include "base/text.h"
#include "perf/file/damage.h"
#include "perf/file/header.h"
#include "perf/file/identify.h"
#include "perf/file/probe.h"

/* A cut record swallows up to this much of what follows it before the damage shows. */
#define REACH KIB(64)

static bool starts_header(struct span bytes)
{
	if (bytes.size < PIPE_HEADER_SIZE || !starts_with_magic(bytes))
		return false;
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		uint64_t size = load64(bytes.data + MAGIC_SIZE, big_endian);

		if (size == PIPE_HEADER_SIZE || size == SHORT_HEADER_SIZE || size == HEADER_SIZE)
			return true;
	}
	return false;
}

/* Returns 0 if there is none. */
static uint64_t find_header_near(const struct spilled *main_file, uint64_t offset)
{
	uint64_t start = offset > REACH ? offset - REACH : 1;
	uint64_t end = MIN(offset + REACH, main_file->size), found = 0;
	struct buffer bytes = { 0 };
	size_t size = start < end ? (size_t)(end - start) : 0;

	if (buffer_reserve(&bytes, size) &&
	    read_at(main_file->fd, bytes.data, size, main_file->base + start) == 0)
		for (size_t i = 0; !found && i < size; i++)
			if (starts_header((struct span){ bytes.data + i, size - i }))
				found = start + i;
	buffer_free(&bytes);
	return found;
}

bool several_explain_damage(struct perf_file *file, int fd, uint64_t offset)
{
	struct spilled main_file = file->input.main;
	uint64_t second;

	main_file.fd = fd;
	second = find_header_near(&main_file, offset);
	if (second)
		set_error(file->ctx, ERROR_SEVERAL_RECORDINGS,
			  "a second recording starts at byte %" PRIu64 "%s; keep recordings in "
			  "files of their own, and convert them together with `" PROGRAM_NAME
			  " -o OUTPUT a.data b.data`",
			  second, main_file.was_wrapped ? " (unpacked)" : "");
	return second != 0;
}

/* Tapes and `dd conv=sync` pad a file with zeros, which hide nothing. */
static int skip_padding(struct perf_file *file, uint64_t *offset, struct buffer *bytes)
{
	uint64_t size = file->input.main.size;

	while (*offset < size) {
		bytes->size = 0;
		if (checkpoint(file->ctx, 0) < 0 ||
		    input_read(file->ctx, &file->input, *offset, MIN(size - *offset, REACH),
			       bytes) < 0)
			return -1;
		for (size_t i = 0; i < bytes->size; i++, ++*offset)
			if (bytes->data[i])
				return 0;
	}
	return 0;
}

int several_check_tail(struct perf_file *file, uint64_t end)
{
	uint64_t size = file->input.main.size, offset = end;
	struct buffer bytes = { 0 };
	int status = skip_padding(file, &offset, &bytes);

	buffer_free(&bytes);
	if (status < 0 || offset >= size)
		return status;
	if (!several_explain_damage(file, file->input.main.fd, offset))
		(void)fail_at(file, ERROR_DAMAGED, end,
			      "the recording ends there, and %" PRIu64
			      " bytes follow that are no part of it",
			      size - end);
	return damage_note(file, NULL);
}

/* What the names of a folder's recordings have in common. */
struct likeness {
	char first[NAME_MAX + 1];
	size_t count;
	size_t prefix;
	size_t suffix;
};

static void compare_name(struct likeness *like, const char *name)
{
	size_t size = strlen(name), first_size, prefix = 0, suffix = 0;

	if (!like->count++) {
		snprintf(like->first, sizeof(like->first), "%s", name);
		like->prefix = like->suffix = size;
	}
	first_size = strlen(like->first);
	while (prefix < like->prefix && name[prefix] == like->first[prefix])
		prefix++;
	while (suffix < MIN(like->suffix, size) &&
	       name[size - 1 - suffix] == like->first[first_size - 1 - suffix])
		suffix++;
	like->prefix = prefix;
	like->suffix = suffix;
}

/* Cut back to dots, the pattern is the one that a person would type, such as perf.data.* */
static void put_pattern(struct buffer *out, const char *folder, const struct likeness *like)
{
	const char *dot = memrchr(like->first, '.', like->prefix);
	size_t size = strlen(like->first);
	size_t prefix = like->count == 1 ? size : dot ? (size_t)(dot + 1 - like->first) : 0;
	const char *suffix = strchr(like->first + MAX(size - like->suffix, prefix), '.');
	char start[PATH_MAX + NAME_MAX + 2];

	snprintf(start, sizeof(start), "%s%s%.*s", folder, text_ends_with(folder, "/") ? "" : "/",
		 (int)prefix, like->first);
	buffer_put_shell_word(out, start);
	if (like->count > 1)
		buffer_put_text(out, "*");
	if (suffix)
		buffer_put_shell_word(out, suffix);
}

static void compare_recordings(struct context *ctx, const char *path, struct likeness *like)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	char inner[PATH_MAX];

	if (!folder)
		return;
	while (checkpoint(ctx, 0) == 0 && (entry = readdir(folder))) {
		enum content content = CONTENT_OTHER;

		if (snprintf(inner, PATH_MAX, "%s/%s", path, entry->d_name) < PATH_MAX)
			content = probe_file(inner);
		if (content == CONTENT_RECORDING ||
		    (content == CONTENT_HIDDEN && strstr(entry->d_name, ".data")))
			compare_name(like, entry->d_name);
	}
	closedir(folder);
}

int several_refuse_folder(struct context *ctx, const char *path)
{
	struct likeness like = { 0 };
	struct buffer pattern = { 0 };

	compare_recordings(ctx, path, &like);
	if (!like.count)
		return fail(ctx, ERROR_NOT_A_RECORDING,
			    "this folder has no file `data`, so it is not a perf recording");
	put_pattern(&pattern, path, &like);
	set_error(ctx, like.count > 1 ? ERROR_SEVERAL_RECORDINGS : ERROR_NOT_A_RECORDING,
		  "this folder is not a recording, but holds %zu; convert %s with `" PROGRAM_NAME
		  " -o OUTPUT %s`",
		  like.count, like.count > 1 ? "them" : "it", buffer_text(&pattern));
	buffer_free(&pattern);
	return -1;
}
