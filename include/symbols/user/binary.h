// SPDX-License-Identifier: MIT
/* What has been read of one program or library and its debug file. Many DSOs can share one. */
#ifndef SYMBOLS_USER_BINARY_H
#define SYMBOLS_USER_BINARY_H

#include "symbols/user/dso_types.h"
#include "symbols/user/elf_file.h"
#include "symbols/user/functions.h"
#include "symbols/user/source_lines.h"

#define MOST_CODE_SEGMENTS 8

struct segment {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
};

/* A file's program headers, which lead from an address in a map to one in its symbol table. */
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

/* A file that was closed once its symbols were read, and can be opened again for more. */
struct binary_part {
	bool exists;
	char *path; /* NULL for this process's vdso */
	struct stat status;
	const char *source; /* as in struct dso_report */
	bool has_dwarf;
	struct elf_file unwind_tables;
};

struct binary {
	struct binary_part program;
	struct binary_part debug;
	struct build_id build_id;
	struct segments segments;
	struct functions functions;
	struct ranges resolvers; /* the first bytes of IFUNC symbols, with names in `functions` */
	struct functions stubs;  /* of the PLT, read when an address is in no function */
	bool has_read_stubs;
	const char *source; /* of the functions, as in struct dso_report; NULL if there are none */
	const char *source_path;
	bool has_read_unwind_tables;
	struct source_lines *lines;
};

/* One of the two files may be closed. The caller closes them, and frees the result. */
struct binary *binary_new(struct context *ctx, const struct found_file *program,
			  const struct found_file *debug);
void binary_free(struct binary *binary);
/* `function` is zeroed, and stays so if neither a symbol nor a PLT stub covers the address. */
MUST_CHECK int binary_find_function(struct context *ctx, struct binary *binary, uint64_t address,
				    struct function *function);
/* Sets the two handles in `code`. */
MUST_CHECK int binary_find_code(struct context *ctx, struct binary *binary, struct dso_code *code);
MUST_CHECK int binary_find_lines(const struct dso_search *search, struct binary *binary,
				 uint64_t address, struct source_line lines[MOST_SOURCE_LINES]);

#endif
