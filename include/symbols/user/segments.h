// SPDX-License-Identifier: MIT
/* From an address in a map to the address in the file's own tables, by its program headers. */
#ifndef SYMBOLS_USER_SEGMENTS_H
#define SYMBOLS_USER_SEGMENTS_H

#include "symbols/user/dso.h"
#include "symbols/user/elf_file.h"

#define MOST_CODE_SEGMENTS 8

struct segment {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
};

struct segments {
	struct segment code[MOST_CODE_SEGMENTS];
	size_t count;
	uint64_t start; /* of all loadable segments together */
	uint64_t end;
	bool has_offsets; /* false in a debug file, where only addresses and sizes are true */
	bool is_64_bit;
};

/* How closely a map must match an executable segment. The less else is known, the closer. */
enum map_fit {
	MAP_FITS_ANYHOW,
	MAP_FITS_INSIDE,  /* as after mprotect() has split it */
	MAP_FITS_EXACTLY, /* as a loader maps it */
};

void segments_read(struct segments *segments, const struct elf_file *file);
/* Returns false if the address is in no executable segment, or the map does not fit. */
bool segments_translate(const struct segments *segments, const struct dso_address *where,
			enum map_fit fit, uint64_t *address);

#endif
