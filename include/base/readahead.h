// SPDX-License-Identifier: MIT
/*
 * A window that slides over a range of a file while workers read what comes next. It uses
 * pread() and not mmap(): a mapping counts as memory, and faults if the file shrinks.
 */
#ifndef BASE_READAHEAD_H
#define BASE_READAHEAD_H

#include "base/workers.h"

/* The most that readahead_fill() can be asked for. */
#define READAHEAD_MOST KIB(68)

struct readahead {
	struct span window;  /* the caller advances it */
	uint64_t window_end; /* as an offset in the file */
	uint64_t end;

	struct context *ctx;
	int fd;
	uint64_t base;
	uint64_t unrequested;
	struct job_ring blocks;
	struct job *current; /* the block that the window lies in */
};

/* All offsets count from `base` in the file. Call readahead_close() whatever the result. */
MUST_CHECK int readahead_open(struct context *ctx, struct readahead *reader, int fd, uint64_t base,
			      uint64_t start, uint64_t end);
/* Makes the window hold at least `size` bytes, or all that are left. */
MUST_CHECK int readahead_fill(struct readahead *reader, size_t size);
/* `size` is at most readahead_left(). */
MUST_CHECK int readahead_skip(struct readahead *reader, uint64_t size);
void readahead_close(struct readahead *reader);

static inline uint64_t readahead_offset(const struct readahead *reader)
{
	return reader->window_end - reader->window.size;
}

static inline uint64_t readahead_left(const struct readahead *reader)
{
	return reader->end - readahead_offset(reader);
}

#endif
