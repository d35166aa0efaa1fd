// SPDX-License-Identifier: MIT
#include "perf/file/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"

#define MOST_KEPT 10000
#define COPY_BYTES KIB(256)

/* These two return 0 or an errno. */
static int copy_content(const struct spilled *spilled, int fd)
{
	uint8_t *block = malloc(COPY_BYTES);
	int error = block ? 0 : ENOMEM;

	for (uint64_t done = 0; !error && done < spilled->size; done += COPY_BYTES) {
		size_t size = (size_t)MIN(spilled->size - done, COPY_BYTES);

		error = interrupt_pending()
				? EINTR
				: read_at(spilled->fd, block, size, spilled->base + done);
		if (!error)
			error = write_at(fd, block, size, done);
	}
	free(block);
	return error;
}

static int keep_as(const struct spilled *spilled, bool is_alone, const char *path)
{
	int fd, error;

	/* A link takes no room. The truncation gives back what was allocated ahead. */
	if (is_alone && ftruncate(spilled->fd, (off_t)spilled->size) == 0 &&
	    link_descriptor(spilled->fd, path) == 0)
		return 0;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return errno;
	error = copy_content(spilled, fd);
	if (close(fd) < 0 && !error)
		error = errno;
	if (error)
		unlink(path);
	return error;
}

void keep_spilled(struct context *ctx, const struct spilled *spilled, bool is_alone)
{
	char path[PATH_MAX];
	int error = EEXIST;

	/* The name stays clear of perf.data.*, which stands for the parts of one run. */
	for (unsigned int number = 1; error == EEXIST && number <= MOST_KEPT; number++)
		error = snprintf(path, PATH_MAX, "%s/perf-pipe-%u.data", ctx->scratch_folder,
				 number) < PATH_MAX
				? keep_as(spilled, is_alone, path)
				: ENAMETOOLONG;
	if (error)
		error_append(ctx, "; the recording could not be kept in %.400s: %s",
			     ctx->scratch_folder, file_error_text(error));
	else
		error_append(ctx, "; the recording is kept as %.400s, so give that as INPUT", path);
}
