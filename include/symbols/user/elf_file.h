// SPDX-License-Identifier: MIT
/*
 * An ELF file of any architecture, whose content is not trusted. Functions that return an int give
 * 1 on success, 0 if the file lacks the thing or is damaged, and -1 with the error set.
 */
#ifndef SYMBOLS_USER_ELF_FILE_H
#define SYMBOLS_USER_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/context.h"
#include "base/file.h"
#include "symbols/build_id.h"

/* Of one section, after decompression. */
#define MOST_ELF_SECTION_BYTES MIB(1024)

/* Zeroed, it is closed. */
struct elf_file {
	Elf *elf; /* NULL if it is closed */
	int fd;
	char *path; /* NULL for an image */
	struct buffer image;
	struct stat status;
	GElf_Ehdr header;
	struct build_id build_id;
	struct span section_names;
};

MUST_CHECK int elf_file_open(struct context *ctx, struct elf_file *file, const char *path);
/* Takes over `image`, whatever the result. */
MUST_CHECK int elf_file_open_image(struct context *ctx, struct elf_file *file,
				   struct buffer *image);
/* The vdso that the running kernel gave to this process. */
MUST_CHECK int elf_file_open_vdso(struct context *ctx, struct elf_file *file);
void elf_file_close(struct elf_file *file);
/* For notes outside a file, as in /sys/kernel/notes. Returns 0 or -1; `id` may be left empty. */
MUST_CHECK int build_id_in_notes(struct context *ctx, struct span notes, struct build_id *id);

/* The first section of that name with content in the file, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
/* Reads and decompresses a section, which may be NULL. The data stays until the file is closed. */
MUST_CHECK int elf_file_read(struct context *ctx, Elf_Scn *section, Elf_Data **data);
MUST_CHECK int elf_file_read_named(struct context *ctx, const struct elf_file *file,
				   const char *name, struct span *content);

/*
 * Reads the sections in `names`, which ends with NULL, and gives up the descriptor. All others then
 * seem to have no content, so libdw neither reads them nor follows them to other files.
 */
MUST_CHECK int elf_file_keep_only(struct context *ctx, struct elf_file *file,
				  const char *const *names);

/* After a failed call of libelf or libdw, before which errno was cleared: see file_trouble(). */
MUST_CHECK int elfutils_failure(struct context *ctx);

/*
 * When libdw lacks memory it either ends the process, or answers as if the file lacked what was
 * asked for. This calls `work` and returns its result, but -1 in both cases. `work` may be cut
 * short inside any call of libdw, and may not call this.
 */
MUST_CHECK int libdw_guard(struct context *ctx, int (*work)(void *user), void *user);
/* As dwarf_begin_elf(). Only dwarf_end() may be given the result outside libdw_guard(). */
Dwarf *libdw_begin(Elf *elf);

#endif
