// SPDX-License-Identifier: MIT
#include "perf/file/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/unpack.h"
#include "perf/file/identify.h"

/* O_NONBLOCK: a FIFO is waited for in read_some(), where signals are noticed. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

static int fail_open(struct context *ctx, int error)
{
	const char *advice = "";

	if (error == EACCES)
		advice = "; perf lets only the recording's owner read it: run this with sudo, or "
			 "take the file over with `sudo chown -R $USER`";
	else if (error == ENOENT)
		advice = "; name a recording made by `perf record`";
	return fail(ctx, ERROR_INPUT, "cannot open it: %s%s", strerror(error), advice);
}

static int open_in_folder(struct context *ctx, struct input *input, const char *name,
			  struct stat *status)
{
	char path[PATH_MAX];
	int fd;

	if (make_path(ctx, path, "%s/%s", input->folder, name) < 0)
		return -1;
	fd = open(path, OPEN_FLAGS);
	if (fd < 0 && errno == ENOENT && !strcmp(name, "data"))
		return refuse_folder(ctx, input->folder);
	if (fd < 0 || fstat(fd, status) < 0) {
		fail_open(ctx, errno);
	} else if (!S_ISREG(status->st_mode)) {
		set_error(ctx, ERROR_INPUT, "it is not a regular file");
	} else {
		input->mode &= status->st_mode & (status->st_gid == input->group ? 0777 : 0700);
		return fd;
	}
	error_prepend(ctx, "%s: ", name);
	close_quietly(&fd);
	return -1;
}

static int enter_folder(struct context *ctx, struct input *input, const char *path,
			struct stat *status)
{
	close_quietly(&input->main.fd);
	input->is_folder = true;
	/* It is the right to search a folder that lets someone read its files. */
	input->mode = (status->st_mode & 0111) * 6;
	if (make_path(ctx, input->folder, "%s", path) < 0)
		return -1;
	input->main.fd = open_in_folder(ctx, input, "data", status);
	return input->main.fd < 0 ? -1 : 0;
}

static int spill_to(struct context *ctx, struct input *input, const char *path,
		    const struct stat *status, struct spill_file *file)
{
	int source = input->main.fd, result;
	bool is_live = S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode);

	if (!is_live)
		file->preview = NULL;
	interrupt_forgive_one(is_live);
	begin_phase(ctx, "reading", S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0);
	input->is_spilled = true;
	result = spill_input(ctx, source, path, file, &input->main);
	input->is_only_copy = is_live && result == 0;
	interrupt_forgive_one(false);
	close_quietly(&source);
	return result;
}

static int make_plain(struct context *ctx, struct input *input, const char *path,
		      const struct stat *status, struct spill_file *file)
{
	uint8_t first[IDENTIFY_BYTES];
	struct span start = { first, (size_t)MIN((uint64_t)status->st_size, sizeof(first)) };
	int error;

	if (!S_ISREG(status->st_mode) || lseek(input->main.fd, 0, SEEK_CUR) != 0)
		return spill_to(ctx, input, path, status, file);
	error = read_at(input->main.fd, first, start.size, 0);
	if (error)
		return fail(ctx, ERROR_INPUT, "cannot read: %s", file_error_text(error));
	if (wrapper_of(start) != WRAPPER_NONE)
		return spill_to(ctx, input, path, status, file);
	input->main.size = (uint64_t)status->st_size;
	return identify_recording(ctx, start, path);
}

