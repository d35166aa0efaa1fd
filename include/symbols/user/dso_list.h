// SPDX-License-Identifier: MIT
/* What a recording says of the files that processes had mapped, which perf calls DSOs. */
#ifndef SYMBOLS_USER_DSO_LIST_H
#define SYMBOLS_USER_DSO_LIST_H

#include "base/interner.h"
#include "symbols/user/binary.h"

#define MOST_DSOS (1U << 19)
#define MOST_DSO_PATH_BYTES MIB(128)

struct dso_options {
	const char *symfs; /* a folder, "auto" or "none" */
	bool debuginfod;
	bool source_lines;
	bool inlined_functions; /* some writer shows them, and so needs the lines too */
};

/* The symbols that simpleperf stored for a file, whose code at `address` is at `offset`. */
struct stored_file {
	uint64_t address;
	uint64_t offset;
	struct functions functions;
};

/* What one input says of a path. */
struct dso_listing {
	uint32_t input;
	struct build_id build_id; /* from its header */
	uint64_t inode;           /* the last that it was mapped with */
	uint64_t generation;
	bool is_ambiguous; /* several files had the path, so that build id may be another's */
};

/* What the recording says of a path, whichever file was there. */
struct dso_name {
	char *shown; /* the path, escaped */
	struct dso_listing listing;
	bool is_anonymous;
	struct stored_file *stored;
};

struct dso {
	uint32_t path;          /* a handle in `paths` */
	uint32_t input;         /* the last that mapped it */
	uint32_t next_of_input; /* an index, or NO_INDEX */
	struct dso_mapping mapping;
	struct build_id header_id;
	bool doubts_header; /* that id may be of another file that had the path */

	/* The rest is set by look-ups. */
	bool was_searched;
	bool is_verified;
	bool was_replaced;
	bool has_fitted; /* one of its maps fits `binary` */
	enum map_fit fit;
	uint64_t written; /* maps from before this time had other content; or 0 */
	struct binary *binary;
};

/* The input that is being read. */
struct current_input {
	uint32_t number;
	uint32_t first_dso; /* of those that it maps, or NO_INDEX */
	uint64_t start;
	uint64_t modified;
};

struct dsos {
	struct context *ctx;
	struct interner paths; /* each with its struct dso_name */
	size_t path_bytes;
	ARRAY(struct dso) all;
	struct interner keys; /* each struct dso_key with its index in `all` */
	struct stored_file *last_stored;
	struct current_input input;

	struct dso_search search;
	struct dso_origin origin;
	bool is_dated;
	bool has_probed;
	bool are_local;
	struct interner binaries; /* each struct binary_key with a pointer to its binary */
};

/* `options` must outlive the result, which the caller frees with dsos_free(). */
struct dsos *dsos_new(struct context *ctx, const struct dso_options *options);
void dsos_free(struct dsos *dsos);

/* The reader tells these before the first look-up. */

/*
 * The maps and build ids of each input come between these two, in any order. `start` is the time
 * of its first sample and `modified` its mtime; either may be 0. Build ids that come before the
 * maps also tell apart the builds that one inode held in different inputs.
 */
void dsos_begin_input(struct dsos *dsos, uint64_t start, uint64_t modified);
void dsos_end_input(struct dsos *dsos);
/*
 * One path and id always give one index; they count up from 0. `time` is that of the mapping, or 0
 * for one that was there before perf started.
 */
MUST_CHECK int dsos_add(struct dsos *dsos, const char *path, const struct dso_id *id, uint64_t time,
			uint32_t *index);
/* A build id from the input's header. */
MUST_CHECK int dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *id);
/* Starts the symbols that simpleperf stored for a file, whose code at `address` is at `offset`. */
MUST_CHECK int dsos_add_stored_file(struct dsos *dsos, const char *path, uint64_t address,
				    uint64_t offset);
/* Adds to the file that was started last. */
MUST_CHECK int dsos_add_stored_symbol(struct dsos *dsos, uint64_t address, uint64_t size,
				      struct span name);
/* The texts in `origin` must outlive `dsos`. */
void dsos_set_origin(struct dsos *dsos, const struct dso_origin *origin);

uint32_t dsos_count(const struct dsos *dsos);
/* The recorded path with its control characters escaped, in at most 4 KiB. */
const char *dso_path(const struct dsos *dsos, uint32_t dso);
/* Whether it is memory that a runtime could have filled. */
bool dso_is_anonymous(const struct dsos *dsos, uint32_t dso);
struct dso_mapping dso_mapping(const struct dsos *dsos, uint32_t dso);

static inline struct dso_name *recorded_name(const struct dsos *dsos, const struct dso *dso)
{
	return interned_value(&dsos->paths, dso->path);
}

static inline const char *recorded_path(const struct dsos *dsos, const struct dso *dso)
{
	return interned_name(&dsos->paths, dso->path);
}

static inline struct dso_mapping recorded_mapping(const struct dsos *dsos, const struct dso *dso)
{
	struct dso_mapping mapping = dso->mapping;

	mapping.path = recorded_path(dsos, dso);
	if (!mapping.time)
		mapping.time = dsos->origin.first_time;
	return mapping;
}

#endif
