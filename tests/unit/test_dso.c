// SPDX-License-Identifier: MIT
/* What is read from files. The addresses are those that readelf and addr2line give. */
#include "dso_case.h"

#include <elfutils/libdw.h>
#include <sys/resource.h>

#include "symbols/user/elf_file.h"

#define DERIVED_ROOT "fixtures/programs/derived/root"

DSO_TEST(a_name_covers_its_symbol_and_no_more)
{
	start(test, X86_ROOT);
	map(test, "/opt/demo/convoy", CONVOY_ID);
	assert_name(test, 0x12d8, "update_table+0x0");
	assert_name(test, 0x12d8 + 57, "update_table+0x39");
	assert_name(test, 0x12d8 + 58, "serve_request+0x0");
	assert_name(test, 0x1170 + 0x22, "");
	assert_name(test, 0x1fff, "");
	assert_true(report(test).verified && report(test).is_file && !report(test).was_replaced);
	assert_string_equal(report(test).source_path, DEMO "convoy");
}

DSO_TEST(a_label_reaches_to_the_next_symbol_or_the_end_of_its_section)
{
	start(test, X86_ROOT);
	map(test, "/opt/demo/convoy", CONVOY_ID);
	assert_name(test, 0x124f, "__do_global_dtors_aux+0x3f");
	assert_name(test, 0x1258, "frame_dummy+0x8");
	assert_name(test, 0x1259, "checksum+0x0");
	assert_name(test, 0x1016, "_init+0x16");
	assert_name(test, 0x1017, "");
}

DSO_TEST(every_layout_and_architecture_is_read)
{
	static const struct {
		const char *root, *path;
		uint64_t map_offset, map_size, offset;
		const char *name, *source;
	} cases[] = {
		{ X86_ROOT, "convoy-fixed", 0x1000, 0x1000, 0x12c7, "update_table+0x2", "file" },
		{ X86_ROOT, "convoy-lld", 0, 0x2000, 0xeca, "update_table+0x2", "file" },
		{ X86_ROOT, "convoy-no-id", 0x1000, 0x1000, 0x12da, "update_table+0x2", "file" },
		{ X86_ROOT, "convoy-stripped", 0x1000, 0x1000, 0x1402, "update_table+0x2",
		  "debug-file" },
		{ X86_ROOT, "convoy-debuglink", 0x1000, 0x1000, 0x13c9, "update_table+0x2",
		  "debug-file" },
		{ X86_ROOT, "shapes", 0x1000, 0x1000, 0x11c2, "store::Cache<long, 4>::evict+0x2",
		  "file" },
		{ DERIVED_ROOT, "convoy-mini", 0x1000, 0x1000, 0x12da, "update_table+0x2",
		  "mini-debuginfo" },
		{ DERIVED_ROOT, "ppc64-opd", 0, 0x10000, 0x160, "described+0x4", "file" },
		{ "fixtures/programs/arm64-6.12/root", "convoy", 0, 0x2000, 0xd7c,
		  "update_table+0x4", "file" },
		{ "fixtures/programs/armhf-6.1/root", "convoy", 0, 0x1000, 0x988,
		  "update_table+0x0", "file" },
		{ "fixtures/programs/s390x-6.1/root", "convoy", 0, 0x2000, 0xe9a,
		  "update_table+0x2", "file" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ok(make_path(test->ctx, test->path, "/opt/demo/%s", cases[i].path));
		start(test, cases[i].root);
		map(test, test->path, "");
		test->where.map_offset = cases[i].map_offset;
		test->where.map_end = MAP_START + cases[i].map_size;
		assert_name(test, cases[i].offset, cases[i].name);
		assert_string_equal(report(test).source, cases[i].source);
		assert_false(report(test).verified);
	}
}

DSO_TEST(the_public_name_wins_among_aliases)
{
	start(test, DERIVED_ROOT);
	map(test, "/opt/demo/aliases", "");
	assert_name(test, 0x1001, "read+0x1");
	assert_name(test, 0x1003, "inner+0x1");
	assert_name(test, 0x1004, "read+0x4");
	assert_name(test, 0x1008, "");
}

DSO_TEST(lines_include_inlined_functions)
{
	struct source_line lines[MOST_SOURCE_LINES];

	start(test, X86_ROOT);
	map(test, "/opt/demo/convoy", CONVOY_ID);
	assert_int_equal(dso_find_lines(test->dsos, at(test, IN_UPDATE_TABLE), lines), 0);
	test->options.source_lines = true;
	for (int is_compressed = 0; is_compressed < 2; is_compressed++) {
		start(test, is_compressed ? DERIVED_ROOT : X86_ROOT);
		map(test, is_compressed ? "/opt/demo/convoy-compressed" : "/opt/demo/convoy",
		    CONVOY_ID);
		assert_int_equal(dso_find_lines(test->dsos, at(test, IN_UPDATE_TABLE), lines), 2);
		assert_string_equal(lines[0].function, "write_row");
		assert_string_equal(base_name(lines[0].file), "convoy.c");
		assert_int_equal(lines[0].line, 40);
		assert_string_equal(lines[1].function, "update_table");
		assert_int_equal(lines[1].line, 45);
	}
}

static bool has_rule(Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *frame = NULL;
	bool is_found = table && dwarf_cfi_addrframe(table, address, &frame) == 0;

	free(frame);
	return is_found;
}

DSO_TEST(unwind_tables_are_readable_and_debug_info_is_not)
{
	struct dso_code code;
	Dwarf_CFI *table;
	Dwarf *dwarf;
	Dwarf_CU *unit;

	start(test, X86_ROOT);
	map(test, "/opt/demo/convoy-fixed", "");
	assert_ok(dso_find_code(test->dsos, at(test, 0x12c7), &code));
	assert_int_equal(code.address, 0x4012c7);
	table = dwarf_getcfi_elf(code.program);
	assert_true(has_rule(table, code.address));
	dwarf_cfi_end(table);

	map(test, "/opt/demo/convoy-debug-frame", "");
	assert_ok(dso_find_code(test->dsos, at(test, 0x12dc), &code));
	dwarf = dwarf_begin_elf(code.program, DWARF_C_READ, NULL);
	assert_true(has_rule(dwarf_getcfi(dwarf), code.address));
	assert_int_not_equal(dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, NULL, NULL), 0);
	dwarf_end(dwarf);
}

