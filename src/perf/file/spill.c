// SPDX-License-Identifier: MIT
#include "perf/file/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/unpack.h"
#include "base/workers.h"
#include "perf/file/identify.h"
#include "perf/file/preamble.h"

#define BLOCK_BYTES KIB(256)
#define BLOCK_COUNT 10
#define PACKED_BYTES KIB(128)
#define PIPE_BYTES MIB(1)

struct block {
	struct job job;
	int fd;
	uint8_t *data;
	size_t size;
	uint64_t offset;
	int error;
};

struct spill {
	struct context *ctx;
	struct spill_file *file;
	struct preamble preamble;
	int source;
	bool source_ended;
	uint8_t *packed_memory;
	struct span packed;        /* read, and not yet in a block */
	struct unpacker *unpacker; /* NULL for plain input */
	struct block blocks[BLOCK_COUNT];
};

static void write_block(struct job *job)
{
	struct block *block = container_of(job, struct block, job);

	block->error = write_at(block->fd, block->data, block->size, block->offset);
}

/* Reads until there are at least `least` bytes, or no more. */
static int read_source(struct spill *spill, uint8_t *data, size_t *size, size_t least, size_t most)
{
	while (*size < least && !spill->source_ended) {
		ssize_t got = read_some(spill->ctx, spill->source, data + *size, most - *size);

		if (got < 0)
			return fail(spill->ctx, ERROR_INPUT, "cannot read: %s", strerror(errno));
		spill->source_ended = got == 0;
		*size += (size_t)got;
		if (checkpoint(spill->ctx, (uint64_t)got) < 0)
			return -1;
	}
	return 0;
}

static int read_packed(struct spill *spill, size_t least)
{
	spill->packed = (struct span){ spill->packed_memory, 0 };
	return read_source(spill, spill->packed_memory, &spill->packed.size, least, PACKED_BYTES);
}

static int unpack_into(struct spill *spill, struct block *block, size_t least)
{
	for (;;) {
		if (unpacker_run(spill->unpacker, &spill->packed, block->data, &block->size,
				 BLOCK_BYTES) < 0)
			break;
		if (block->size >= least || spill->source_ended)
			return 0;
		if (read_packed(spill, 1) < 0)
			return -1;
	}
	/* A checksum fails long after the damage, so nothing before it can be vouched for. */
	if (spill->ctx->error.code == ERROR_DAMAGED) {
		error_prepend(spill->ctx, "damaged at or before byte %" PRIu64 ": ",
			      unpacker_packed_bytes(spill->unpacker));
		error_append(spill->ctx, "; fetch the file again, or unpack what can be unpacked "
					 "and convert that with --salvage");
	}
	return -1;
}

/* Adds to the block until it has at least `least` bytes, or there are no more. */
static int top_up(struct spill *spill, struct block *block, size_t least)
{
	if (spill->unpacker)
		return unpack_into(spill, block, least);
	memcpy(block->data + block->size, spill->packed.data, spill->packed.size);
	block->size += spill->packed.size;
	spill->packed.size = 0;
	return read_source(spill, block->data, &block->size, least, BLOCK_BYTES);
}

static int identify(struct spill *spill, struct block *block, const char *path)
{
	if (top_up(spill, block, MAGIC_SIZE) < 0 ||
	    (!starts_with_magic((struct span){ block->data, block->size }) &&
	     top_up(spill, block, IDENTIFY_BYTES) < 0))
		return -1;
	return identify_recording(spill->ctx, (struct span){ block->data, block->size }, path);
}

/* An idle perf may take hours to fill a block, so its description is stored as it trickles in. */
static int watch_preamble(struct spill *spill, struct block *block, struct spilled stored)
{
	for (size_t done = 0; spill->preamble.state == PREAMBLE_UNFINISHED && done < BLOCK_BYTES;
	     done = block->size) {
		int error;

		if (top_up(spill, block, done + 1) < 0)
			return -1;
		if (block->size == done)
			break;
		error = write_at(stored.fd, block->data + done, block->size - done,
				 stored.base + stored.size);
		if (error)
			return fail_scratch(spill->ctx, error);
		stored.size += block->size - done;
		preamble_scan(&spill->preamble, &stored);
		if (spill->preamble.state == PREAMBLE_WHOLE) {
			stored.size = spill->preamble.size;
			return spill->file->preview(spill->file, &stored);
		}
	}
	return 0;
}

