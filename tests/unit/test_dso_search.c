// SPDX-License-Identifier: MIT
/* Which file is taken, and which is not. */
#include "dso_case.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "symbols/user/elf_file.h"
#include "symbols/user/provenance.h"

#define CACHED "cache/.build-id/7a/e9dddc29ec3d41891ad14253ae8bc0413bb2cf"
#define STRIPPED_ID "5b46a75ce8761e876b65c3d1f731f1cad6922570"
#define STRIPPED_DEBUG \
	X86_ROOT "/usr/lib/debug/.build-id/5b/46a75ce8761e876b65c3d1f731f1cad6922570.debug"

/* Longer than a tick of the clock that dates files. */
static void let_time_pass(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 50000000 }, NULL);
}

/* That of a pipe from this machine, with one sample, which is taken now. */
static struct dso_origin recorded_now(void)
{
	static struct utsname here;
	uint64_t now;

	assert_ok(uname(&here));
	let_time_pass();
	now = read_clock(CLOCK_MONOTONIC);
	let_time_pass();
	return (struct dso_origin){ here.nodename, here.release, here.machine,      "mono",
				    now,           now,          .owner = geteuid() };
}

static struct dso_id inode_of(const char *path)
{
	struct stat status;

	assert_ok(stat(path, &status));
	return (struct dso_id){ .major = major(status.st_dev),
				.minor = minor(status.st_dev),
				.inode = status.st_ino };
}

static void replay(struct dso_case *test, const struct dso_origin *origin, const char *path,
		   struct dso_id id)
{
	start(test, "auto");
	dsos_set_origin(test->dsos, origin);
	map_at(test, path, id, origin->first_time);
}

DSO_TEST(another_build_id_rules_a_file_out)
{
	struct dso_id id = built_as(CONVOY_ID);

	start(test, X86_ROOT);
	map(test, "/opt/demo/convoy", "0123456789abcdef");
	assert_unnamed(test);
	assert_true(report(test).was_replaced);
	map(test, "/opt/demo/convoy-no-id", "");
	assert_ok(dsos_add_build_id(test->dsos, "/opt/demo/convoy-no-id", &id.build_id));
	dsos_end_input(test->dsos);
	assert_unnamed(test);
}

DSO_TEST(the_tables_id_says_nothing_of_a_path_with_two_inodes)
{
	struct dso_id id = built_as(CONVOY_ID);

	copy_in(test, DEMO "convoy", CACHED "/elf");
	for (uint64_t inodes = 1; inodes <= 2; inodes++) {
		start(test, "auto");
		for (uint64_t inode = inodes; inode; inode--)
			map_at(test, "/gone", (struct dso_id){ .inode = inode }, 1);
		assert_ok(dsos_add_build_id(test->dsos, "/gone", &id.build_id));
		dsos_end_input(test->dsos);
		assert_name(test, IN_UPDATE_TABLE, inodes == 1 ? "update_table+0x1c" : "");
	}
}

DSO_TEST(the_cache_serves_deleted_files_and_is_checked)
{
	copy_in(test, DEMO "convoy", CACHED);
	start(test, "auto");
	map(test, "/gone (deleted)", CONVOY_ID);
	assert_named_from(test, "build-id-cache");
	start(test, "none");
	map(test, "/gone (deleted)", CONVOY_ID);
	assert_unnamed(test);
	copy_in(test, DEMO "convoy-debug-frame", CACHED);
	start(test, "auto");
	map(test, "/gone (deleted)", CONVOY_ID);
	assert_unnamed(test);
}

DSO_TEST(a_debug_file_serves_without_its_program)
{
	start(test, X86_ROOT);
	map(test, "/gone", STRIPPED_ID);
	assert_name(test, 0x1402, "update_table+0x2");
	test->where.map_end += 0x1000;
	assert_name(test, 0x1402, "");
}

DSO_TEST(a_debuglink_is_followed_to_the_right_file)
{
	copy_in(test, DEMO "convoy-debuglink", "bin/p");
	copy_in(test, DEMO "convoy", "bin/convoy-debuglink.debug");
	start(test, test->folder);
	map(test, "/bin/p", "");
	assert_name(test, 0x13c9, "");
	copy_in(test, DEMO "convoy-debuglink.debug", "usr/lib/debug/bin/convoy-debuglink.debug");
	start(test, test->folder);
	map(test, "/bin/p", "");
	assert_name(test, 0x13c9, "update_table+0x2");
}

DSO_TEST(an_unverified_file_must_fit_its_map)
{
	start(test, X86_ROOT);
	map(test, "/opt/demo/convoy", "");
	test->where.map_end += 0x1000;
	assert_unnamed(test);
	assert_true(report(test).was_replaced);
}