DSO_TEST(a_file_that_changes_after_its_symbols_gives_no_tables)
{
	struct dso_code code;

	copy_in(test, DEMO "convoy", "p");
	start(test, test->folder);
	map(test, "/p", CONVOY_ID);
	assert_named_from(test, "file");
	copy_in(test, DEMO "shapes", "p");
	assert_ok(dso_find_code(test->dsos, at(test, IN_UPDATE_TABLE), &code));
	assert_null(code.program);
}

DSO_TEST(many_files_need_few_descriptors)
{
	struct rlimit before, few;
	struct dso_code code;
	char name[16];

	assert_ok(getrlimit(RLIMIT_NOFILE, &before));
	few = (struct rlimit){ 32, before.rlim_max };
	assert_ok(setrlimit(RLIMIT_NOFILE, &few));
	start(test, test->folder);
	for (int i = 0; i < 64; i++) {
		snprintf(name, sizeof(name), "/p%d", i);
		copy_in(test, DEMO "convoy-no-id", name);
		map(test, name, "");
		assert_ok(dso_find_code(test->dsos, at(test, IN_UPDATE_TABLE), &code));
		assert_non_null(code.program);
	}
	assert_ok(setrlimit(RLIMIT_NOFILE, &before));
}

DSO_TEST(copies_of_one_build_share_their_tables)
{
	static const char *const paths[] = { "/first", "/copy", "/stripped" };
	struct dso_code code[ARRAY_SIZE(paths)];

	start(test, test->folder);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		copy_in(test, i < 2 ? DEMO "convoy" : DERIVED_ROOT "/opt/demo/convoy-mini",
			paths[i]);
		map(test, paths[i], CONVOY_ID);
		assert_ok(dso_find_code(test->dsos, at(test, IN_UPDATE_TABLE), &code[i]));
		assert_non_null(code[i].program);
	}
	assert_ptr_equal(code[0].program, code[1].program);
	assert_ptr_not_equal(code[0].program, code[2].program);
}

