// SPDX-License-Identifier: MIT
/* Reads /proc/kallsyms and System.map text. Addresses stay as written: see kernel_image.h. */
#ifndef SYMBOLS_KERNEL_KALLSYMS_H
#define SYMBOLS_KERNEL_KALLSYMS_H

#include "symbols/kernel/ksyms.h"

/* `symbols` is empty. Fails on a line that is no symbol, on no symbols, and on hidden addresses. */
MUST_CHECK int kallsyms_parse(struct context *ctx, struct span text, struct ksyms *symbols);
/* The same for a file, plain or wrapped in gzip or zstd. */
MUST_CHECK int kallsyms_read(struct context *ctx, const char *path, struct ksyms *symbols);

#endif
