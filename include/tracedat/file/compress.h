// SPDX-License-Identifier: MIT
/* trace-cmd's compressed block: u32 packed size, u32 plain size, one zstd frame or zlib stream. */
#ifndef TRACEDAT_FILE_COMPRESS_H
#define TRACEDAT_FILE_COMPRESS_H

#include "trace/writer.h"

/* Zero it and set `compression`. One thread may use it at a time. */
struct compressor {
	struct compression compression;
	struct ZSTD_CCtx_s *zstd;
};

const char *compression_name(enum compression_kind kind);
const char *compression_version(enum compression_kind kind);
int compression_highest_level(enum compression_kind kind);

/* Appends a block to `out`. The only failure is want of memory, which sets `out->failed`. */
void compress_block(struct compressor *compressor, struct span plain, struct buffer *out);
void compressor_free(struct compressor *compressor);

#endif
