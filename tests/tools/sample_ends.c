// SPDX-License-Identifier: MIT
/*
 * For each sample of the perf.data on standard input, prints how many bytes of the file it takes
 * for that sample to be whole. That tells what a cut leaves to be saved.
 */
#include <stdio.h>
#include <stdlib.h>

#include "recording.h"

#define PIPE_HEADER_SIZE 16

/* Walks the whole records of `inner` from `at` on, and returns where they end. */
static size_t list_inner(const struct bytes *inner, size_t at, size_t needed)
{
	while (inner->size - at >= 8 && inner->size - at >= get_number(inner, at + 6, 2)) {
		if (get_number(inner, at, 4) == RECORD_SAMPLE)
			printf("%zu\n", needed);
		at += get_number(inner, at + 6, 2);
	}
	return at;
}

/* One byte at a time, so that a sample shows as soon as the block that holds it ends. */
static void unpack_byte(ZSTD_DCtx *unpacker, const uint8_t *byte, struct bytes *inner)
{
	ZSTD_inBuffer in = { byte, 1, 0 };
	uint8_t block[4096];
	ZSTD_outBuffer out;

	do {
		out = (ZSTD_outBuffer){ block, sizeof(block), 0 };
		if (ZSTD_isError(ZSTD_decompressStream(unpacker, &out, &in)))
			die("the compressed records do not decode");
		put_data(inner, block, out.pos);
	} while (in.pos < in.size || out.pos == out.size);
}

static void list_records(const struct bytes *file, size_t at, size_t end)
{
	struct bytes inner = { .big_endian = file->big_endian };
	ZSTD_DCtx *unpacker = ZSTD_createDCtx();
	size_t listed = 0;

	while (at < end) {
		uint64_t type = get_number(file, at, 4);
		size_t size = get_number(file, at + 6, 2), from = 0, to = 0;

		if (size < 8)
			die("no record is %zu bytes long", size);
		if (type == RECORD_SAMPLE) {
			printf("%zu\n", at + size);
		} else if (type == RECORD_TRACING_DATA) {
			size += get_number(file, at + 8, 4);
		} else if (type == RECORD_COMPRESSED) {
			from = at + 8;
			to = at + size;
		} else if (type == RECORD_COMPRESSED2) {
			from = at + 16;
			to = from + get_number(file, at + 8, 8);
		}
		for (; from < to; from++) {
			unpack_byte(unpacker, bytes_at(file, from, 1), &inner);
			listed = list_inner(&inner, listed, from + 1);
		}
		at += size;
	}
	ZSTD_freeDCtx(unpacker);
	free_bytes(&inner);
}

int main(void)
{
	struct bytes file = read_standard_input();

	file.big_endian = get_number(&file, 0, 1) == '2';
	if (get_number(&file, 8, 8) == PIPE_HEADER_SIZE)
		list_records(&file, PIPE_HEADER_SIZE, file.size);
	else
		list_records(&file, get_number(&file, 40, 8),
			     get_number(&file, 40, 8) + get_number(&file, 48, 8));
	free_bytes(&file);
	return EXIT_SUCCESS;
}
