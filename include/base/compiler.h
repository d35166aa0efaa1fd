// SPDX-License-Identifier: MIT
/* The few compiler extensions that the code relies on, and the macros that all of it uses. */
#ifndef BASE_COMPILER_H
#define BASE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
/* For code that every event passes through, where a call costs as much as the work. */
#define HOT_INLINE inline __attribute__((always_inline))
/* For the rare cases of such code, which would otherwise take its registers. */
#define NO_INLINE __attribute__((noinline))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* A build with -DFAST_PATHS=0 takes the general way everywhere, and must write the same bytes. */
#ifndef FAST_PATHS
#define FAST_PATHS 1
#endif

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))
#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define KIB(count) ((size_t)(count) << 10)
#define MIB(count) ((size_t)(count) << 20)
#define NANOSECONDS UINT64_C(1000000000) /* in a second */

#endif