DSO_TEST(damage_is_no_error)
{
	struct source_line lines[MOST_SOURCE_LINES];
	struct buffer content = { 0 };
	struct dso_code code;
	uint64_t seed = 1;

	test->options.source_lines = true;
	for (int round = 0; round < 300; round++) {
		content.size = 0;
		assert_ok(read_file(test->ctx, DEMO "convoy", MIB(1), &content));
		for (int i = 0; i < 40; i++)
			content.data[random_below(&seed, content.size)] ^= (uint8_t)(1 << i % 8);
		if (round % 10 == 0)
			content.size = (size_t)random_below(&seed, content.size);
		save(in_folder(test, "p"), buffer_span(&content));
		start(test, test->folder);
		map(test, "/p", "");
		name_at(test, IN_UPDATE_TABLE);
		assert_true(dso_find_lines(test->dsos, &test->where, lines) >= 0);
		assert_ok(dso_find_code(test->dsos, &test->where, &code));
	}
	buffer_free(&content);
}

/* Only a sanitizer sees this one fail. */
DSO_TEST(a_string_ends_with_its_section)
{
	struct source_line lines[MOST_SOURCE_LINES];
	struct buffer content = { 0 };
	struct elf_file file;
	GElf_Shdr header;

	assert_int_equal(elf_file_open(test->ctx, &file, DEMO "convoy"), 1);
	assert_non_null(gelf_getshdr(elf_file_section(&file, ".debug_line_str"), &header));
	elf_file_close(&file);
	assert_ok(read_file(test->ctx, DEMO "convoy", MIB(1), &content));
	content.data[header.sh_offset + header.sh_size - 1] = 'x';
	save(in_folder(test, "p"), buffer_span(&content));
	buffer_free(&content);
	test->options.source_lines = true;
	start(test, test->folder);
	map(test, "/p", CONVOY_ID);
	assert_int_equal(dso_find_lines(test->dsos, at(test, IN_UPDATE_TABLE), lines), 2);
	assert_string_equal(lines[0].function, "write_row");
	/* A newer libdw drops the string, and with it the table of lines. */
	assert_true(lines[0].line == 40 || lines[0].line == 0);
}

DSO_TEST(stored_symbols_need_no_file)
{
	start(test, "none");
	map(test, "/system/lib64/libc.so", "");
	assert_ok(dsos_add_stored_file(test->dsos, "/system/lib64/libc.so", 0x41000, 0x1000));
	assert_ok(dsos_add_stored_symbol(test->dsos, 0x41200, 16, span_of("_ZN3art3RunEv")));
	assert_name(test, 0x120f, "art::Run+0xf");
	assert_name(test, 0x1210, "");
	assert_string_equal(report(test).source, "recording");
}

DSO_TEST(a_path_and_an_id_make_one_dso)
{
	static char long_path[KIB(8)];

	start(test, "none");
	for (uint32_t i = 0; i < 3000; i++) {
		map_at(test, i % 2 ? "/a\n" : "/b", (struct dso_id){ .inode = i % 1000 / 2 }, i);
		assert_int_equal(test->where.dso, i % 1000);
	}
	assert_int_equal(dsos_count(test->dsos), 1000);
	assert_string_equal(dso_path(test->dsos, 1), "/a\\x0a");
	memset(long_path, '/', sizeof(long_path) - 1);
	map(test, long_path, "");
	assert_int_equal(strlen(dso_path(test->dsos, 1000)), KIB(4) - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		dso_unit_test(a_name_covers_its_symbol_and_no_more),
		dso_unit_test(a_label_reaches_to_the_next_symbol_or_the_end_of_its_section),
		dso_unit_test(every_layout_and_architecture_is_read),
		dso_unit_test(the_public_name_wins_among_aliases),
		dso_unit_test(lines_include_inlined_functions),
		dso_unit_test(unwind_tables_are_readable_and_debug_info_is_not),
		dso_unit_test(a_file_that_changes_after_its_symbols_gives_no_tables),
		dso_unit_test(many_files_need_few_descriptors),
		dso_unit_test(copies_of_one_build_share_their_tables),
		dso_unit_test(damage_is_no_error),
		dso_unit_test(a_string_ends_with_its_section),
		dso_unit_test(stored_symbols_need_no_file),
		dso_unit_test(a_path_and_an_id_make_one_dso),
	};

	return cmocka_run_group_tests_name("dso", tests, NULL, NULL);
}
