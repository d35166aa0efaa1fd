// SPDX-License-Identifier: MIT
/* Takes the functions from an ELF file's symbol tables. */
#ifndef SYMBOLS_USER_ELF_SYMBOLS_H
#define SYMBOLS_USER_ELF_SYMBOLS_H

#include "symbols/user/elf_file.h"
#include "symbols/user/functions.h"

/*
 * Both return 1 if they added any function, 0 if not, or -1. `program` has the function descriptors
 * that a ppc64 debug file lacks; it may be closed, or be `file` itself.
 */
MUST_CHECK int elf_symbols_read(struct context *ctx, const struct elf_file *file, const char *table,
				const struct elf_file *program, struct functions *functions);
/* From .gnu_debugdata, an xz-compressed ELF file with the symbols that .dynsym lacks. */
MUST_CHECK int elf_symbols_read_mini(struct context *ctx, const struct elf_file *program,
				     struct functions *functions);

#endif
