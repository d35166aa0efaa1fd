// SPDX-License-Identifier: MIT
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

#define MOST_LINKS 40
/* With the slash, and a number of 64 bits. */
#define TEMPORARY_NAME_MOST (sizeof(TEMPORARY_PREFIX) + 16)
#define COPY_BYTES KIB(256)

static int fail_write(struct context *ctx, const struct output *output, int error)
{
	/* The whole of such a name could push the cause out of the message. */
	if (error == ENAMETOOLONG)
		return fail(ctx, ERROR_OUTPUT, "cannot write %.100s...: %s; choose a shorter one",
			    output->name, strerror(error));
	return fail(ctx, ERROR_OUTPUT, "cannot write %s: %s%s", output->name, strerror(error),
		    error == ENOSPC || error == EDQUOT ? "; make room or write elsewhere" : "");
}

int fail_output(struct context *ctx, const struct output *output, int error)
{
	return output_is_stream(output) ? fail_scratch(ctx, error) : fail_write(ctx, output, error);
}

static int fail_exists(struct context *ctx, const struct output *output)
{
	return fail(ctx, ERROR_OUTPUT_EXISTS, "%s exists; add --force to replace it", output->name);
}

/* Replaces `path` by its target. Returns 0 or an errno, which is EINVAL if it is no link. */
static int follow_link(char path[PATH_MAX])
{
	char target[PATH_MAX];
	ssize_t size = readlink(path, target, sizeof(target));
	size_t kept;

	if (size < 0)
		return errno;
	kept = size && target[0] == '/' ? 0 : (size_t)(base_name(path) - path);
	if (kept + (size_t)size >= PATH_MAX)
		return ENAMETOOLONG;
	memcpy(path + kept, target, (size_t)size);
	path[kept + (size_t)size] = '\0';
	return 0;
}

/* Unlike realpath(), this reaches a target that does not exist yet. Returns 0 or an errno. */
static int follow_links(const char *start, char path[PATH_MAX])
{
	if (snprintf(path, PATH_MAX, "%s", start) >= PATH_MAX)
		return ENAMETOOLONG;
	for (int links = 0; links < MOST_LINKS; links++) {
		int error = follow_link(path);

		if (error)
			return error == EINVAL || (error == ENOENT && *path) ? 0 : error;
	}
	return ELOOP;
}

static int stat_output(const char *path, struct stat *status)
{
	return strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, status) : stat(path, status);
}

/* The folder that a new file at `start` would be in; `path` ends in its name there. */
static bool find_place(const char *start, char path[PATH_MAX], struct stat *status)
{
	char folder[PATH_MAX];

	if (follow_links(start, path) != 0)
		return false;
	folder_of(path, folder);
	return stat(folder, status) == 0;
}

bool output_paths_collide(const char *first, const char *second)
{
	char first_path[PATH_MAX], second_path[PATH_MAX];
	struct stat a, b;

	if (strcmp(first, "-") == 0 && strcmp(second, "-") == 0)
		return true;
	if (stat_output(first, &a) == 0 && stat_output(second, &b) == 0)
		return same_file(&a, &b) && !S_ISCHR(a.st_mode);
	return find_place(first, first_path, &a) && find_place(second, second_path, &b) &&
	       same_file(&a, &b) && strcmp(base_name(first_path), base_name(second_path)) == 0;
}

static int open_file(struct context *ctx, struct output *output, bool exists)
{
	int error = follow_links(output->name, output->path);

	if (error) {
		output->path[0] = '\0';
		return fail_write(ctx, output, error);
	}
	folder_of(output->path, output->folder);
	if (exists && strlen(output->folder) + TEMPORARY_NAME_MOST >= PATH_MAX)
		return fail(ctx, ERROR_OUTPUT,
			    "no temporary name fits beside %.100s; use a shorter path to its "
			    "folder, or write elsewhere",
			    base_name(output->name));
	output->file = create_temporary(output->folder, output->temporary);
	return output->file < 0 ? fail_write(ctx, output, errno) : 0;
}

/* /dev/stdout may lead to a log that is being appended to. That is not ours to replace. */
static int standard_descriptor_behind(const char *path)
{
	struct stat link, target, standard;

	if (strcmp(path, "-") == 0)
		return STDOUT_FILENO;
	if (lstat(path, &link) < 0 || !S_ISLNK(link.st_mode) || stat(path, &target) < 0)
		return -1;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &standard) == 0 && same_file(&standard, &target))
			return fd;
	return -1;
}

