// SPDX-License-Identifier: MIT
#include "perf/file/identify.h"

#include <dirent.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/unpack.h"

/* zstd gives nothing until it has a whole block, which is at most 128 KiB. */
#define PROBE_BYTES KIB(256)
#define MOST_XZ_MEMORY MIB(128)

static const struct foreign_kind {
	size_t offset;
	const char *magic;
	const char *name;
	const char *unpack;
} foreign_kinds[] = {
	{ 0, "\xfd\x37zXZ", "compressed with xz", "xz -dc" },
	{ 0, "BZh", "compressed with bzip2", "bzip2 -dc" },
	{ 0, "\x04\x22\x4d\x18", "compressed with lz4", "lz4 -dc" },
	{ 0, "\x89LZO", "compressed with lzop", "lzop -dc" },
	{ 0, "LZIP", "compressed with lzip", "lzip -dc" },
	{ 0, "7z\xbc\xaf", "a 7-Zip archive", "7z x" },
	{ 0, "\x1f\x8b", "compressed twice", "gzip -dcf" },
	{ 0, "\x28\xb5\x2f\xfd", "compressed twice", "zstd -dcf" },
	{ 0, "PK\x03\x04", "a zip archive", "unzip" },
	{ 257, "ustar", "a tar archive", "tar -xf" },
	{ 0, "\x17\x08\x44tracing", "already a trace.dat", NULL },
};

static int fail_foreign(struct context *ctx, const struct foreign_kind *kind, const char *path)
{
	struct buffer word = { 0 };

	buffer_put_shell_word(&word, path);
	if (!kind->unpack)
		set_error(ctx, ERROR_NOT_A_RECORDING,
			  "this is %s, not a perf.data; open it with `trace-cmd report -i %s`",
			  kind->name, buffer_text(&word));
	else
		set_error(ctx, ERROR_NOT_A_RECORDING, "this is %s; unpack it first: `%s %s%s`",
			  kind->name, kind->unpack, buffer_text(&word),
			  strstr(kind->unpack, "-dc") ? " >unpacked.data" : "");
	buffer_free(&word);
	return -1;
}

/* A file that ends inside the magic counts as a recording that was cut short. */
static bool agrees_with_magic(struct span start)
{
	static const char *const magics[] = { "PERFILE2", "2ELIFREP", "PERFFILE", "ELIFFREP" };

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (span_starts_with(start, magics[i], MIN(start.size, MAGIC_SIZE)))
			return true;
	return false;
}

bool starts_with_magic(struct span start)
{
	return start.size >= MAGIC_SIZE && agrees_with_magic(start);
}

static const struct foreign_kind *foreign_kind_of(struct span start)
{
	for (size_t i = 0; i < ARRAY_SIZE(foreign_kinds); i++) {
		struct cursor cursor = cursor_over(start, false);

		cursor_take(&cursor, foreign_kinds[i].offset);
		if (!cursor.overrun && text_take_prefix(&cursor.rest, foreign_kinds[i].magic))
			return &foreign_kinds[i];
	}
	return NULL;
}

int identify_recording(struct context *ctx, struct span start, const char *path)
{
	const struct foreign_kind *kind = foreign_kind_of(start);

	if (!start.size)
		return fail(ctx, ERROR_NOT_A_RECORDING,
			    "it is empty, not a perf.data; see whether `perf record` failed");
	if (agrees_with_magic(start))
		return 0;
	if (kind)
		return fail_foreign(ctx, kind, path);
	return fail(ctx, ERROR_NOT_A_RECORDING,
		    "this is not a perf.data file; make one with `perf record -e "
		    "sched:sched_switch -a`");
}

bool parse_data_file_name(const char *name, uint32_t *number)
{
	struct span text = span_of(name);
	uint64_t value;

	if (!text_take_prefix(&text, "data.") || (text.size > 1 && text.data[0] == '0') ||
	    !text_take_number(&text, 10, &value) || text.size || value >= UINT32_MAX)
		return false;
	*number = (uint32_t)value;
	return true;
}

static bool unpack_xz_start(struct span packed, uint8_t plain[IDENTIFY_BYTES], size_t *size)
{
	lzma_stream stream = { .next_in = packed.data,
			       .avail_in = packed.size,
			       .avail_out = IDENTIFY_BYTES };
	lzma_ret result = lzma_stream_decoder(&stream, MOST_XZ_MEMORY, 0);

	stream.next_out = plain;
	while (result == LZMA_OK && stream.avail_out)
		result = lzma_code(&stream, LZMA_RUN);
	lzma_end(&stream);
	*size = IDENTIFY_BYTES - stream.avail_out;
	return *size || result == LZMA_STREAM_END;
}

