// SPDX-License-Identifier: MIT
#include "unit.h"

#include "symbols/user/maps.h"

#define MAPS 500

static struct map_view view_at(struct maps *maps, uint32_t process, uint64_t time)
{
	struct map_view view;

	assert_ok(maps_view(maps, process, time, &view));
	return view;
}

/* The map's DSO, or 0. */
static uint32_t dso_at(struct maps *maps, uint32_t process, uint64_t time, uint64_t address)
{
	struct map map;
	int found = maps_find(maps, view_at(maps, process, time), address, &map);

	assert_in_range(found, 0, 1);
	return found ? map.dso : 0;
}

static void add(struct maps *maps, uint32_t process, uint64_t time, uint64_t start, uint32_t dso)
{
	struct map map = { .start = start, .end = start + 100, .since = time, .dso = dso };

	assert_ok(maps_add(maps, process, &map));
}

TEST(the_latest_of_overlapping_maps_wins)
{
	static struct map all[MAPS];
	struct maps *maps = maps_new(fresh_context());
	uint64_t seed = 1;

	for (uint32_t i = 0; i < MAPS; i++) {
		uint64_t start = random_below(&seed, 100) * 10;

		all[i] = (struct map){ .start = start, .since = i / 3, .dso = i + 1 };
		all[i].end = start + 1 + random_below(&seed, i % 20 ? 30 : 900);
		assert_ok(maps_add(maps, 1, &all[i]));
	}
	maps_seal(maps);
	for (int i = 0; i < 20000; i++) {
		uint64_t time = random_below(&seed, MAPS / 3 + 5),
			 address = random_below(&seed, 2000);
		uint32_t expected = 0;

		for (const struct map *map = all; map < all + MAPS && map->since <= time; map++)
			if (map->start <= address && address < map->end)
				expected = map->dso;
		assert_int_equal(dso_at(maps, 1, time, address), expected);
	}
	maps_free(maps);
}

TEST(a_child_has_its_parents_maps_as_of_the_fork_until_it_execs)
{
	struct maps *maps = maps_new(fresh_context());

	add(maps, 1, 0, 1000, 11);
	assert_ok(maps_fork(maps, 2, 1, 10));
	add(maps, 1, 20, 1000, 12);
	assert_ok(maps_fork(maps, 3, 2, 25));
	assert_ok(maps_exec(maps, 2, 30));
	add(maps, 2, 31, 2000, 13);
	maps_seal(maps);

	assert_int_equal(dso_at(maps, 1, 21, 1000), 12);
	assert_int_equal(dso_at(maps, 2, 9, 1000), 0);
	assert_int_equal(dso_at(maps, 2, 21, 1000), 11);
	assert_int_equal(dso_at(maps, 2, 30, 1000), 0);
	assert_int_equal(dso_at(maps, 2, 29, 1000), 11);
	assert_int_equal(dso_at(maps, 2, 35, 2099), 13);
	assert_int_equal(dso_at(maps, 2, 35, 2100), 0);
	assert_int_equal(dso_at(maps, 3, 35, 1000), 11);
	assert_int_equal(dso_at(maps, 4, 35, 1000), 0);
	maps_free(maps);
}

TEST(a_view_changes_only_with_its_own_process)
{
	struct maps *maps = maps_new(fresh_context());

	add(maps, 1, 10, 1000, 11);
	add(maps, 2, 20, 1000, 12);
	add(maps, 1, 30, 2000, 13);
	maps_seal(maps);

	assert_int_equal(view_at(maps, 1, 9).map_count, 0);
	assert_int_equal(view_at(maps, 1, 10).map_count, 1);
	assert_int_equal(view_at(maps, 1, 29).map_count, 1);
	assert_int_equal(view_at(maps, 1, 30).map_count, 3);
	assert_int_equal(view_at(maps, 0, 0).space, NO_INDEX);
	maps_free(maps);
}

TEST(maps_are_inherited_through_parents_that_map_nothing)
{
	struct maps *maps = maps_new(fresh_context());

	add(maps, 1, 0, 1000, 11);
	for (uint32_t process = 2; process <= 1000; process++)
		assert_ok(maps_fork(maps, process, process - 1, process));
	maps_seal(maps);
	assert_int_equal(dso_at(maps, 1000, 1000, 1000), 11);
	maps_free(maps);
}

