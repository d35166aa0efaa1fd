// SPDX-License-Identifier: MIT
/* A pipe can be read only once, so all that can be checked is checked before its events come. */
#ifndef CONVERT_PREFLIGHT_H
#define CONVERT_PREFLIGHT_H

#include "convert/convert.h"

/* It also opens the output, and chooses the scratch folder. */
MUST_CHECK int check_before_reading(struct conversion *conversion);
/* A previewer's check, whose `user` is the conversion. */
MUST_CHECK int check_preview(void *user, const struct preview *preview);
/* For --wall-clock, where the recording `name` says nothing of the wall clock. */
MUST_CHECK int check_clock_is_wall(struct context *ctx, const char *name, const char *clock);
/* Fails if a recording is at `path`. */
MUST_CHECK int protect_output(struct context *ctx, const char *path);

#endif
