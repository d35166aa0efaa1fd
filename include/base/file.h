// SPDX-License-Identifier: MIT
/* Whole reads and writes, paths, and temporary files. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/buffer.h"

#define TEMPORARY_PREFIX "." PROGRAM_NAME "."

/* In place of an errno: the file ended before the bytes that were asked for. */
#define FILE_ENDED (-1)

/* These return 0, an errno or FILE_ENDED and need no context, so that workers can call them. */
MUST_CHECK int read_at(int fd, void *data, size_t size, uint64_t offset);
MUST_CHECK int write_at(int fd, const void *data, size_t size, uint64_t offset);
const char *file_error_text(int error);

/*
 * For descriptors that may block, such as pipes: both notice signals while they wait.
 * read_some() returns the bytes read, 0 at the end; write_all() returns 0. On failure they
 * return -1 with `errno` set, to EINTR after a signal.
 */
MUST_CHECK ssize_t read_some(struct context *ctx, int fd, void *data, size_t size);
MUST_CHECK int write_all(struct context *ctx, int fd, const void *data, size_t size);

/* Appends a file of at most `limit` bytes, whatever size it claims: tracefs and /proc say 0. */
MUST_CHECK int read_file(struct context *ctx, const char *path, size_t limit,
			 struct buffer *content);

/* Fails if the result is longer than a path may be. */
MUST_CHECK int make_path(struct context *ctx, char path[PATH_MAX], const char *text, ...)
	PRINTF_LIKE(3, 4);
/* "." for a bare name. */
void folder_of(const char *path, char folder[PATH_MAX]);
const char *base_name(const char *path);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * Creates a file in `folder` that only its owner can open. It has no name where the file system
 * allows, and `name` is then empty. Returns a descriptor, or -1 with `errno` set.
 */
MUST_CHECK int create_temporary(const char *folder, char name[PATH_MAX]);
/* Gives an open file the name `path`, which must be free. Returns 0 or an errno. */
MUST_CHECK int link_descriptor(int fd, const char *path);
/* The same for a range of the file, which is copied unless it is the whole and can be linked. */
MUST_CHECK int save_range(int fd, uint64_t offset, uint64_t size, const char *path);

/* A descriptor for a file that vanishes when it is closed, or -1. */
MUST_CHECK int scratch_open(struct context *ctx);
/* Allocates ahead of an append of `size` bytes at `offset`, which makes appending faster. */
void scratch_expect(int fd, uint64_t offset, size_t size);
/* Sets the error for a failed read or write of a scratch file, and returns -1. */
int fail_scratch(struct context *ctx, int error);

/* Closes a descriptor that nothing more depends on, and sets it to -1. */
void close_quietly(int *fd);

#endif
