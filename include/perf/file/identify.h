// SPDX-License-Identifier: MIT
/* Tells what a file or a folder is: an input before it is read, an output before it is replaced. */
#ifndef PERF_FILE_IDENTIFY_H
#define PERF_FILE_IDENTIFY_H

#include "base/bytes.h"
#include "base/context.h"

/* Enough for every kind of file, tar being the last to show itself. */
#define IDENTIFY_BYTES 512

#define MAGIC_SIZE 8
/* The sizes that a header may state after its magic. */
#define PIPE_HEADER_SIZE 16
#define SHORT_HEADER_SIZE 72
#define HEADER_SIZE 104

bool starts_with_magic(struct span start);
/* Fails, with what to do about it, unless `start` begins a perf.data. `path` is for that advice. */
MUST_CHECK int identify_recording(struct context *ctx, struct span start, const char *path);
/* Sets the error for a folder that has no file `data`, and returns -1. */
int refuse_folder(struct context *ctx, const char *path);

enum content {
	CONTENT_OTHER, /* also where there is no regular file */
	CONTENT_RECORDING,
	CONTENT_PART,   /* a file of a --threads or --kcore folder, other than `data` */
	CONTENT_HIDDEN, /* it could be a recording, and cannot be looked into */
};

/* What starts at `offset` of an open file, which has `size` bytes from there. */
enum content probe_range(int fd, uint64_t offset, uint64_t size);
/* Follows symbolic links. Both look inside gzip, zstd and xz. */
enum content probe_file(const char *path);
/* Whether `name` is data.N, as perf spells it. */
bool parse_data_file_name(const char *name, uint32_t *number);
/* Whether writing to `output` would harm the recording at `path`. Both may be "-". */
bool input_includes(const char *path, const char *output);

#endif
