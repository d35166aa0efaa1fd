// SPDX-License-Identifier: MIT
/* The state behind dso.h: dso_list.c keeps what the recording says, and dso.c acts on it. */
#ifndef SYMBOLS_USER_DSO_LIST_H
#define SYMBOLS_USER_DSO_LIST_H

#include "symbols/user/binary.h"
#include "symbols/user/jit_map.h"

#define MOST_DSOS (1U << 19)
#define MOST_DSO_PATH_BYTES MIB(128)

/* The symbols that simpleperf stored for a file, whose code at `address` is at `offset`. */
struct stored_file {
	uint64_t address;
	uint64_t offset;
	struct functions functions;
};

/* What the recording says of a path, whichever file was there. */
struct dso_name {
	char *path;
	char *shown;
	struct build_id build_id; /* from the recording's table */
	uint64_t inode;           /* the last that it was mapped with */
	uint64_t generation;
	bool is_ambiguous; /* several files had the path, so the table's id may be another's */
	bool is_anonymous;
	struct stored_file *stored;
};

struct dso {
	uint32_t name;
	struct dso_id id;
	struct map_time mapped;

	/* The rest is set by look-ups. */
	bool was_searched;
	bool was_rewritten; /* before perf read the build id for its table */
	bool is_verified;
	bool was_at_path; /* an ELF file was there, whether or not it was taken */
	bool has_fitted;  /* one of its maps fits `binary` */
	enum map_fit fit;
	struct binary *binary;
	const struct jit_map *jit_map; /* the first that named one of its addresses */
};

struct dsos {
	struct context *ctx;
	ARRAY(struct dso_name) names;
	struct table name_by_hash;
	size_t path_bytes;
	ARRAY(struct dso) all;
	struct table dso_by_hash;
	struct stored_file *last_stored;

	struct dso_search search;
	struct provenance provenance;
	bool has_checked_machine;
	bool is_of_this_machine;
	ARRAY(struct binary *) binaries;
	struct table binary_by_inode;
	struct jit_maps jit_maps;
};

#endif
