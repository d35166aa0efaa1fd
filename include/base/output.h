// SPDX-License-Identifier: MIT
/*
 * A file that appears whole or not at all. Standard output, FIFOs and devices cannot promise
 * that: they are "streams", written to and never replaced.
 */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include "base/file.h"

struct output {
	const char *name; /* for messages */
	bool replace;
	int file;   /* takes output_write(); -1 for a stream that is written front to back */
	int stream; /* or -1 */
	uint64_t size;
	char path[PATH_MAX]; /* with symbolic links followed */
	char folder[PATH_MAX];
	char temporary[PATH_MAX]; /* the unfinished file's name, if it has one */
};

/* `path` may be "-". Call output_close() whatever the result. */
MUST_CHECK int output_open(struct context *ctx, struct output *output, const char *path,
			   bool replace);

/* Whether `path` stands for an open descriptor, as "-", /dev/stdout and /dev/fd/3 do. */
bool output_names_descriptor(const char *path);
/* As output_open() with `replace`, but any such descriptor is a stream: it may be a log. */
MUST_CHECK int output_open_report(struct context *ctx, struct output *output, const char *path);

static inline bool output_is_stream(const struct output *output)
{
	return output->stream >= 0;
}

/* Whether writing to the two paths, either of which may be "-", would reach one file. */
bool output_paths_collide(const char *first, const char *second);

/* Until this is called, only the owner can open the file. The umask applies. */
void output_set_mode(struct output *output, mode_t mode, gid_t group);

/*
 * Prepares for about `size` bytes that will be written in any order. Workers may then write_at()
 * `output->file`, but the file's last byte must go through output_write(), which sets its size.
 */
MUST_CHECK int output_reserve(struct context *ctx, struct output *output, uint64_t size);
/* Without output_reserve(), offsets never go back. Bytes that are passed over are zero. */
MUST_CHECK int output_write(struct context *ctx, struct output *output, struct span bytes,
			    uint64_t offset);
/* Sets the error for a failed write_at() of `output->file`, and returns -1. */
int fail_output(struct context *ctx, const struct output *output, int error);

/* Drops what was written. False if some has gone to a stream, or the file cannot be emptied. */
bool output_rewind(struct output *output);

/* Does all that can fail short of putting the file in place. */
MUST_CHECK int output_finish(struct context *ctx, struct output *output);
MUST_CHECK int output_commit(struct context *ctx, struct output *output);
/* Discards the file unless it was committed. */
void output_close(struct output *output);

#endif
