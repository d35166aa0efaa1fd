// SPDX-License-Identifier: MIT
#include "perf/file/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/unpack.h"
#include "base/workers.h"
#include "perf/abi.h"
#include "perf/file/identify.h"

/* A record's header and its first u32: an attr's type, or the size of the tracing data. */
#define RECORD_START (RECORD_HEADER_SIZE + 4)
#define BLOCK_BYTES KIB(256)
#define BLOCK_COUNT 10
#define PACKED_BYTES KIB(128)
#define PIPE_BYTES MIB(1)
#define MOST_KEPT 10000

enum preamble_state {
	PREAMBLE_UNFINISHED,
	PREAMBLE_WHOLE,
	PREAMBLE_ABSENT, /* the description comes later, or it is no pipe */
};

/*
 * A pipe's description of its events, followed while the pipe is still being written. perf sends
 * attrs, features and tracing data before all else, except with --overwrite.
 */
struct preamble {
	enum preamble_state state;
	uint64_t size; /* of what has been passed */
	bool big_endian;
	bool has_attrs;
	bool has_tracepoints;
};

/* Takes up to `size` bytes from where the scan stands, and fewer if no more have come. */
static struct cursor peek(const struct preamble *preamble, const struct spilled *stored,
			  uint8_t *bytes, size_t size)
{
	size = (size_t)MIN(size, stored->size - preamble->size);
	if (read_at(stored->fd, bytes, size, stored->base + preamble->size) != 0)
		size = 0;
	return cursor_over((struct span){ bytes, size }, preamble->big_endian);
}

static bool pass_header(struct preamble *preamble, const struct spilled *stored)
{
	uint8_t bytes[PIPE_HEADER_SIZE];

	if (peek(preamble, stored, bytes, sizeof(bytes)).rest.size < sizeof(bytes))
		return false;
	preamble->big_endian = !load32(bytes + MAGIC_SIZE, true);
	preamble->size = PIPE_HEADER_SIZE;
	if (load64(bytes + MAGIC_SIZE, preamble->big_endian) != PIPE_HEADER_SIZE)
		preamble->state = PREAMBLE_ABSENT;
	return true;
}

/* Returns false if more bytes must come first. */
static bool pass_record(struct preamble *preamble, const struct spilled *stored)
{
	uint8_t bytes[RECORD_START];
	struct cursor cursor = peek(preamble, stored, bytes, sizeof(bytes));
	uint32_t type = cursor_u32(&cursor), first;
	uint64_t size;

	cursor_number(&cursor, 2); /* misc */
	size = cursor_number(&cursor, 2);
	if (cursor.overrun)
		return false;
	if (size < RECORD_START ||
	    (type != RECORD_ATTR && type != RECORD_FEATURE && type != RECORD_TRACING_DATA)) {
		preamble->state = preamble->has_attrs && !preamble->has_tracepoints
					  ? PREAMBLE_WHOLE
					  : PREAMBLE_ABSENT;
		return true;
	}
	first = cursor_u32(&cursor);
	if (type == RECORD_TRACING_DATA)
		size += first;
	if (cursor.overrun || size > stored->size - preamble->size)
		return false;
	preamble->size += size;
	preamble->has_attrs |= type == RECORD_ATTR;
	preamble->has_tracepoints |= type == RECORD_ATTR && first == TYPE_TRACEPOINT;
	if (type == RECORD_TRACING_DATA)
		preamble->state = preamble->has_attrs ? PREAMBLE_WHOLE : PREAMBLE_ABSENT;
	return true;
}

/* Goes on as far as what is `stored` allows. */
static void preamble_scan(struct preamble *preamble, const struct spilled *stored)
{
	bool moved = preamble->size || pass_header(preamble, stored);

	while (moved && preamble->state == PREAMBLE_UNFINISHED)
		moved = pass_record(preamble, stored);
}

struct spill {
	struct context *ctx;
	struct spill_file *file;
	struct preamble preamble;
	int source;
	bool source_ended;
	uint8_t *packed_memory;
	struct span packed;        /* read, and not yet in a block */
	struct unpacker *unpacker; /* NULL for plain input */
	struct job_ring blocks;
};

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

