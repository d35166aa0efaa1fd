// SPDX-License-Identifier: MIT
/* What one recording may hold. The manual lists these under LIMITS. */
#ifndef BASE_LIMITS_H
#define BASE_LIMITS_H

#include "base/compiler.h"

#define LIMIT_CPUS 16384U
#define LIMIT_ATTRS 65536U
#define LIMIT_IDS (1U << 22)
#define LIMIT_THREADS (1U << 22)
#define LIMIT_MAPS (1U << 22)
#define LIMIT_SYMBOLS (1U << 22)
#define LIMIT_DATA_FILES 65536U
#define LIMIT_INPUTS 16384U
#define LIMIT_FORMATS 16384U
#define LIMIT_FORMAT_BYTES KIB(256)
#define LIMIT_FORMAT_FIELDS 1024U
/* One header section, record, symbol file or list of names. */
#define LIMIT_SECTION_BYTES MIB(128)
/* The window of zstd's highest level, and of its --long. */
#define LIMIT_ZSTD_WINDOW_LOG 27
/*
 * A wrapped input is unpacked to disk, where it may take the allowance plus so many times its own
 * size. No recording packs better: perf's largest sample would have to shrink to four bytes.
 * The records of `perf record -z` are never stored, and need no limit.
 */
#define LIMIT_EXPANSION_ALLOWANCE MIB(256)
#define LIMIT_EXPANSION_RATIO 16384U

#endif
