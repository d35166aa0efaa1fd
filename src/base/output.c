// SPDX-License-Identifier: MIT
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

#define MOST_LINKS 40
#define COPY_BYTES KIB(256)

/* Linux reports it from 5.8 on, and older headers lack it. */
#ifndef STATX_ATTR_MOUNT_ROOT
#define STATX_ATTR_MOUNT_ROOT 0x2000
#endif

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

/* Unlike realpath(), this reaches a target that does not exist yet. Returns 0 or an errno. */
static int follow_links(const char *start, char path[PATH_MAX])
{
	if (snprintf(path, PATH_MAX, "%s", start) >= PATH_MAX)
		return ENAMETOOLONG;
	for (int links = 0; links < MOST_LINKS; links++) {
		char target[PATH_MAX];
		ssize_t size = readlink(path, target, sizeof(target));
		size_t kept;

		if (size < 0)
			return errno == EINVAL || (errno == ENOENT && *path) ? 0 : errno;
		kept = size && target[0] == '/' ? 0 : (size_t)(base_name(path) - path);
		if (kept + (size_t)size >= PATH_MAX)
			return ENAMETOOLONG;
		memcpy(path + kept, target, (size_t)size);
		path[kept + (size_t)size] = '\0';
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

static int link_unnamed(struct output *output, const char *path)
{
	return link_descriptor(output->file, path);
}

static int create_named(struct output *output, const char *path)
{
	output->file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return output->file < 0 ? -1 : 0;
}

static int create_unnamed(struct output *output)
{
	output->file = open(output->folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
	return output->file < 0 ? -1 : 0;
}

/* `take` is one of link_unnamed() and create_named(). */
static int take_temporary_name(struct output *output, int (*take)(struct output *, const char *))
{
	for (unsigned int attempt = 0; attempt < 100; attempt++) {
		if (snprintf(output->temporary, PATH_MAX, "%s/.perf-data-to-tracedat.%ld.%u",
			     output->folder, (long)getpid(), attempt) >= PATH_MAX)
			errno = ENAMETOOLONG;
		else if (take(output, output->temporary) == 0)
			return 0;
		if (errno != EEXIST)
			break;
	}
	output->temporary[0] = '\0';
	return -1;
}

static void drop_temporary_name(struct output *output)
{
	if (output->temporary[0])
		unlink(output->temporary);
	output->temporary[0] = '\0';
}

/* An attribute that the kernel or the file system does not report counts as absent. */
static bool has_attribute(const char *path, uint64_t attribute)
{
	struct statx status;

	return statx(AT_FDCWD, path, 0, 0, &status) == 0 && (status.stx_attributes & attribute);
}

static bool is_guarded_by_sticky_folder(const struct output *output)
{
	struct stat folder, file;

	return stat(output->folder, &folder) == 0 && (folder.st_mode & S_ISVTX) &&
	       stat(output->path, &file) == 0 && file.st_uid != geteuid();
}

/* Why the file at `output->path` cannot be replaced, and what to do; NULL if it can. */
static const char *obstacle_to_replacing(const struct output *output)
{
	if (has_attribute(output->path, STATX_ATTR_MOUNT_ROOT))
		return "it is a mount point; give - in its place and redirect standard output to "
		       "it, or mount its folder";
	/*
	 * rmdir() never removes a file, but before it says so Linux applies the rules of rename().
	 * So the kernel itself judges capabilities, user namespaces and swap files.
	 */
	if (rmdir(output->path) == 0 || errno != EPERM)
		return NULL;
	if (has_attribute(output->path, STATX_ATTR_IMMUTABLE))
		return "it is immutable; run chattr -i on it, or choose another name";
	if (has_attribute(output->path, STATX_ATTR_APPEND))
		return "it is append-only; run chattr -a on it, or choose another name";
	if (has_attribute(output->folder, STATX_ATTR_IMMUTABLE))
		return "its folder is immutable; run chattr -i on that, or write elsewhere";
	if (has_attribute(output->folder, STATX_ATTR_APPEND))
		return "its folder is append-only; run chattr -a on that, or choose another name";
	if (is_guarded_by_sticky_folder(output))
		return "it belongs to another user, and its folder is sticky; have its owner "
		       "remove it, or choose another name";
	return "it is in use for swap, or its owner is unknown to this mount; choose another name";
}

static int fail_create(struct context *ctx, const struct output *output, int error)
{
	if (error == ENAMETOOLONG)
		return fail(ctx, ERROR_OUTPUT,
			    "no temporary name fits beside %.100s: %s; use a shorter path to its "
			    "folder, or write elsewhere",
			    base_name(output->name), strerror(error));
	if (has_attribute(output->folder, STATX_ATTR_IMMUTABLE))
		return fail(ctx, ERROR_OUTPUT,
			    "cannot write %s: its folder is immutable; run chattr -i on that, or "
			    "write elsewhere",
			    output->name);
	return fail_write(ctx, output, error);
}

/*
 * Naming takes hard links, and /proc or a privilege. It works once for a file, so the trial has a
 * file of its own. Only a file that replaces another needs a temporary name to fit.
 */
static bool unnamed_files_work(struct output *output, bool exists)
{
	bool work =
		create_unnamed(output) == 0 && (take_temporary_name(output, link_unnamed) == 0 ||
						(errno == ENAMETOOLONG && !exists));

	drop_temporary_name(output);
	close_quietly(&output->file);
	return work;
}

/*
 * Some file systems cannot rename at all, and those of Windows refuse characters such as the
 * colon only when a name is made. The trial's name ends in the real one, unless that is too long.
 */
static int try_renaming(struct context *ctx, struct output *output)
{
	const char *name = base_name(output->path);
	long longest = pathconf(output->folder, _PC_NAME_MAX);
	char trial[PATH_MAX];
	int error = 0;

	if (longest > 0 && strlen(name) > (size_t)longest)
		return fail_write(ctx, output, ENAMETOOLONG);
	if (take_temporary_name(output, create_named) < 0)
		return fail_create(ctx, output, errno);
	close_quietly(&output->file);
	if (snprintf(trial, PATH_MAX, "%s.%s", output->temporary, name) < PATH_MAX) {
		if (rename(output->temporary, trial) == 0)
			memcpy(output->temporary, trial, PATH_MAX);
		else if (errno != ENAMETOOLONG)
			error = errno;
	}
	drop_temporary_name(output);
	if (error)
		return fail(ctx, ERROR_OUTPUT,
			    "cannot write %s: its file system renames no file to such a name (%s); "
			    "choose a plainer name, or give - and redirect standard output",
			    output->name, strerror(error));
	return 0;
}

/* A pipe can be read only once, so what would stop output_commit() must show here. */
static int open_file(struct context *ctx, struct output *output, const char *path, bool exists)
{
	int error = follow_links(path, output->path);
	const char *obstacle;

	if (error) {
		output->path[0] = '\0';
		return fail_write(ctx, output, error);
	}
	folder_of(output->path, output->folder);
	if (exists && (obstacle = obstacle_to_replacing(output)))
		return fail(ctx, ERROR_OUTPUT, "cannot replace %s: %s", output->name, obstacle);
	/* An append-only folder would keep any temporary name for good. */
	if (has_attribute(output->folder, STATX_ATTR_APPEND) || unnamed_files_work(output, exists))
		return create_unnamed(output) < 0 ? fail_create(ctx, output, errno) : 0;
	if (try_renaming(ctx, output) < 0)
		return -1;
	return take_temporary_name(output, create_named) < 0 ? fail_create(ctx, output, errno) : 0;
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
		return errno == ENOENT ? open_file(ctx, output, path, false)
				       : fail_write(ctx, output, errno);
	} else if (S_ISREG(status.st_mode)) {
		return replace ? open_file(ctx, output, path, true) : fail_exists(ctx, output);
	} else if (S_ISBLK(status.st_mode) && !replace) {
		return fail(ctx, ERROR_OUTPUT_EXISTS,
			    "%s is a block device; add --force to write over it", path);
	} else {
		output->stream = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	}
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
	/* Only a hint, though it halves the cost of the writes on ext4: they report for themselves.
	 */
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

static bool means_unsupported(int error)
{
	return error == EINVAL || error == ENOSYS || error == EOPNOTSUPP || error == EPERM ||
	       error == EACCES;
}

/* An empty file holds the name for an instant, so the rename replaces nothing but that. */
static int claim_and_rename(const char *from, const char *to)
{
	int claim = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int error;

	if (claim < 0)
		return -1;
	close_quietly(&claim);
	if (rename(from, to) == 0)
		return 0;
	error = errno;
	unlink(to);
	errno = error;
	return -1;
}

/* NFS has no RENAME_NOREPLACE. VirtualBox's folders and some of FUSE have no links either. */
static int rename_without_replacing(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (!means_unsupported(errno))
		return -1;
	if (link(from, to) < 0)
		return means_unsupported(errno) ? claim_and_rename(from, to) : -1;
	unlink(from);
	return 0;
}

static int rename_into_place(struct output *output)
{
	if ((output->replace ? rename(output->temporary, output->path)
			     : rename_without_replacing(output->temporary, output->path)) < 0)
		return -1;
	output->temporary[0] = '\0';
	return 0;
}

static int put_in_place(struct output *output)
{
	if (output->temporary[0]) {
		/* A folder that Windows shares may refuse to rename an open file. */
		close_quietly(&output->file);
	} else {
		if (link_unnamed(output, output->path) == 0)
			return 0;
		/* link() never replaces, so the file needs a name to be renamed from. */
		if (errno != EEXIST || !output->replace ||
		    take_temporary_name(output, link_unnamed) < 0)
			return -1;
	}
	return rename_into_place(output);
}

int output_commit(struct context *ctx, struct output *output)
{
	if (output_is_stream(output) || put_in_place(output) == 0)
		return 0;
	return errno == EEXIST && !output->replace ? fail_exists(ctx, output)
						   : fail_write(ctx, output, errno);
}

void output_close(struct output *output)
{
	close_quietly(&output->file);
	close_quietly(&output->stream);
	drop_temporary_name(output);
}
