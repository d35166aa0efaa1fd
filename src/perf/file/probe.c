// SPDX-License-Identifier: MIT
#include "perf/file/probe.h"

#include <fcntl.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/unpack.h"
#include "perf/file/identify.h"

/* zstd gives nothing until it has a whole block, which is at most 128 KiB. */
#define PROBE_BYTES KIB(256)
#define XZ_MEMORY MIB(128)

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

static size_t unpack_xz(struct span packed, uint8_t plain[IDENTIFY_BYTES])
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, XZ_MEMORY, 0);

	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	stream.next_out = plain;
	stream.avail_out = IDENTIFY_BYTES;
	while (result == LZMA_OK && stream.avail_out)
		result = lzma_code(&stream, LZMA_RUN);
	lzma_end(&stream);
	return IDENTIFY_BYTES - stream.avail_out;
}

/* Returns how much could be unpacked. Why it is no more is of no concern to the conversion. */
static size_t unpack_start(struct span packed, uint8_t plain[IDENTIFY_BYTES])
{
	struct context ctx = { 0 };
	struct unpacker *unpacker;
	size_t size = 0;

	if (wrapper_of(packed) == WRAPPER_NONE)
		return unpack_xz(packed, plain);
	unpacker = unpacker_new(&ctx, wrapper_of(packed));
	if (unpacker && unpacker_run(unpacker, &packed, plain, &size, IDENTIFY_BYTES) < 0)
		size = 0;
	unpacker_free(unpacker);
	return size;
}

static bool is_packed(struct span start)
{
	return wrapper_of(start) != WRAPPER_NONE || starts_as_container(start);
}

static enum content probe_packed(int fd, size_t size)
{
	uint8_t *packed = malloc(size), plain[IDENTIFY_BYTES];
	struct span start = { plain, 0 };

	if (packed && read_at(fd, packed, size, 0) == 0)
		start.size = unpack_start((struct span){ packed, size }, plain);
	free(packed);
	if (starts_with_magic(start))
		return CONTENT_RECORDING;
	return !start.size || is_packed(start) ? CONTENT_HIDDEN : CONTENT_OTHER;
}

/* What root recorded or converted is closed to others, and only the name tells which it is. */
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
		content = probe_packed(fd, (size_t)MIN((uint64_t)status.st_size, PROBE_BYTES));
	close_quietly(&fd);
	return content;
}

/* Such files have no magic of their own, and may be empty. */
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