/* Returns whether the start could be unpacked. An error here is not an error of the conversion. */
static bool unpack_start(struct span packed, uint8_t plain[IDENTIFY_BYTES], size_t *size)
{
	struct context ctx = { 0 };
	struct unpacker *unpacker;
	bool is_unpacked;

	*size = 0;
	if (wrapper_of(packed) == WRAPPER_NONE)
		return unpack_xz_start(packed, plain, size);
	unpacker = unpacker_new(&ctx, wrapper_of(packed));
	is_unpacked = unpacker &&
		      unpacker_step(unpacker, &packed, plain, size, IDENTIFY_BYTES) == 0 &&
		      (*size || unpacker_is_finished(unpacker));
	unpacker_free(unpacker);
	return is_unpacked;
}

static bool is_packed(struct span start)
{
	const struct foreign_kind *kind = foreign_kind_of(start);

	return wrapper_of(start) != WRAPPER_NONE || (kind && kind->unpack);
}

static enum content probe_start(struct span start)
{
	uint8_t plain[IDENTIFY_BYTES];

	if (is_packed(start)) {
		if (!unpack_start(start, plain, &start.size))
			return CONTENT_HIDDEN;
		start.data = plain;
	}
	if (starts_with_magic(start))
		return CONTENT_RECORDING;
	return is_packed(start) ? CONTENT_HIDDEN : CONTENT_OTHER;
}

enum content probe_range(int fd, uint64_t offset, uint64_t size)
{
	size_t wanted = (size_t)MIN(size, PROBE_BYTES);
	uint8_t *bytes = malloc(wanted);
	enum content content = CONTENT_HIDDEN;

	if (bytes && read_at(fd, bytes, wanted, offset) == 0)
		content = probe_start((struct span){ bytes, wanted });
	free(bytes);
	return content;
}

/* An unreadable file may be root's recording or root's old trace. Only its name tells which. */
static enum content guess_by_name(const char *name)
{
	return strstr(name, ".data") || !strcmp(name, "data") ? CONTENT_HIDDEN : CONTENT_OTHER;
}

static enum content probe_content(const char *path)
{
	uint8_t first[IDENTIFY_BYTES];
	struct span start = { first, 0 };
	enum content content = CONTENT_OTHER;
	struct stat status;
	int fd;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return CONTENT_OTHER;
	start.size = (size_t)MIN((uint64_t)status.st_size, sizeof(first));
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0 || read_at(fd, first, start.size, 0) != 0)
		content = guess_by_name(base_name(path));
	else if (starts_with_magic(start))
		content = CONTENT_RECORDING;
	else if (is_packed(start))
		content = probe_range(fd, 0, (uint64_t)status.st_size);
	close_quietly(&fd);
	return content;
}

/* data.N and the files in kcore_dir have no magic, so the `data` beside them is looked at. */
static bool is_part_of_folder(const char *path)
{
	char folder[PATH_MAX], header[PATH_MAX];
	const char *name = "data";
	uint32_t number;

	folder_of(path, folder);
	if (strcmp(base_name(folder), "kcore_dir") == 0)
		name = "../data";
	else if (!parse_data_file_name(base_name(path), &number))
		return false;
	return snprintf(header, PATH_MAX, "%s/%s", folder, name) < PATH_MAX &&
	       probe_content(header) != CONTENT_OTHER;
}

enum content probe_file(const char *path)
{
	char resolved[PATH_MAX];
	struct stat status;
	enum content content;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return CONTENT_OTHER;
	if (realpath(path, resolved))
		path = resolved;
	content = probe_content(path);
	return content == CONTENT_OTHER && is_part_of_folder(path) ? CONTENT_PART : content;
}

static bool folder_includes(const char *path, const struct stat *target)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	struct stat status;
	bool found;

	if (!folder)
		return false;
	found = fstatat(dirfd(folder), "kcore_dir/kallsyms", &status, 0) == 0 &&
		same_file(&status, target);
	while (!found && (entry = readdir(folder))) {
		uint32_t number;

		found = (!strcmp(entry->d_name, "data") ||
			 parse_data_file_name(entry->d_name, &number)) &&
			fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
			same_file(&status, target);
	}
	closedir(folder);
	return found;
}

bool input_includes(const char *path, const char *output)
{
	struct stat source, target;
	char folder[PATH_MAX];

	if ((strcmp(path, "-") ? stat(path, &source) : fstat(STDIN_FILENO, &source)) < 0 ||
	    (strcmp(output, "-") ? stat(output, &target) : fstat(STDOUT_FILENO, &target)) < 0)
		return false;
	if (same_file(&source, &target))
		return !S_ISCHR(source.st_mode) && !S_ISSOCK(source.st_mode);
	if (S_ISDIR(source.st_mode))
		return folder_includes(path, &target);
	folder_of(path, folder);
	return strcmp(base_name(path), "data") == 0 && folder_includes(folder, &target);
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

int refuse_folder(struct context *ctx, const char *path)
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
