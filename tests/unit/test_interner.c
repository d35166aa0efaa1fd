// SPDX-License-Identifier: MIT
#include "unit.h"

#include "base/interner.h"

#define WORDS 5
#define BITS ((size_t)WORDS * 64)

static uint64_t hash_with_bits(size_t first, size_t second, size_t third, uint64_t seed)
{
	uint64_t words[WORDS] = { 0 };

	words[first / 64] |= UINT64_C(1) << first % 64;
	words[second / 64] |= UINT64_C(1) << second % 64;
	words[third / 64] |= UINT64_C(1) << third % 64;
	return hash_bytes((struct span){ (const uint8_t *)words, sizeof(words) }, 0, seed);
}

/*
 * A product keeps a change of the top bit in that bit, whatever the seed. If a later word could
 * undo that, a file could hold any number of keys with one hash.
 */
TEST(no_other_bits_undo_a_change_of_the_top_bit)
{
	static const uint64_t zeros[WORDS];
	uint64_t random = 1;

	for (int round = 0; round < 4; round++) {
		uint64_t seed = random_below(&random, UINT64_MAX) | 1;
		uint64_t unchanged =
			hash_bytes((struct span){ (const uint8_t *)zeros, sizeof(zeros) }, 0, seed);

		for (size_t second = 0; second < BITS; second++)
			for (size_t third = second; third < BITS; third++)
				assert_int_not_equal(hash_with_bits(63, second, third, seed),
						     unchanged);
	}
}

TEST(keys_with_one_hash_stay_apart)
{
	struct context *ctx = fresh_context();
	struct interner interner = { 0 };
	uint32_t one, two, again;

	assert_int_equal(intern_hashed(ctx, &interner, span_of("one"), 7, 0, &one), 1);
	assert_int_equal(intern_hashed(ctx, &interner, span_of("two"), 7, 0, &two), 1);
	assert_int_equal(intern_hashed(ctx, &interner, span_of("two"), 7, 0, &again), 0);
	assert_int_equal(again, two);
	assert_string_equal(interned_name(&interner, one), "one");
	assert_string_equal(interned_name(&interner, two), "two");
	interner_free(&interner);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_other_bits_undo_a_change_of_the_top_bit),
		cmocka_unit_test(keys_with_one_hash_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
