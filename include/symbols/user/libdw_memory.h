// SPDX-License-Identifier: MIT
/*
 * When libdw runs out of memory it either ends the process, or answers as if the file lacked what
 * was asked for. This makes an error of both.
 */
#ifndef SYMBOLS_USER_LIBDW_MEMORY_H
#define SYMBOLS_USER_LIBDW_MEMORY_H

#include <elfutils/libdw.h>

#include "base/context.h"

/* Returns what `work` does, or -1. It may be cut short inside any call of libdw, and is not nested.
 */
MUST_CHECK int libdw_run(struct context *ctx, int (*work)(void *user), void *user);
/* As dwarf_begin_elf(). Only dwarf_end() may be given the result outside libdw_run(). */
Dwarf *libdw_begin(Elf *elf);

#endif