int output_open(struct context *ctx, struct output *output, const char *path, bool replace)
{
	int standard = standard_descriptor_behind(path);
	struct stat status;

	*output = (struct output){ .name = path, .replace = replace, .file = -1, .stream = -1 };
	if (standard >= 0) {
		output->name = standard == STDOUT_FILENO ? "standard output" : "standard error";
		output->stream = fcntl(standard, F_DUPFD_CLOEXEC, 0);
	} else if (stat(path, &status) < 0) {
		/* Any other error may be the kernel refusing to follow a stranger's link. */
		return errno == ENOENT ? open_file(ctx, output, false)
				       : fail_write(ctx, output, errno);
	} else if (S_ISREG(status.st_mode)) {
		return replace ? open_file(ctx, output, true) : fail_exists(ctx, output);
	} else if (S_ISBLK(status.st_mode) && !replace) {
		return fail(ctx, ERROR_OUTPUT_EXISTS,
			    "%s is a block device; add --force to write over it", path);
	} else {
		output->stream = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	}
	return output->stream < 0 ? fail_write(ctx, output, errno) : 0;
}

/* The N of a path that leads through /proc/PID/fd/N, as /dev/fd/N does; or -1. */
static int descriptor_named_by(const char *start)
{
	char path[PATH_MAX], folder[PATH_MAX];

	if (snprintf(path, PATH_MAX, "%s", start) >= PATH_MAX)
		return -1;
	for (int links = 0; links < MOST_LINKS; links++) {
		struct span name = span_of(base_name(path));
		struct statfs system;
		uint64_t number;
		bool is_number =
			text_take_number(&name, 10, &number) && !name.size && number <= INT_MAX;

		folder_of(path, folder);
		if (follow_link(path) != 0)
			break;
		if (is_number && statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
			return (int)number;
	}
	return -1;
}

bool output_names_descriptor(const char *path)
{
	return standard_descriptor_behind(path) >= 0 || descriptor_named_by(path) >= 0;
}

int output_open_report(struct context *ctx, struct output *output, const char *path)
{
	int fd = standard_descriptor_behind(path) < 0 ? descriptor_named_by(path) : -1;
	struct stat named, own;

	if (fd < 0)
		return output_open(ctx, output, path, true);
	*output = (struct output){ .name = path, .file = -1, .stream = -1 };
	/* The descriptor may be another process's, such as the standard output of a container. */
	if (stat(path, &named) < 0 || fstat(fd, &own) < 0 || !same_file(&named, &own))
		output->stream = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	else if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return fail(ctx, ERROR_OUTPUT, "cannot write %s: it is open only for reading",
			    path);
	else
		output->stream = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return output->stream < 0 ? fail_write(ctx, output, errno) : 0;
}

void output_set_mode(struct output *output, mode_t mode, gid_t group)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	if (output_is_stream(output) || fstat(output->file, &status) < 0)
		return;
	if (status.st_gid != group) {
		/* Another group splits the users differently, so only what both had is safe. */
		mode_t common = mode >> 3 & mode & 7;

		mode = common << 3 | common;
	}
	/* A file system without modes refuses, and the file is then as private as it can be. */
	(void)fchmod(output->file, (mode | 0600) & 0666 & ~mask);
}

int output_reserve(struct context *ctx, struct output *output, uint64_t size)
{
	if (output_is_stream(output) && (output->file = scratch_open(ctx)) < 0)
		return -1;
	/* This halves the cost of the writes on ext4. If the disk is full, they will say so. */
	(void)fallocate(output->file, 0, 0, (off_t)size);
	return 0;
}

static int write_stream(struct context *ctx, struct output *output, const void *data, size_t size)
{
	return write_all(ctx, output->stream, data, size) < 0 ? fail_write(ctx, output, errno) : 0;
}

static int pad_stream(struct context *ctx, struct output *output, uint64_t offset)
{
	static const uint8_t zeros[4096];

	while (output->size < offset) {
		size_t size = (size_t)MIN(offset - output->size, sizeof(zeros));

		if (write_stream(ctx, output, zeros, size) < 0)
			return -1;
		output->size += size;
	}
	return 0;
}

