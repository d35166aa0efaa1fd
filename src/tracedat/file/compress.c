// SPDX-License-Identifier: MIT
#include "tracedat/file/compress.h"

#include <zlib.h>
#include <zstd.h>

#define BLOCK_HEADER_SIZE 8
/* On ring-buffer pages, zstd's own default of 3 is slower and no smaller. */
#define USUAL_ZSTD_LEVEL 2

const char *compression_name(enum compression_kind kind)
{
	static const char *const names[] = { "none", "zstd", "zlib" };

	return names[kind];
}

const char *compression_version(enum compression_kind kind)
{
	if (kind == COMPRESSION_NONE)
		return "";
	return kind == COMPRESSION_ZSTD ? ZSTD_versionString() : zlibVersion();
}

int compression_highest_level(enum compression_kind kind)
{
	if (kind == COMPRESSION_NONE)
		return 0;
	return kind == COMPRESSION_ZSTD ? ZSTD_maxCLevel() : Z_BEST_COMPRESSION;
}

/* These two return the packed size, or 0. */
static size_t pack_zstd(struct compressor *compressor, struct span plain, uint8_t *room,
			size_t size)
{
	int level = compressor->compression.level;

	if (!compressor->zstd && !(compressor->zstd = ZSTD_createCCtx()))
		return 0;
	size = ZSTD_compressCCtx(compressor->zstd, room, size, plain.data, plain.size,
				 level ? level : USUAL_ZSTD_LEVEL);
	return ZSTD_isError(size) ? 0 : size;
}

static size_t pack_zlib(const struct compressor *compressor, struct span plain, uint8_t *room,
			size_t size)
{
	int level = compressor->compression.level;
	uLongf packed = size;

	if (compress2(room, &packed, plain.data, plain.size, level ? level : Z_DEFAULT_COMPRESSION))
		return 0;
	return packed;
}

void compress_block(struct compressor *compressor, struct span plain, struct buffer *out)
{
	bool is_zstd = compressor->compression.kind == COMPRESSION_ZSTD;
	size_t size = is_zstd ? ZSTD_compressBound(plain.size) : compressBound(plain.size);
	uint8_t *room = buffer_reserve(out, BLOCK_HEADER_SIZE + size);

	if (!room)
		return;
	size = is_zstd ? pack_zstd(compressor, plain, room + BLOCK_HEADER_SIZE, size)
		       : pack_zlib(compressor, plain, room + BLOCK_HEADER_SIZE, size);
	store32(room, (uint32_t)size, out->big_endian);
	store32(room + 4, (uint32_t)plain.size, out->big_endian);
	out->size += BLOCK_HEADER_SIZE + size;
	out->failed |= !size;
}

void compressor_free(struct compressor *compressor)
{
	ZSTD_freeCCtx(compressor->zstd);
	compressor->zstd = NULL;
}
