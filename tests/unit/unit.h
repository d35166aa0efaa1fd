// SPDX-License-Identifier: MIT
/* What the unit tests share. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>
#undef fail /* the project has its own */
#undef ARRAY_SIZE

#include "base/text.h"

/* A test that main() does not list would pass unseen. */
#pragma GCC diagnostic error "-Wunused-function"
#define TEST(name) static void name(void **state __attribute__((unused)))
#define assert_ok(call) assert_int_equal(call, 0)

static inline struct context *fresh_context(void)
{
	static struct context ctx;

	ctx = (struct context){ .scratch_folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp" };
	return &ctx;
}

/* The same numbers on every run and machine. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return (mixed ^ mixed >> 31) % limit;
}

#endif
