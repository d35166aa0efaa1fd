// SPDX-License-Identifier: MIT
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/interrupt.h"

#define COPY_STEP MIB(8)

int read_at(int fd, void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));

		if (got == 0)
			return FILE_ENDED;
		if (got < 0 && errno != EINTR)
			return errno;
		done += (size_t)MAX(got, 0);
	}
	return 0;
}

int write_at(int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));

		if (put == 0)
			return ENOSPC;
		if (put < 0 && errno != EINTR)
			return errno;
		done += (size_t)MAX(put, 0);
	}
	return 0;
}

const char *file_error_text(int error)
{
	return error == FILE_ENDED ? "the file shrank while it was being read" : strerror(error);
}

/* The timeout covers a signal that comes between the checkpoint and the wait. */
static int wait_until_ready(struct context *ctx, int fd, short events)
{
	struct pollfd wanted = { .fd = fd, .events = events };

	while (checkpoint(ctx, 0) == 0) {
		int ready = poll(&wanted, 1, 200);

		if (ready > 0)
			return 0;
		if (ready < 0 && errno != EINTR)
			return -1;
	}
	errno = EINTR;
	return -1;
}

ssize_t read_some(struct context *ctx, int fd, void *data, size_t size)
{
	while (wait_until_ready(ctx, fd, POLLIN) == 0) {
		ssize_t got = read(fd, data, size);

		if (got >= 0 || (errno != EINTR && errno != EAGAIN))
			return got;
	}
	return -1;
}

int write_all(struct context *ctx, int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put;

		if (wait_until_ready(ctx, fd, POLLOUT) < 0)
			return -1;
		put = write(fd, (const char *)data + done, size - done);
		if (put == 0)
			errno = ENOSPC;
		if (put <= 0 && errno != EINTR && errno != EAGAIN)
			return -1;
		done += (size_t)MAX(put, 0);
	}
	return 0;
}

static int read_to_end(struct context *ctx, int fd, size_t limit, struct buffer *content)
{
	const size_t step = KIB(64);

	while (content->size <= limit) {
		uint8_t *room = buffer_reserve(content, step);
		ssize_t got;

		if (!room)
			return fail_no_memory(ctx);
		got = read_some(ctx, fd, room, step);
		if (got <= 0)
			return got ? fail(ctx, ERROR_INPUT, "%s", strerror(errno)) : 0;
		content->size += (size_t)got;
	}
	return fail_limit_with(ctx, "bytes", limit, "make sure that it is the right file");
}

int read_file(struct context *ctx, const char *path, size_t limit, struct buffer *content)
{
	/* O_NONBLOCK: a FIFO is waited for in read_some(), where signals are noticed. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	int status = fd < 0 ? fail(ctx, ERROR_INPUT, "%s", strerror(errno))
			    : read_to_end(ctx, fd, limit, content);

	if (status < 0)
		error_prepend(ctx, "cannot read %s: ", path);
	close_quietly(&fd);
	return status;
}

int make_path(struct context *ctx, char path[PATH_MAX], const char *text, ...)
{
	va_list arguments;
	int size;

	va_start(arguments, text);
	size = vsnprintf(path, PATH_MAX, text, arguments);
	va_end(arguments);
	if (size < 0 || size >= PATH_MAX)
		return fail(ctx, ERROR_INPUT, "path too long: %.200s...", path);
	return 0;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void folder_of(const char *path, char folder[PATH_MAX])
{
	int size = (int)(base_name(path) - path);

	if (size == 0)
		snprintf(folder, PATH_MAX, ".");
	else
		snprintf(folder, PATH_MAX, "%.*s", MAX(size - 1, 1), path);
}

int create_temporary(const char *folder, char name[PATH_MAX])
{
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0) {
		/* A name that is cut short lacks the Xs, and is refused. */
		snprintf(name, PATH_MAX, "%s/" TEMPORARY_PREFIX "XXXXXX", folder);
		fd = mkostemp(name, O_CLOEXEC);
		if (fd >= 0)
			return fd;
	}
	name[0] = '\0';
	return fd;
}

int link_descriptor(int fd, const char *path)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) < 0 ? errno : 0;
}

static int copy_range(int from, uint64_t offset, uint64_t size, int to)
{
	for (off_t at = (off_t)offset; (uint64_t)at < offset + size;) {
		ssize_t put = sendfile(to, from, &at,
				       (size_t)MIN(offset + size - (uint64_t)at, COPY_STEP));

		if (put <= 0)
			return put ? errno : FILE_ENDED;
		if (interrupt_pending())
			return EINTR;
	}
	return 0;
}

int save_range(int fd, uint64_t offset, uint64_t size, const char *path)
{
	struct stat status;
	int copy, error;

	if (fstat(fd, &status) < 0)
		return errno;
	/* The truncation gives back what scratch_expect() allocated ahead. */
	if (size == (uint64_t)status.st_size && ftruncate(fd, status.st_size) == 0 &&
	    link_descriptor(fd, path) == 0)
		return 0;
	copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0666);
	if (copy < 0)
		return errno;
	error = copy_range(fd, offset, size, copy);
	if (close(copy) < 0 && !error)
		error = errno;
	if (error)
		unlink(path);
	return error;
}

int scratch_open(struct context *ctx)
{
	char name[PATH_MAX];
	int fd = create_temporary(ctx->scratch_folder, name);

	if (fd < 0)
		return fail_scratch(ctx, errno);
	if (name[0] && unlink(name) < 0) {
		fail_scratch(ctx, errno);
		close_quietly(&fd);
	}
	return fd;
}

void scratch_expect(int fd, uint64_t offset, size_t size)
{
	const uint64_t step = MIB(8);
	uint64_t end = offset + size;

	if (offset / step != end / step)
		(void)fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)(end / step * step), (off_t)step);
}

int fail_scratch(struct context *ctx, int error)
{
	return fail(ctx, ERROR_SCRATCH,
		    "cannot use a scratch file in %s: %s; set TMPDIR to a folder with room",
		    ctx->scratch_folder, file_error_text(error));
}

void close_quietly(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
