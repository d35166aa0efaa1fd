// SPDX-License-Identifier: MIT
#include "unit.h"

#include "symbols/user/jit_map.h"

static const struct range *find_slowly(const struct ranges *ranges, enum overlap_rule rule,
				       uint64_t address)
{
	const struct range *best = NULL;

	for (size_t i = 0; i < ranges->all.count; i++) {
		const struct range *range = &ranges->all.items[i];

		if (address < range->start || address >= range->end)
			continue;
		if (!best || range->rank > best->rank ||
		    (rule == LAST_START_WINS && range->start > best->start))
			best = range;
	}
	return best;
}

TEST(overlaps_are_settled_by_the_rule)
{
	struct context *ctx = fresh_context();
	uint64_t seed = 1;

	for (uint32_t round = 0; round < 400; round++) {
		enum overlap_rule rule = round % 2 ? LAST_START_WINS : HIGHEST_RANK_WINS;
		struct ranges ranges = { 0 };

		for (uint32_t i = 0; i < round / 8; i++) {
			uint64_t start = random_below(&seed, 100);
			struct range range = { start, start + random_below(&seed, 30), i, i };

			assert_ok(ranges_add(ctx, &ranges, range));
		}
		assert_ok(ranges_seal(ctx, &ranges, rule));
		for (uint64_t address = 0; address < 131; address++)
			assert_ptr_equal(ranges_find(&ranges, address),
					 find_slowly(&ranges, rule, address));
		ranges_free(&ranges);
	}
}

TEST(a_jit_map_skips_bad_lines_and_notes_where_names_overlap)
{
	static const char text[] = "1010 10 old\n"
				   "0x1000 0x18 new one \033[2J\r\n"
				   "2000 zz bad\n"
				   "3000 10 last ";
	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = { { 0x100f, "new one \\x1b[2J" },
		      { 0x1018, "old" },
		      { 0x2000, "" },
		      { 0x3000, "last" } };
	struct context *ctx = fresh_context();
	struct jit_map map = { 0 };

	assert_ok(jit_map_parse(ctx, span_of(text), &map));
	assert_ok(jit_map_seal(ctx, &map));
	assert_non_null(ranges_find(&map.ambiguous, 0x1017));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct function function = { .name = "" };

		assert_ok(functions_find(ctx, &map.functions, cases[i].address, &function));
		assert_null(ranges_find(&map.ambiguous, cases[i].address));
		assert_string_equal(function.name, cases[i].name);
	}
	jit_map_free(&map);
}

static void assert_shown_as(const char *name, const char *shown)
{
	struct demangler demangler = { 0 };

	assert_string_equal(demangle(fresh_context(), &demangler, name), shown);
	demangler_free(&demangler);
}

TEST(names_are_demangled_without_parameters_or_hash)
{
	assert_shown_as("main", "main");
	assert_shown_as("_Zebra", "_Zebra");
	assert_shown_as("_ZN5store5CacheIlLi4EEclEl", "store::Cache<long, 4>::operator()");
	assert_shown_as("_ZZ4wrapIJiEEvDpT_EN1a1bEv", "wrap<int>(int)::a::b");
	assert_shown_as("_ZN5queue4jobs14Queue$LT$T$GT$5drain17h0123456789abcdefE",
			"queue::jobs::Queue<T>::drain");
	assert_shown_as("_RNvNtCs1234_5queue4jobs13wait_for_work", "queue::jobs::wait_for_work");
}

/* Each type has the one before it as both of its arguments, so the last has 2^33 parts. */
static void assert_doubling_is_refused(const char *before)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	struct buffer name = { 0 };

	buffer_put_text(&name, before);
	for (int i = 0; i < 33; i++)
		buffer_put_text(&name, "S_I");
	buffer_put_text(&name, "iiE");
	for (int i = 0; i < 32; i++)
		buffer_printf(&name, "S%c_E", digits[i]);
	buffer_put_text(&name, "Ev");
	assert_shown_as(buffer_text(&name), buffer_text(&name));
	buffer_free(&name);
}

TEST(names_that_would_never_end_stay_mangled)
{
	const char *binder = "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c";

	assert_doubling_is_refused("_Z1fI");
	assert_doubling_is_refused("_Z1fIDp");
	assert_shown_as(binder, binder);
}

TEST(a_long_name_is_cut_between_characters)
{
	struct buffer name = { 0 }, shown = { 0 };

	for (size_t i = 0; i < 5000; i++)
		buffer_put_text(&name, "\xc3\xb6");
	buffer_put(&shown, name.data, MOST_NAME_BYTES - 4);
	buffer_put_text(&shown, "...");
	assert_shown_as(buffer_text(&name), buffer_text(&shown));
	buffer_free(&name);
	buffer_free(&shown);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlaps_are_settled_by_the_rule),
		cmocka_unit_test(a_jit_map_skips_bad_lines_and_notes_where_names_overlap),
		cmocka_unit_test(names_are_demangled_without_parameters_or_hash),
		cmocka_unit_test(names_that_would_never_end_stay_mangled),
		cmocka_unit_test(a_long_name_is_cut_between_characters),
	};

	return cmocka_run_group_tests_name("functions", tests, NULL, NULL);
}
