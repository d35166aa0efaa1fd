// SPDX-License-Identifier: MIT
/*
 * The records inside those of `perf record -z`. All payloads of a file are one zstd stream, which
 * perf flushes but never ends, and inner records straddle the payloads.
 */
#ifndef PERF_FILE_COMPRESSED_H
#define PERF_FILE_COMPRESSED_H

#include "base/buffer.h"
#include "base/unpack.h"

/* Zeroed, it is ready. */
struct compressed {
	struct span window; /* unpacked and unread; the caller advances it */
	bool last_was_full;

	struct unpacker *unpacker;
	struct span payload;
	struct buffer plain;
	uint64_t misframed_left; /* bytes that remain of a push whose framing perf got wrong */
	struct error error;      /* met while unpacking, and due once the window is read */
};

/*
 * Takes the compressed record at the start of `file`, which holds all of it unless the file ends.
 * Returns 1, 0 if it is cut, or -1. Its bytes must stay until compressed_fill() falls short.
 */
MUST_CHECK int compressed_take_record(struct context *ctx, struct compressed *compressed,
				      struct span *file, bool big_endian);
/* Makes the window hold `size` bytes, or else all that the payloads so far give. */
MUST_CHECK int compressed_fill(struct context *ctx, struct compressed *compressed, size_t size);
/* Whether nothing is left half read. */
bool compressed_is_whole(const struct compressed *compressed);
void compressed_free(struct compressed *compressed);

#endif
