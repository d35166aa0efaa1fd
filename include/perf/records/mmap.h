// SPDX-License-Identifier: MIT
/* The records that say which code lay where: MMAP, MMAP2, KSYMBOL, and perf's build ids. */
#ifndef PERF_RECORDS_MMAP_H
#define PERF_RECORDS_MMAP_H

#include "perf/records/sample.h"
#include "symbols/kernel/kernel_image.h"
#include "symbols/user/dso.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct mmap_record {
	uint32_t pid;
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	struct dso_id id;
	const char *filename;
	uint64_t time; /* 0 for a map that was there before the recording */
	bool is_kernel;
	bool is_user_code;
};

MUST_CHECK int mmap_decode(struct context *ctx, const struct attrs *attrs,
			   const struct record *record, bool big_endian, struct mmap_record *map);
/* Takes in the map of the kernel or of a module. */
MUST_CHECK int mmap_describe_kernel(struct context *ctx, const struct mmap_record *map,
				    struct kernel_image *kernel);
MUST_CHECK int ksymbol_read(struct context *ctx, struct cursor body, struct kernel_image *kernel);

struct build_id_entry {
	const char *path; /* "" for an entry that says nothing of this machine's files */
	struct build_id id;
};

/* Takes one entry, with its record header, off `entries`. */
struct build_id_entry build_id_take_entry(struct cursor *entries);

#endif
