// SPDX-License-Identifier: MIT
/* What a recording says of a DSO, and what the look-ups in dso.h take and give. */
#ifndef SYMBOLS_USER_DSO_TYPES_H
#define SYMBOLS_USER_DSO_TYPES_H

#include <sys/types.h>

#include "symbols/build_id.h"

#define VDSO_PATH "[vdso]"

struct Elf;

/* How an MMAP or MMAP2 record identifies its file: by build id, by inode, or not at all. */
struct dso_id {
	struct build_id build_id;
	uint32_t major;
	uint32_t minor;
	uint64_t inode; /* 0 if unknown */
	uint64_t generation;
};

/* Where and when the recording was made: the evidence for files that have no build id. */
struct dso_origin {
	const char *host; /* these three are "" if unknown, as after perf was killed */
	const char *release;
	const char *architecture;
	const char *clock;   /* of the recording's times, as ftrace names it; "perf" by default */
	uint64_t first_time; /* of the first and the last sample */
	uint64_t last_time;
	uint64_t wall_at_last_time; /* nanoseconds since 1970, from `perf record -k`; or 0 */
	uint64_t modified;          /* the last input's mtime, likewise; 0 for a pipe */
	uid_t owner;                /* of the recording's file; for a pipe, the user */
};

/* What the recording says of the file that a DSO was mapped from. */
struct dso_mapping {
	const char *path; /* as recorded; valid until another DSO is added */
	struct dso_id id;
	uint64_t time;        /* of its first map */
	uint64_t perf_ended;  /* the mtime of the first input with it; or UINT64_MAX */
	bool was_before_perf; /* perf found it mapped, and `time` is that of the first sample */
};

/* A part of a DSO in the memory of a process. */
struct map {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint64_t since;
	uint32_t dso;
};

/* An address of a process, and the map that it lies in. */
struct dso_address {
	uint32_t dso;
	uint32_t process; /* perf's id for it, which names its JIT map */
	uint64_t address;
	uint64_t map_start;
	uint64_t map_end;
	uint64_t map_offset; /* where `map_start` lies in the file; 0 for memory that is no file */
	uint64_t map_since;
};

static inline struct dso_address address_in_map(const struct map *map, uint32_t process,
						uint64_t address)
{
	return (struct dso_address){ map->dso, process,          address,   map->start,
				     map->end, map->file_offset, map->since };
}

/* Texts are demangled, free of control characters, and stay until dsos_free(). */
struct function {
	const char *name; /* NULL if no symbol covers the address */
	uint64_t offset;  /* of the address in the function */
	bool is_rust;
};

#define MOST_SOURCE_LINES 16

/* One of the functions that an address is in, counting those that were inlined. */
struct source_line {
	const char *function; /* NULL if unknown */
	const char *file;     /* NULL if unknown */
	uint32_t line;
};

/*
 * What the unwinder needs of a DSO. The handles stay until dsos_free(). Only .eh_frame, its header
 * and .debug_frame have content: all other sections appear as SHT_NOBITS.
 */
struct dso_code {
	struct Elf *program; /* NULL if no file was found and trusted, or only a debug file */
	struct Elf *debug;   /* the separate debug file, or NULL */
	uint64_t address;    /* as the file's unwind tables have it */
};

#endif