/* A block that is not full is the last. */
static int fill(struct spill *spill, struct block *block, const char *path,
		const struct spilled *spilled)
{
	block->size = 0;
	if (!block->data && !(block->data = allocate_raw(spill->ctx, BLOCK_BYTES)))
		return -1;
	if ((!spilled->size && identify(spill, block, path) < 0) ||
	    (spill->file->preview && watch_preamble(spill, block, *spilled) < 0))
		return -1;
	return top_up(spill, block, BLOCK_BYTES);
}

static int await(struct spill *spill, struct block *block)
{
	workers_wait(spill->ctx->workers, &block->job);
	return block->error ? fail_scratch(spill->ctx, block->error) : checkpoint(spill->ctx, 0);
}

static int check_growth(const struct spill *spill, uint64_t size)
{
	if (!spill->unpacker ||
	    size <= LIMIT_EXPANSION_ALLOWANCE +
			    unpacker_packed_bytes(spill->unpacker) * LIMIT_EXPANSION_RATIO)
		return 0;
	return fail(spill->ctx, ERROR_LIMIT,
		    "the compressed data grows to more than %u times its size, which is the limit; "
		    "if you trust it, unpack it first with `zstd -d`",
		    LIMIT_EXPANSION_RATIO);
}

static int pump(struct spill *spill, const char *path, struct spilled *spilled)
{
	struct context *ctx = spill->ctx;
	size_t in_use = workers_count(ctx->workers) ? BLOCK_COUNT : 1;
	struct block *block;
	size_t turn = 0;

	do {
		block = &spill->blocks[turn++ % in_use];
		if (await(spill, block) < 0 || fill(spill, block, path, spilled) < 0 ||
		    check_growth(spill, spilled->size) < 0)
			return -1;
		block->job.run = write_block;
		block->fd = spilled->fd;
		block->offset = spilled->base + spilled->size;
		scratch_expect(spilled->fd, block->offset, block->size);
		spilled->size += block->size;
		workers_submit(ctx->workers, &block->job);
	} while (block->size == BLOCK_BYTES);
	for (size_t i = 0; i < in_use; i++)
		if (await(spill, &spill->blocks[i]) < 0)
			return -1;
	return 0;
}

static int run(struct spill *spill, const char *path, struct spilled *spilled)
{
	enum wrapper wrapper;

	if (!(spill->packed_memory = allocate_raw(spill->ctx, PACKED_BYTES)) ||
	    read_packed(spill, 4) < 0)
		return -1;
	wrapper = wrapper_of(spill->packed);
	if (wrapper == WRAPPER_NONE)
		return pump(spill, path, spilled);
	spill->unpacker = unpacker_new(spill->ctx, wrapper);
	if (!spill->unpacker)
		return -1;
	spilled->was_wrapped = true;
	if (pump(spill, path, spilled) < 0) {
		if (spill->source_ended && !spilled->size && !spill->blocks[0].size &&
		    !unpacker_is_finished(spill->unpacker))
			set_error(spill->ctx, ERROR_TRUNCATED,
				  "cut short at byte %" PRIu64 ", before anything can be unpacked",
				  unpacker_packed_bytes(spill->unpacker));
		return -1;
	}
	spilled->wrapper_cut = !unpacker_is_finished(spill->unpacker);
	spilled->packed_size = unpacker_packed_bytes(spill->unpacker);
	return 0;
}

int spill_input(struct context *ctx, int source, const char *path, struct spill_file *file,
		struct spilled *spilled)
{
	struct spill spill = { .ctx = ctx, .file = file, .source = source };
	int status;

	/* A roomier pipe means fewer switches, and lets perf run on while a block is written. */
	if (fcntl(source, F_GETPIPE_SZ) < (int)PIPE_BYTES)
		(void)fcntl(source, F_SETPIPE_SZ, (int)PIPE_BYTES);
	if (file->fd < 0)
		file->fd = scratch_open(ctx);
	*spilled = (struct spilled){ .fd = file->fd, .base = file->size };
	status = file->fd < 0 ? -1 : run(&spill, path, spilled);
	file->size += spilled->size;
	for (size_t i = 0; i < BLOCK_COUNT; i++) {
		workers_cancel(ctx->workers, &spill.blocks[i].job);
		free(spill.blocks[i].data);
	}
	unpacker_free(spill.unpacker);
	free(spill.packed_memory);
	return status;
}
