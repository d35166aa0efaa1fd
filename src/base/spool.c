// SPDX-License-Identifier: MIT
#include "base/spool.h"

#include "base/file.h"

#define TAIL_BYTES KIB(512)
#define WORTH_A_WRITE KIB(128)

static int write_out(struct context *ctx, struct spool *spool, const void *data, size_t size)
{
	int error;

	if (!spool->has_file && (spool->fd = scratch_open(ctx)) < 0)
		return -1;
	spool->has_file = true;
	scratch_expect(spool->fd, spool->file_size, size);
	error = write_at(spool->fd, data, size, spool->file_size);
	if (error)
		return fail_scratch(ctx, error);
	spool->file_size += size;
	return checkpoint(ctx, 0);
}

int spool_append(struct context *ctx, struct spool *spool, const void *data, size_t size)
{
	if (spool->tail.size + size > TAIL_BYTES) {
		if (write_out(ctx, spool, spool->tail.data, spool->tail.size) < 0)
			return -1;
		spool->tail.size = 0;
	}
	if (spool->has_file && !spool->tail.size && size >= WORTH_A_WRITE)
		return write_out(ctx, spool, data, size);
	buffer_put(&spool->tail, data, size);
	return buffer_check(ctx, &spool->tail);
}

int spool_read(struct context *ctx, const struct spool *spool, void *data, size_t size,
	       uint64_t offset)
{
	size_t in_file =
		offset < spool->file_size ? (size_t)MIN(size, spool->file_size - offset) : 0;
	int error = read_at(spool->fd, data, in_file, offset);

	if (error)
		return fail_scratch(ctx, error);
	if (in_file < size)
		memcpy((uint8_t *)data + in_file,
		       spool->tail.data + (offset + in_file - spool->file_size), size - in_file);
	return 0;
}

void spool_free(struct spool *spool)
{
	if (spool->has_file)
		close_quietly(&spool->fd);
	buffer_free(&spool->tail);
	*spool = (struct spool){ 0 };
}
