// SPDX-License-Identifier: MIT
/* unpack-records FILE: unpacks the records of `perf record -z` once, and does nothing with them. */
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "perf/abi.h"

#define DATA_SECTION_OFFSET 40

static _Noreturn void die(const char *reason)
{
	fprintf(stderr, "unpack-records: %s\n", reason);
	exit(EXIT_FAILURE);
}

static void take(FILE *file, void *data, size_t size)
{
	if (fread(data, 1, size, file) != size)
		die("the file ends early");
}

static void unpack(ZSTD_DCtx *zstd, ZSTD_inBuffer in)
{
	static uint8_t plain[KIB(256)];
	ZSTD_outBuffer out;

	do {
		out = (ZSTD_outBuffer){ plain, sizeof(plain), 0 };
		if (ZSTD_isError(ZSTD_decompressStream(zstd, &out, &in)))
			die("the records do not unpack");
	} while (in.pos < in.size || out.pos == out.size);
}

int main(int argc, char **argv)
{
	static uint8_t record[KIB(64)];
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	uint64_t section[2];

	if (!file || !zstd || fseek(file, DATA_SECTION_OFFSET, SEEK_SET) != 0)
		die("give a recording of this machine");
	take(file, section, sizeof(section));
	if (fseek(file, (long)section[0], SEEK_SET) != 0)
		die("the file has no records");
	for (uint64_t done = 0; done < section[1]; done += record_size(record, HOST_BIG_ENDIAN)) {
		size_t size;

		take(file, record, RECORD_HEADER_SIZE);
		size = record_size(record, HOST_BIG_ENDIAN);
		if (size < RECORD_HEADER_SIZE)
			die("a record has no size");
		take(file, record + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE);
		if (load32(record, HOST_BIG_ENDIAN) == RECORD_COMPRESSED)
			unpack(zstd, (ZSTD_inBuffer){ record + 8, size - 8, 0 });
		else if (load32(record, HOST_BIG_ENDIAN) == RECORD_COMPRESSED2)
			unpack(zstd,
			       (ZSTD_inBuffer){
				       record + 16,
				       (size_t)MIN(load64(record + 8, HOST_BIG_ENDIAN), size), 0 });
	}
	ZSTD_freeDCtx(zstd);
	return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