static int unpack_into(struct spill *spill, struct buffer *block, size_t least)
{
	for (;;) {
		if (unpacker_step(spill->unpacker, &spill->packed, block->data, &block->size,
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
static int top_up(struct spill *spill, struct buffer *block, size_t least)
{
	if (spill->unpacker)
		return unpack_into(spill, block, least);
	memcpy(block->data + block->size, spill->packed.data, spill->packed.size);
	block->size += spill->packed.size;
	spill->packed.size = 0;
	return read_source(spill, block->data, &block->size, least, BLOCK_BYTES);
}

static int identify(struct spill *spill, struct buffer *block, const char *path)
{
	if (top_up(spill, block, MAGIC_SIZE) < 0 ||
	    (!starts_with_magic(buffer_span(block)) && top_up(spill, block, IDENTIFY_BYTES) < 0))
		return -1;
	return identify_recording(spill->ctx, buffer_span(block), path);
}

/* An idle perf may take hours to fill a block, so its description is stored as it trickles in. */
static int watch_preamble(struct spill *spill, struct buffer *block, struct spilled stored)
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
static int fill(struct spill *spill, struct buffer *block, const char *path,
		const struct spilled *spilled)
{
	block->size = 0;
	if (!buffer_reserve(block, BLOCK_BYTES))
		return fail_no_memory(spill->ctx);
	if ((!spilled->size && identify(spill, block, path) < 0) ||
	    (spill->file->preview && watch_preamble(spill, block, *spilled) < 0))
		return -1;
	return top_up(spill, block, BLOCK_BYTES);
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
	size_t size;
	int error;

	do {
		struct job *job = job_ring_next(&spill->blocks);

		if (job->error)
			return fail_scratch(ctx, job->error);
		if (checkpoint(ctx, 0) < 0 || fill(spill, &job->bytes, path, spilled) < 0 ||
		    check_growth(spill, spilled->size) < 0)
			return -1;
		size = job->bytes.size;
		job->fd = spilled->fd;
		job->offset = spilled->base + spilled->size;
		scratch_expect(job->fd, job->offset, size);
		spilled->size += size;
		job_ring_submit(&spill->blocks, job, job_write);
	} while (size == BLOCK_BYTES);
	error = job_ring_finish(&spill->blocks);
	return error ? fail_scratch(ctx, error) : checkpoint(ctx, 0);
}

static int copy_source(struct spill *spill, const char *path, struct spilled *spilled)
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
		if (spill->source_ended && !spilled->size && !spill->blocks.jobs[0].bytes.size &&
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

	job_ring_init(&spill.blocks, ctx->workers, workers_count(ctx->workers) ? BLOCK_COUNT : 1);
	/* A roomier pipe means fewer switches, and lets perf go on while a block is written. */
	if (fcntl(source, F_GETPIPE_SZ) < (int)PIPE_BYTES)
		(void)fcntl(source, F_SETPIPE_SZ, (int)PIPE_BYTES);
	if (file->fd < 0)
		file->fd = scratch_open(ctx);
	*spilled = (struct spilled){ .fd = file->fd, .base = file->size };
	status = file->fd < 0 ? -1 : copy_source(&spill, path, spilled);
	file->size += spilled->size;
	job_ring_free(&spill.blocks);
	unpacker_free(spill.unpacker);
	free(spill.packed_memory);
	return status;
}

void keep_spilled(struct context *ctx, const struct spilled *spilled)
{
	char path[PATH_MAX];
	int error = EEXIST;

	/* The name stays clear of perf.data.*, which would pass for a file of --switch-output. */
	for (unsigned int number = 1; error == EEXIST && number <= MOST_KEPT; number++)
		error = snprintf(path, PATH_MAX, "%s/perf-pipe-%u.data", ctx->scratch_folder,
				 number) < PATH_MAX
				? save_range(spilled->fd, spilled->base, spilled->size, path)
				: ENAMETOOLONG;
	if (error)
		error_append(ctx, "; the recording could not be kept in %.400s: %s",
			     ctx->scratch_folder, file_error_text(error));
	else
		error_append(ctx, "; the recording is kept as %.400s, so give that as INPUT", path);
}