int output_write(struct context *ctx, struct output *output, struct span bytes, uint64_t offset)
{
	if (output->file >= 0) {
		int error = write_at(output->file, bytes.data, bytes.size, offset);

		if (error)
			return fail_output(ctx, output, error);
	} else if (pad_stream(ctx, output, offset) < 0 ||
		   write_stream(ctx, output, bytes.data, bytes.size) < 0) {
		return -1;
	}
	output->size = MAX(output->size, offset + bytes.size);
	return 0;
}

bool output_rewind(struct output *output)
{
	if (output->file < 0)
		return !output->size;
	output->size = 0;
	if (output_is_stream(output))
		close_quietly(&output->file);
	return output->file < 0 || ftruncate(output->file, 0) == 0;
}

static int copy_to_stream(struct context *ctx, struct output *output)
{
	uint8_t *block = allocate_raw(ctx, COPY_BYTES);
	int status = block ? 0 : -1;

	begin_phase(ctx, "copying", output->size);
	for (uint64_t done = 0; status == 0 && done < output->size; done += COPY_BYTES) {
		size_t size = (size_t)MIN(output->size - done, COPY_BYTES);
		int error = read_at(output->file, block, size, done);

		if (error)
			status = fail_scratch(ctx, error);
		else if (write_stream(ctx, output, block, size) < 0 || checkpoint(ctx, size) < 0)
			status = -1;
	}
	free(block);
	return status;
}

int output_finish(struct context *ctx, struct output *output)
{
	int fd = output_is_stream(output) ? output->stream : output->file;

	if (output->file >= 0 && ftruncate(output->file, (off_t)output->size) < 0)
		return fail_output(ctx, output, errno);
	if (output->file >= 0 && output_is_stream(output) && copy_to_stream(ctx, output) < 0)
		return -1;
	/* NFS reports write errors at any close, and an unnamed file must stay open to be named. */
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0 || close(fd) < 0)
		return fail_write(ctx, output, errno);
	return checkpoint(ctx, 0);
}

/* rename() takes a name, so an unnamed file gets one. Its inode number makes that unique. */
static int name_temporary(struct output *output)
{
	char name[PATH_MAX];
	struct statx folder;
	struct stat status;
	int error;

	/* An append-only folder would take the name, and never let go of it. */
	if (statx(AT_FDCWD, output->folder, 0, 0, &folder) == 0 &&
	    (folder.stx_attributes & STATX_ATTR_APPEND))
		return EPERM;
	if (fstat(output->file, &status) < 0)
		return errno;
	if (snprintf(name, PATH_MAX, "%s/" TEMPORARY_PREFIX "%" PRIx64, output->folder,
		     (uint64_t)status.st_ino) >= PATH_MAX)
		return ENAMETOOLONG;
	error = save_range(output->file, 0, output->size, name);
	if (!error)
		memcpy(output->temporary, name, PATH_MAX);
	return error;
}

/* Without --force an empty file first claims the name, so that nothing else is replaced. */
static int rename_temporary(struct output *output)
{
	int error;

	if (!output->replace) {
		int claim = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (claim < 0)
			return errno;
		close_quietly(&claim);
	}
	if (rename(output->temporary, output->path) == 0) {
		output->temporary[0] = '\0';
		return 0;
	}
	error = errno;
	if (!output->replace)
		unlink(output->path);
	return error;
}

/* A link is whole at once and replaces nothing. Returns 0 or an errno. */
static int put_in_place(struct output *output)
{
	int error = link_descriptor(output->file, output->path);

	if (!error || (error == EEXIST && !output->replace))
		return error;
	/* A folder that Windows shares may refuse to rename an open file. */
	if (output->temporary[0])
		close_quietly(&output->file);
	else if ((error = name_temporary(output)))
		return error;
	return rename_temporary(output);
}

int output_commit(struct context *ctx, struct output *output)
{
	int error = output_is_stream(output) ? 0 : put_in_place(output);

	if (!error)
		return 0;
	if (error == EEXIST && !output->replace)
		return fail_exists(ctx, output);
	if (error == ENOSPC || error == EDQUOT || error == ENAMETOOLONG)
		return fail_write(ctx, output, error);
	return fail(
		ctx, ERROR_OUTPUT,
		"cannot write %s: %s; choose another name, or give - and redirect standard output",
		output->name, file_error_text(error));
}

void output_close(struct output *output)
{
	close_quietly(&output->file);
	close_quietly(&output->stream);
	if (output->temporary[0])
		unlink(output->temporary);
	output->temporary[0] = '\0';
}
