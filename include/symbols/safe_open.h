// SPDX-License-Identifier: MIT
/* Opens paths that a recording chose, without blocking and without side effects. */
#ifndef SYMBOLS_SAFE_OPEN_H
#define SYMBOLS_SAFE_OPEN_H

#include "base/file.h"

/*
 * Follows `path` as if the folder `root` were "/", so that neither ".." nor a symbolic link leads
 * out of it. The root of this machine is "". Returns false if nothing is there.
 */
bool resolve_below(const char *root, const char *path, char resolved[PATH_MAX]);

/*
 * Returns 1 with `fd` and `status` set, or 0 for all but a readable, regular file with content on a
 * real file system. A symbolic link is no such file. It fails for want of memory or descriptors.
 */
MUST_CHECK int open_regular(struct context *ctx, const char *path, int *fd, struct stat *status);

#endif