/* A runtime maps one arena again and again, and single pages of it in between. */
TEST(no_number_of_overlapping_maps_hides_the_latest)
{
	const uint32_t count = 200000;
	const uint64_t middle = UINT64_C(1) << 32;
	struct maps *maps = maps_new(fresh_context());
	uint64_t seed = 1;

	for (uint32_t i = 0; i < count; i++) {
		struct map map = { .start = middle - 1 - random_below(&seed, 1 << 20),
				   .end = middle + (i % 2 ? 0 : 1 + random_below(&seed, 1 << 20)),
				   .since = i,
				   .dso = i + 1 };

		assert_ok(maps_add(maps, 1, &map));
	}
	maps_seal(maps);
	for (uint32_t i = 0; i < count; i++)
		assert_int_equal(dso_at(maps, 1, i, middle), i - i % 2 + 1);
	maps_free(maps);
}

/* If each look-up went through the generations one by one, this would take many minutes. */
TEST(maps_are_inherited_through_any_number_of_forks)
{
	const uint32_t count = 200000;
	struct maps *maps = maps_new(fresh_context());

	for (uint32_t process = 1; process <= count; process++) {
		add(maps, process, process, 100 * (uint64_t)process, process);
		assert_ok(maps_fork(maps, process + 1, process, process));
		add(maps, process, process, 0, process);
	}
	maps_seal(maps);
	for (uint32_t process = 2; process <= count; process++) {
		assert_int_equal(dso_at(maps, process, process, 100), 1);
		assert_int_equal(dso_at(maps, process, process - 1, 0), 0);
		assert_int_equal(dso_at(maps, process, process, 100 * (uint64_t)process + 100), 0);
	}
	maps_free(maps);
}

/* Each process keeps a plain copy of what is mapped at each of a few places. */
TEST(any_family_of_processes_has_the_maps_that_copies_would)
{
	static uint32_t copies[MAPS][16];
	struct maps *maps = maps_new(fresh_context());
	uint64_t seed = 1, time = 0;

	for (uint32_t count = 1; count < MAPS; time++) {
		uint32_t process = count - 1 - (uint32_t)random_below(&seed, MIN(count, 4));
		uint64_t place = random_below(&seed, 2 * ARRAY_SIZE(*copies));

		if (place < ARRAY_SIZE(*copies)) {
			copies[process][place] = (uint32_t)time + 1;
			add(maps, process, time, 100 * place, copies[process][place]);
		} else {
			memcpy(copies[count], copies[process], sizeof(*copies));
			assert_ok(maps_fork(maps, count++, process, time));
		}
	}
	maps_seal(maps);
	for (uint32_t process = 0; process < MAPS; process++)
		for (uint64_t place = 0; place < ARRAY_SIZE(*copies); place++)
			assert_int_equal(dso_at(maps, process, time, 100 * place),
					 copies[process][place]);
	maps_free(maps);
}

/* They fill the spool's memory and the cache many times over, and process ids are used again. */
TEST(maps_come_back_from_the_scratch_file_in_any_order)
{
	const uint32_t runs = 30000, ids = 7000;
	struct maps *maps = maps_new(fresh_context());
	uint64_t seed = 1;

	for (uint32_t run = 0; run < runs; run++) {
		assert_ok(maps_exec(maps, run % ids, run));
		for (uint32_t i = 0; i < 4; i++)
			add(maps, run % ids, run, 100 * (uint64_t)i, 4 * run + i + 1);
	}
	maps_seal(maps);
	for (uint32_t round = 0; round < 2 * runs; round++) {
		uint32_t run = (uint32_t)random_below(&seed, runs), i = round % 4;

		assert_int_equal(dso_at(maps, run % ids, run + 5, 100 * (uint64_t)i),
				 4 * run + i + 1);
	}
	maps_free(maps);
}

/* If each look-up read its process's maps anew, this would take hours. */
TEST(processes_too_large_for_the_cache_can_take_turns)
{
	const uint32_t count = 100000;
	struct maps *maps = maps_new(fresh_context());

	for (uint32_t i = 0; i < count; i++)
		add(maps, 1 + i % 2, i, 1000, i + 1);
	maps_seal(maps);
	for (uint32_t i = 0; i < count; i++)
		assert_int_equal(dso_at(maps, 1 + i % 2, i, 1000), i + 1);
	maps_free(maps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_latest_of_overlapping_maps_wins),
		cmocka_unit_test(a_child_has_its_parents_maps_as_of_the_fork_until_it_execs),
		cmocka_unit_test(a_view_changes_only_with_its_own_process),
		cmocka_unit_test(maps_are_inherited_through_parents_that_map_nothing),
		cmocka_unit_test(no_number_of_overlapping_maps_hides_the_latest),
		cmocka_unit_test(maps_are_inherited_through_any_number_of_forks),
		cmocka_unit_test(any_family_of_processes_has_the_maps_that_copies_would),
		cmocka_unit_test(maps_come_back_from_the_scratch_file_in_any_order),
		cmocka_unit_test(processes_too_large_for_the_cache_can_take_turns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
