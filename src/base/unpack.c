// SPDX-License-Identifier: MIT
#include "base/unpack.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"
#include "base/memory.h"

#define GZIP_ONLY (MAX_WBITS + 16)
#define ZSTD_BLOCK_HEADER_BYTES 3

struct unpacker {
	struct context *ctx;
	ZSTD_DCtx *zstd; /* NULL for gzip */
	z_stream gzip;
	size_t wanted; /* the bytes that the decoder would like next; 0 between frames */
	uint64_t packed_bytes;
};

enum wrapper wrapper_of(struct span start)
{
	uint32_t magic = start.size >= 4 ? load32(start.data, false) : 0;

	if (span_starts_with(start, "\x1f\x8b", 2))
		return WRAPPER_GZIP;
	/* pzstd begins with a skippable frame. */
	return magic == 0xfd2fb528 || magic >> 4 == 0x184d2a5 ? WRAPPER_ZSTD : WRAPPER_NONE;
}

struct unpacker *unpacker_new(struct context *ctx, enum wrapper kind)
{
	struct unpacker *unpacker = allocate(ctx, 1, sizeof(*unpacker));

	if (!unpacker)
		return NULL;
	unpacker->ctx = ctx;
	if (kind == WRAPPER_GZIP && inflateInit2(&unpacker->gzip, GZIP_ONLY) == Z_OK)
		return unpacker;
	if (kind == WRAPPER_ZSTD && (unpacker->zstd = ZSTD_createDCtx())) {
		ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, LIMIT_ZSTD_WINDOW_LOG);
		return unpacker;
	}
	free(unpacker);
	(void)fail_no_memory(ctx);
	return NULL;
}

static int step_zstd(struct unpacker *unpacker, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	size_t result = ZSTD_decompressStream(unpacker->zstd, out, in);

	switch (ZSTD_getErrorCode(result)) {
	case ZSTD_error_no_error:
		if (in->pos || out->pos)
			unpacker->wanted = result;
		return 0;
	case ZSTD_error_memory_allocation:
		return fail_no_memory(unpacker->ctx);
	case ZSTD_error_frameParameter_windowTooLarge:
		return fail_limit_with(unpacker->ctx, "bytes of zstd window",
				       1U << LIMIT_ZSTD_WINDOW_LOG,
				       "unpack it first with `zstd -d --long=31`");
	default:
		return fail(unpacker->ctx, ERROR_DAMAGED, "the zstd data does not decode (%s)",
			    ZSTD_getErrorName(result));
	}
}

static int step_gzip(struct unpacker *unpacker, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	z_stream *stream = &unpacker->gzip;
	int result;

	/* Tapes and archivers pad a finished stream with zeros. */
	while (!unpacker->wanted && in->pos < in->size && !((const uint8_t *)in->src)[in->pos])
		in->pos++;
	if (!unpacker->wanted && in->pos == in->size)
		return 0;
	stream->next_in = (const uint8_t *)in->src + in->pos;
	stream->avail_in = (unsigned int)(in->size - in->pos);
	stream->next_out = out->dst;
	stream->avail_out = (unsigned int)out->size;
	result = inflate(stream, Z_NO_FLUSH);
	in->pos = in->size - stream->avail_in;
	out->pos = out->size - stream->avail_out;
	unpacker->wanted = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		result = inflateReset(stream);
	if (result == Z_MEM_ERROR)
		return fail_no_memory(unpacker->ctx);
	if (result != Z_OK && result != Z_BUF_ERROR)
		return fail(unpacker->ctx, ERROR_DAMAGED, "the gzip data does not decode (%s)",
			    stream->msg ? stream->msg : "unknown cause");
	return 0;
}

int unpacker_step(struct unpacker *unpacker, struct span *packed, uint8_t *plain, size_t *size,
		  size_t capacity)
{
	bool moving = true;

	while (moving && *size < capacity) {
		ZSTD_inBuffer in = { packed->data, packed->size, 0 };
		ZSTD_outBuffer out = { .size = capacity - *size };

		out.dst = plain + *size;
		/* One block a call: zstd drops a call's output if a later block in it is bad. */
		if (unpacker->zstd)
			in.size = MIN(in.size, MAX(unpacker->wanted, 1));
		if ((unpacker->zstd ? step_zstd : step_gzip)(unpacker, &in, &out) < 0)
			return -1;
		span_advance(packed, in.pos);
		*size += out.pos;
		unpacker->packed_bytes += in.pos;
		moving = in.pos || out.pos;
	}
	return 0;
}

bool unpacker_is_finished(const struct unpacker *unpacker)
{
	return unpacker->wanted == 0;
}

bool unpacker_is_between_blocks(const struct unpacker *unpacker)
{
	return unpacker->wanted == 0 || unpacker->wanted == ZSTD_BLOCK_HEADER_BYTES;
}

uint64_t unpacker_packed_bytes(const struct unpacker *unpacker)
{
	return unpacker->packed_bytes;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->zstd)
		ZSTD_freeDCtx(unpacker->zstd);
	else
		inflateEnd(&unpacker->gzip);
	free(unpacker);
}
