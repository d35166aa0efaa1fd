// SPDX-License-Identifier: MIT
/* A pool in which each string is kept once and known by a small number. Zeroed, it is empty. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/buffer.h"
#include "base/table.h"

/* The number of "". */
#define NO_NAME 0

struct names {
	struct buffer text;
	struct table by_hash;
};

/* Takes `text` up to its first NUL. */
MUST_CHECK int names_add(struct context *ctx, struct names *names, struct span text,
			 uint32_t *name);

/* Valid until the next names_add(). */
static inline const char *names_get(const struct names *names, uint32_t name)
{
	return name == NO_NAME ? "" : (const char *)names->text.data + name - 1;
}

void names_free(struct names *names);

#endif
