// SPDX-License-Identifier: MIT
/* Bytes that are appended and read back later. Little stays in memory; more goes to scratch. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/buffer.h"

/* A zeroed spool is empty. */
struct spool {
	struct buffer tail; /* the bytes after those in the file */
	uint64_t file_size;
	bool has_file;
	int fd;
};

static inline uint64_t spool_size(const struct spool *spool)
{
	return spool->file_size + spool->tail.size;
}

MUST_CHECK int spool_append(struct context *ctx, struct spool *spool, const void *data,
			    size_t size);
/* The range lies within spool_size(). */
MUST_CHECK int spool_read(struct context *ctx, const struct spool *spool, void *data, size_t size,
			  uint64_t offset);
/* Leaves it empty. */
void spool_free(struct spool *spool);

#endif
