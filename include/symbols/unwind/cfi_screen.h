// SPDX-License-Identifier: MIT
/*
 * libdw sizes a frame by the highest register that the unwind tables name, and copies it for each
 * state that they remember, so a few bytes can ask for gigabytes. These look at every instruction
 * that libdw could come to. They return 1 if all are harmless, 0 if not, and -1.
 */
#ifndef SYMBOLS_UNWIND_CFI_SCREEN_H
#define SYMBOLS_UNWIND_CFI_SCREEN_H

#include <gelf.h>

#include "base/context.h"

/* The highest number in any ABI is PowerPC's 1231. */
#define MOST_CFI_REGISTERS 2048
#define MOST_CFI_STATES 256

/* For a file without section headers, `section` is NULL. `index` is .eh_frame_hdr, or NULL. */
MUST_CHECK int screen_eh_frame(struct context *ctx, Elf *elf, Elf_Scn *section, Elf_Scn *index);
MUST_CHECK int screen_debug_frame(struct context *ctx, Elf *elf, Elf_Scn *section);

#endif
