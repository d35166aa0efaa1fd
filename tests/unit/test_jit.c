// SPDX-License-Identifier: MIT
/* The unwind tables in a jitdump. */
#include "dso_case.h"

#include "symbols/unwind/cfi.h"

#define CODE_SIZE 12
#define EH_FRAME_AT 16 /* from the code's start */
#define RSP 7

static void put_record(struct buffer *dump, uint32_t type, uint64_t time, struct buffer *body)
{
	buffer_put_number(dump, type, 4);
	buffer_put_number(dump, 16 + body->size, 4);
	buffer_put_number(dump, time, 8);
	buffer_put(dump, body->data, body->size);
	buffer_free(body);
}

/* For x86-64 code that has a frame of `size` bytes after its first 4. */
static void put_unwind_table(struct buffer *dump, uint8_t size)
{
	static const uint8_t cie[] = { 20, 0,    0,  0, 0,    0,    0,   0, 1,    'z', 'R', 0,
				       1,  0x78, 16, 1, 0x1b, 0x0c, RSP, 8, 0x90, 1,   0,   0 };
	const uint8_t steps[] = { 0, 0x44, 0x0e, size };
	struct buffer body = { 0 };

	buffer_put_number(&body, sizeof(cie) + 20 + 4, 8);
	buffer_put_zeros(&body, 16);
	buffer_put(&body, cie, sizeof(cie));
	buffer_put_number(&body, 16, 4);
	buffer_put_number(&body, sizeof(cie) + 4, 4);
	buffer_put_number(&body, -(uint64_t)(EH_FRAME_AT + sizeof(cie) + 8), 4);
	buffer_put_number(&body, CODE_SIZE, 4);
	buffer_put(&body, steps, sizeof(steps));
	buffer_put_zeros(&body, 4);
	put_record(dump, 4, 0, &body);
}

static void put_load(struct buffer *dump, uint64_t time)
{
	struct buffer body = { 0 };

	buffer_put_zeros(&body, 16);
	buffer_put_number(&body, MAP_START, 8);
	buffer_put_number(&body, CODE_SIZE, 8);
	buffer_put_number(&body, time, 8);
	buffer_put_string(&body, "compiled");
	put_record(dump, 0, time, &body);
}

static void save_dump(const char *path)
{
	static const uint32_t header[10] = { 0x4a695444, 1, 40, EM_X86_64 };
	struct buffer dump = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(header); i++)
		buffer_put_number(&dump, header[i], 4);
	put_unwind_table(&dump, 16);
	put_load(&dump, 10);
	put_unwind_table(&dump, 48);
	put_load(&dump, 20);
	put_load(&dump, 30);
	save(path, buffer_span(&dump));
	buffer_free(&dump);
}

static int add_load(void *maps, const struct map *map)
{
	return maps_add(maps, 7, map);
}

DSO_TEST(each_load_is_unwound_by_its_own_table_or_else_by_its_frame_pointer)
{
	static const struct {
		uint64_t time, offset, frame_size;
	} cases[] = { { 5, 4, 0 },    { 10, 3, 8 },  { 10, 4, 16 },
		      { 20, 11, 48 }, { 20, 12, 0 }, { 30, 4, 0 } };
	static struct rule_cache cache;
	struct map memory = { MAP_START, MAP_START + 0x1000, .since = 1 };

	save_dump(in_folder(test, "jit-7.dump"));
	start(test, test->folder);
	dsos_set_origin(test->dsos, &(struct dso_origin){ "", "", "", .clock = "mono" });
	map(test, "/jit-7.dump", "");
	assert_ok(dsos_add(test->dsos, "//anon", &(struct dso_id){ 0 }, 1, &memory.dso));
	cache.ctx = test->ctx;
	cache.dsos = test->dsos;
	cache.maps = maps_new(test->ctx);
	cache.jit = jit_new(test->ctx, cache.dsos, cache.maps, false);
	assert_ok(maps_add(cache.maps, 7, &memory));
	assert_ok(jit_add_dump(cache.jit, test->where.dso, 7, add_load, cache.maps));
	maps_seal(cache.maps);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct rule *rule;
		struct map_view view;

		assert_ok(maps_view(cache.maps, 7, cases[i].time, &view));
		rule = rule_cache_get(&cache, 7, view, MAP_START + cases[i].offset);
		assert_non_null(rule);
		assert_int_equal(rule->kind, cases[i].frame_size ? RULE_CALL : RULE_JIT);
		assert_int_equal(rule->cfa.offset, cases[i].frame_size);
	}
	rule_cache_free(&cache);
	jit_free(cache.jit);
	maps_free(cache.maps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		dso_unit_test(each_load_is_unwound_by_its_own_table_or_else_by_its_frame_pointer),
	};

	return cmocka_run_group_tests_name("jit", tests, NULL, NULL);
}