DSO_TEST(paths_stay_in_the_symfs_and_never_block)
{
	static const char *const refused[] = { "/../outside", "/up", "/loop", "/fifo", "/" };
	char root[PATH_MAX];

	copy_in(test, DEMO "convoy", "outside");
	copy_in(test, DEMO "convoy", "root/inside");
	assert_ok(symlink("/inside", place_for(test, "root/bin/absolute")));
	assert_ok(symlink("../outside", in_folder(test, "root/up")));
	assert_ok(symlink("loop", in_folder(test, "root/loop")));
	assert_ok(mkfifo(in_folder(test, "root/fifo"), 0644));
	assert_ok(make_path(test->ctx, root, "%s/root/", test->folder));
	start(test, root);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		map(test, refused[i], CONVOY_ID);
		assert_unnamed(test);
	}
	map(test, "/bin/absolute", CONVOY_ID);
	assert_named_from(test, "file");
}

DSO_TEST(a_file_without_an_id_needs_evidence)
{
	struct dso_origin origin, elsewhere;
	struct dso_id id;

	copy_in(test, DEMO "convoy", "p");
	id = inode_of(test->path);
	origin = recorded_now();
	replay(test, &origin, test->path, id);
	assert_named_from(test, "file");
	assert_true(report(test).verified && dsos_are_local(test->dsos));

	elsewhere = origin;
	elsewhere.host = "another host";
	replay(test, &elsewhere, test->path, id);
	assert_unnamed(test);
	elsewhere.host = "";
	replay(test, &elsewhere, test->path, (struct dso_id){ .inode = id.inode + 1 });
	assert_unnamed(test);
	assert_false(dsos_are_local(test->dsos));

	/* The recording's own file is newer still, as if it had been copied. */
	copy_in(test, DEMO "convoy-debug-frame", "p");
	origin.modified = read_clock(CLOCK_REALTIME) + NANOSECONDS;
	replay(test, &origin, test->path, id);
	assert_unnamed(test);
	assert_true(report(test).was_replaced);
}

DSO_TEST(this_vdso_serves_only_its_own_kernel)
{
	struct dso_origin origin = recorded_now();
	struct elf_file vdso;
	struct dso_code code;
	uint64_t entry;
	GElf_Shdr text;

	if (elf_file_open_vdso(test->ctx, &vdso) <= 0 ||
	    !gelf_getshdr(elf_file_section(&vdso, ".text"), &text)) {
		skip();
		return;
	}
	entry = text.sh_offset;
	elf_file_close(&vdso);
	for (int round = 0; round < 3; round++) {
		bool is_wide = (sizeof(void *) == 8) != (round == 1);

		if (round == 2)
			origin.release = "another release";
		replay(test, &origin, "[vdso]", (struct dso_id){ 0 });
		test->where.map_start = is_wide ? MAP_START : 0xf7000000;
		test->where.map_offset = 0;
		assert_ok(dso_find_code(test->dsos, at(test, entry), &code));
		assert_int_equal(code.program != NULL, round == 0);
	}
}

/* The client also takes file:// for a server, which keeps this test off the network. */
DSO_TEST(debuginfod_is_asked_on_request_and_checked)
{
	char url[PATH_MAX];

	test->options.debuginfod = true;
	assert_ok(unsetenv("DEBUGINFOD_URLS"));
	start(test, "none");
	assert_int_equal(test->ctx->warning_count, 1);
	if (!dlopen("libdebuginfod.so.1", RTLD_NOW))
		skip();
	copy_in(test, STRIPPED_DEBUG, "server/buildid/" STRIPPED_ID "/debuginfo");
	copy_in(test, STRIPPED_DEBUG, "server/buildid/" CONVOY_ID "/debuginfo");
	assert_ok(make_path(test->ctx, url, "file://%s/server", test->folder));
	assert_ok(setenv("DEBUGINFOD_URLS", url, 1));
	assert_ok(setenv("DEBUGINFOD_CACHE_PATH", in_folder(test, "fetched"), 1));
	for (int may_ask = 0; may_ask < 2; may_ask++) {
		test->options.debuginfod = may_ask;
		start(test, test->folder);
		map(test, "/gone", STRIPPED_ID);
		assert_name(test, 0x1402, may_ask ? "update_table+0x2" : "");
	}
	assert_string_equal(report(test).source, "debuginfod");
	map(test, "/gone", CONVOY_ID);
	assert_name(test, 0x1402, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		dso_unit_test(another_build_id_rules_a_file_out),
		dso_unit_test(the_tables_id_says_nothing_of_a_path_with_two_inodes),
		dso_unit_test(the_cache_serves_deleted_files_and_is_checked),
		dso_unit_test(a_debug_file_serves_without_its_program),
		dso_unit_test(a_debuglink_is_followed_to_the_right_file),
		dso_unit_test(an_unverified_file_must_fit_its_map),
		dso_unit_test(paths_stay_in_the_symfs_and_never_block),
		dso_unit_test(a_file_without_an_id_needs_evidence),
		dso_unit_test(this_vdso_serves_only_its_own_kernel),
		dso_unit_test(debuginfod_is_asked_on_request_and_checked),
	};

	return cmocka_run_group_tests_name("dso search", tests, NULL, NULL);
}
