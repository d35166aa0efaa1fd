// SPDX-License-Identifier: MIT
/*
 * The GNU build id, which tells one build of a kernel or a program from all others, and the cache
 * in which perf keeps files under that id.
 */
#ifndef SYMBOLS_BUILD_ID_H
#define SYMBOLS_BUILD_ID_H

#include "base/bytes.h"
#include "base/context.h"

/* perf keeps no more of an id than this. */
#define BUILD_ID_MOST 20
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MOST + 1)

struct build_id {
	uint8_t bytes[BUILD_ID_MOST]; /* padded with zeros */
	uint8_t size;                 /* 0 if there is none */
};

static inline struct build_id build_id_of(struct span bytes)
{
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, BUILD_ID_MOST) };

	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

/* The sizes are not compared, since old perf pads a short id to 20 bytes. */
static inline bool build_ids_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MOST) == 0;
}

/* Writes it in hexadecimal, and returns `text`. */
char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

/* A file that is wanted from perf's cache. */
struct cache_query {
	const struct build_id *id;
	const char *file;  /* in the id's folder: "elf", "debug", "vdso" or "kallsyms" */
	bool may_be_bare;  /* old perf has the file itself in place of that folder */
	const char *dso;   /* to look under this name before the links in .build-id; or NULL */
	const char *symfs; /* whose .debug is one more cache, as for perf; or NULL or "" */
};

/*
 * Calls `try_file` for each place where the file may be, until one returns other than 0, and
 * returns that. `path` starts with a slash, and is to be followed from `root`. The caches are
 * buildid.dir of perf's configuration, PERF_BUILDID_DIR, ~/.debug, and that of the symfs.
 */
int build_id_cache_search(struct context *ctx, const struct cache_query *query,
			  int (*try_file)(void *user, const char *root, const char *path),
			  void *user);

#endif
