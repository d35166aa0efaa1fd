// SPDX-License-Identifier: MIT
#include "unit.h"

#include "symbols/maps.h"

#define MAPS 500

/* The map's name, or 0. */
static uint32_t name_at(const struct maps *maps, uint32_t process, uint64_t time, uint64_t address)
{
	const struct map *map = maps_find(maps, process, time, address);

	return map ? map->name : 0;
}

static void add(struct maps *maps, uint32_t process, uint64_t time, uint64_t start, uint32_t name)
{
	struct map map = { .start = start, .end = start + 100, .since = time, .name = name };

	assert_ok(maps_add(fresh_context(), maps, process, map));
}

TEST(the_latest_of_overlapping_maps_wins)
{
	static struct map all[MAPS];
	struct maps maps = { 0 };
	uint64_t seed = 1;

	for (uint32_t i = 0; i < MAPS; i++) {
		uint64_t start = random_below(&seed, 100) * 10;

		all[i] = (struct map){ .start = start, .since = i / 3, .name = i + 1 };
		all[i].end = start + 1 + random_below(&seed, i % 20 ? 30 : 900);
		assert_ok(maps_add(fresh_context(), &maps, 1, all[i]));
	}
	maps_seal(&maps);
	for (int i = 0; i < 20000; i++) {
		uint64_t time = random_below(&seed, MAPS / 3 + 5),
			 address = random_below(&seed, 2000);
		uint32_t expected = 0;

		for (const struct map *map = all; map < all + MAPS && map->since <= time; map++)
			if (map->start <= address && address < map->end)
				expected = map->name;
		assert_int_equal(name_at(&maps, 1, time, address), expected);
	}
	maps_free(&maps);
}

TEST(a_child_has_its_parents_maps_as_of_the_fork_until_it_execs)
{
	struct maps maps = { 0 };

	add(&maps, 1, 0, 1000, 11);
	assert_ok(maps_fork(fresh_context(), &maps, 2, 1, 10));
	add(&maps, 1, 20, 1000, 12);
	assert_ok(maps_fork(fresh_context(), &maps, 3, 2, 25));
	assert_ok(maps_exec(fresh_context(), &maps, 2, 30));
	add(&maps, 2, 31, 2000, 13);
	maps_seal(&maps);

	assert_int_equal(name_at(&maps, 1, 21, 1000), 12);
	assert_int_equal(name_at(&maps, 2, 21, 1000), 11);
	assert_int_equal(name_at(&maps, 2, 35, 1000), 0);
	assert_int_equal(name_at(&maps, 2, 35, 2099), 13);
	assert_int_equal(name_at(&maps, 2, 35, 2100), 0);
	assert_int_equal(name_at(&maps, 3, 35, 1000), 11);
	assert_int_equal(name_at(&maps, 4, 35, 1000), 0);
	maps_free(&maps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_latest_of_overlapping_maps_wins),
		cmocka_unit_test(a_child_has_its_parents_maps_as_of_the_fork_until_it_execs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
