// SPDX-License-Identifier: MIT
/* Opens paths that a recording chose, without blocking and without side effects. */
#ifndef SYMBOLS_USER_SAFE_OPEN_H
#define SYMBOLS_USER_SAFE_OPEN_H

#include "base/file.h"

/*
 * Judges the errno of a failed call on a file with symbols. If the file is merely not to be had,
 * the result is 0. A passing fault, such as a lack of descriptors, is an error, or else the trace
 * would depend on chance.
 */
MUST_CHECK int file_trouble(struct context *ctx, int error);

/*
 * Follows `path` as if the folder `root` were "/", so that neither ".." nor a symbolic link leads
 * out of it. The root of this computer is "". Returns 1, 0 if nothing is there, or -1.
 */
MUST_CHECK int resolve_below(struct context *ctx, const char *root, const char *path,
			     char resolved[PATH_MAX]);

/*
 * Returns 1 with `fd` and `status` set, or 0 for all but a readable, regular file with content on a
 * real file system. A symbolic link is no such file. It fails as file_trouble() does.
 */
MUST_CHECK int open_regular(struct context *ctx, const char *path, int *fd, struct stat *status);

#endif
