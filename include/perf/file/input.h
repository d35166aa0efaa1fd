// SPDX-License-Identifier: MIT
/* Finds a recording's files, and makes the main one a plain file that can be read at any offset. */
#ifndef PERF_FILE_INPUT_H
#define PERF_FILE_INPUT_H

#include "base/file.h"
#include "base/memory.h"
#include "perf/file/spill.h"

struct input {
	const char *name; /* for messages */
	const char *path;
	struct spilled main; /* the main file; if it is not spilled, only `fd` and `size` */
	bool is_spilled;
	bool is_only_copy; /* it came through a pipe, and all of that is stored */
	uid_t owner;
	uint64_t modified; /* nanoseconds since 1970; 0 for a pipe */
	/* What a copy of the recording may allow. */
	mode_t mode;
	gid_t group;
	char folder[PATH_MAX]; /* that holds data.N and kcore_dir, or "" */
	bool is_folder;
	ARRAY(uint32_t) data_files; /* each N, rising */
};

/* Call input_close() whatever the result. */
MUST_CHECK int input_open(struct context *ctx, struct input *input, const char *path,
			  struct spill_file *spill);
/* Closes the main file, for a conversion of many. It is then read through input_reopen(). */
void input_release(struct input *input);
/* A new descriptor for the main file, or -1. */
MUST_CHECK int input_reopen(struct context *ctx, struct input *input);
/* Fills in `data_files`. */
MUST_CHECK int input_list_data_files(struct context *ctx, struct input *input);
/* A descriptor for data.N, or -1. */
MUST_CHECK int input_open_data_file(struct context *ctx, struct input *input, uint32_t number,
				    uint64_t *size);
/* Appends a range of the main file, which the caller has checked against its size. */
MUST_CHECK int input_read(struct context *ctx, const struct input *input, uint64_t offset,
			  uint64_t size, struct buffer *bytes);
void input_close(struct input *input);

#endif
