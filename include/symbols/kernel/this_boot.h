// SPDX-License-Identifier: MIT
/* Weighs the evidence, short of a build id, that the running kernel made a recording. */
#ifndef SYMBOLS_KERNEL_THIS_BOOT_H
#define SYMBOLS_KERNEL_THIS_BOOT_H

#include "symbols/user/dso.h"

/* It goes by names, times and files. The caller must also compare the kernel's addresses. */
bool seems_of_this_boot(const struct dso_origin *origin, struct dsos *dsos);

#endif
