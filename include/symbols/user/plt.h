// SPDX-License-Identifier: MIT
/*
 * Names the stubs of the procedure linkage table (PLT), through which a program calls into its
 * libraries. They have no symbols.
 */
#ifndef SYMBOLS_USER_PLT_H
#define SYMBOLS_USER_PLT_H

#include "symbols/user/elf_file.h"
#include "symbols/user/functions.h"

/*
 * Adds the stubs of an x86-64 or arm64 program to `stubs`, each under the name of the function that
 * it leads to. `resolvers` are the program's IFUNC symbols, with their names in `names`.
 */
MUST_CHECK int plt_read(struct context *ctx, const struct elf_file *program,
			const struct ranges *resolvers, const char *names, struct functions *stubs);

#endif
