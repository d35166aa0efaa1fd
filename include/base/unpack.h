// SPDX-License-Identifier: MIT
/* Unpacks gzip or zstd piece by piece, with a zstd window of at most LIMIT_ZSTD_WINDOW_LOG. */
#ifndef BASE_UNPACK_H
#define BASE_UNPACK_H

#include "base/bytes.h"
#include "base/context.h"

enum wrapper {
	WRAPPER_NONE,
	WRAPPER_GZIP,
	WRAPPER_ZSTD
};

struct unpacker;

/* By the first four bytes of a file. */
enum wrapper wrapper_of(struct span start);

/* The caller frees the result with unpacker_free(). */
struct unpacker *unpacker_new(struct context *ctx, enum wrapper kind);
/*
 * Takes bytes off `packed`, and adds to the `*size` bytes at `plain`, up to `capacity`. If it
 * leaves room, `packed` is used up. Fails with ERROR_DAMAGED on data that does not decode.
 */
MUST_CHECK int unpacker_step(struct unpacker *unpacker, struct span *packed, uint8_t *plain,
			     size_t *size, size_t capacity);
/* Whether the last frame has ended. */
bool unpacker_is_finished(const struct unpacker *unpacker);
/* For zstd: whether no part of a block is waiting for its rest. */
bool unpacker_is_between_blocks(const struct unpacker *unpacker);
uint64_t unpacker_packed_bytes(const struct unpacker *unpacker);
void unpacker_free(struct unpacker *unpacker);

#endif