int input_open(struct context *ctx, struct input *input, const char *path, struct spill_file *spill)
{
	bool standard = strcmp(path, "-") == 0;
	struct stat status;

	input->path = path;
	input->name = standard ? "standard input" : path;
	input->main.fd =
		standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, OPEN_FLAGS);
	if (input->main.fd < 0 || fstat(input->main.fd, &status) < 0)
		return fail_open(ctx, errno);
	if (isatty(input->main.fd))
		return fail(ctx, ERROR_INPUT,
			    "it is a terminal; name a recording, or pipe one in with `perf record "
			    "-o -`");
	/* Nothing tells who may read what comes through a pipe, so be as wary as perf. */
	input->mode = S_ISREG(status.st_mode) ? status.st_mode : 0600;
	input->group = status.st_gid;
	if (S_ISDIR(status.st_mode) && enter_folder(ctx, input, path, &status) < 0)
		return -1;
	if (!input->is_folder && !standard && strcmp(base_name(path), "data") == 0)
		folder_of(path, input->folder);
	input->owner = S_ISREG(status.st_mode) ? status.st_uid : geteuid();
	if (S_ISREG(status.st_mode))
		input->modified = (uint64_t)status.st_mtim.tv_sec * 1000000000 +
				  (uint64_t)status.st_mtim.tv_nsec;
	return make_plain(ctx, input, path, &status, spill);
}

void input_release(struct input *input)
{
	if (!input->is_spilled && strcmp(input->path, "-") != 0)
		close_quietly(&input->main.fd);
}

int input_reopen(struct context *ctx, struct input *input)
{
	struct stat status;
	int fd;

	if (input->is_folder)
		return open_in_folder(ctx, input, "data", &status);
	fd = open(input->path, OPEN_FLAGS);
	return fd < 0 ? fail_open(ctx, errno) : fd;
}

static int by_number(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static int collect_data_files(struct context *ctx, struct input *input, DIR *folder)
{
	for (;;) {
		const struct dirent *entry;
		uint32_t number;

		errno = 0;
		entry = readdir(folder);
		if (!entry)
			return errno ? fail_open(ctx, errno) : 0;
		if (!parse_data_file_name(entry->d_name, &number)) {
			if (strncmp(entry->d_name, "data.", 5) == 0 &&
			    (text_ends_with(entry->d_name, ".gz") ||
			     text_ends_with(entry->d_name, ".zst")))
				return fail(ctx, ERROR_UNSUPPORTED,
					    "%s is compressed; unpack it first", entry->d_name);
			continue;
		}
		if (input->data_files.count == LIMIT_DATA_FILES)
			return fail_limit_with(
				ctx, "data files", LIMIT_DATA_FILES,
				"record with fewer threads, as with `perf record --threads=numa`");
		if (array_push(ctx, &input->data_files, number) < 0)
			return -1;
	}
}

int input_list_data_files(struct context *ctx, struct input *input)
{
	DIR *folder = opendir(input->folder);
	int status;

	if (!folder)
		return fail_open(ctx, errno);
	status = collect_data_files(ctx, input, folder);
	closedir(folder);
	array_sort(&input->data_files, by_number);
	return status;
}

int input_open_data_file(struct context *ctx, struct input *input, uint32_t number, uint64_t *size)
{
	struct stat status = { 0 };
	char name[32];
	int fd;

	snprintf(name, sizeof(name), "data.%" PRIu32, number);
	fd = open_in_folder(ctx, input, name, &status);
	*size = fd < 0 ? 0 : (uint64_t)status.st_size;
	return fd;
}

int input_read(struct context *ctx, const struct input *input, uint64_t offset, uint64_t size,
	       struct buffer *bytes)
{
	uint8_t *room;
	int error;

	if (size > LIMIT_SECTION_BYTES)
		return fail_limit_with(
			ctx, "bytes in one section", LIMIT_SECTION_BYTES,
			"fetch the file again in case it is damaged, or record fewer events");
	room = buffer_reserve(bytes, (size_t)size);
	if (!room)
		return fail_no_memory(ctx);
	error = read_at(input->main.fd, room, (size_t)size, input->main.base + offset);
	if (error)
		return fail(ctx, ERROR_INPUT, "cannot read at byte %" PRIu64 ": %s", offset,
			    file_error_text(error));
	bytes->size += (size_t)size;
	return 0;
}

void input_close(struct input *input)
{
	if (input->name && !input->is_spilled)
		close_quietly(&input->main.fd);
	free(input->data_files.items);
}
