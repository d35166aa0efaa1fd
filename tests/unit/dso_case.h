// SPDX-License-Identifier: MIT
/* What the tests of DSOs share: a scratch folder, and one map to look into. */
#ifndef TESTS_UNIT_DSO_CASE_H
#define TESTS_UNIT_DSO_CASE_H

#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/user/dso.h"

#define X86_ROOT "fixtures/programs/x86_64-6.1/root"
#define DEMO X86_ROOT "/opt/demo/"
#define CONVOY_ID "7ae9dddc29ec3d41891ad14253ae8bc0413bb2cf"
#define MAP_START UINT64_C(0x7f0000000000)
/* In convoy this file offset is the end of the call of flush_log(), at update_table+0x1c. */
#define IN_UPDATE_TABLE 0x12f4

struct dso_case {
	struct context *ctx;
	struct dso_options options;
	struct dsos *dsos;
	struct dso_address where;
	char folder[PATH_MAX];
	char path[PATH_MAX];
	char text[KIB(2)];
};

/* With the folder in front. Valid until the next call. */
static inline const char *in_folder(struct dso_case *test, const char *name)
{
	assert_ok(make_path(test->ctx, test->path, "%s/%s", test->folder, name));
	return test->path;
}

static inline int set_up(void **state)
{
	static struct dso_case test;
	char pattern[PATH_MAX];

	test = (struct dso_case){ .ctx = fresh_context() };
	assert_ok(make_path(test.ctx, pattern, "%s/dso.XXXXXX", test.ctx->scratch_folder));
	assert_true(mkdtemp(pattern) && realpath(pattern, test.folder));
	assert_ok(setenv("HOME", in_folder(&test, "home"), 1));
	assert_ok(setenv("PERF_BUILDID_DIR", in_folder(&test, "cache"), 1));
	*state = &test;
	return 0;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static inline int tear_down(void **state)
{
	struct dso_case *test = *state;

	dsos_free(test->dsos);
	return nftw(test->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define DSO_TEST(name)                                \
	static void name##_in(struct dso_case *test); \
	static void name(void **state)                \
	{                                             \
		name##_in(*state);                    \
	}                                             \
	static void name##_in(struct dso_case *test)
#define dso_unit_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* Makes the folders that lead to it. */
static inline const char *place_for(struct dso_case *test, const char *name)
{
	in_folder(test, name);
	for (char *slash = test->path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(test->path, 0755);
	}
	return test->path;
}

static inline void save(const char *path, struct span content)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	assert_true(fd >= 0);
	assert_ok(write_at(fd, content.data, content.size, 0));
	assert_ok(close(fd));
}

static inline void copy_in(struct dso_case *test, const char *from, const char *name)
{
	struct buffer content = { 0 };

	assert_ok(read_file(test->ctx, from, MIB(1), &content));
	save(place_for(test, name), buffer_span(&content));
	buffer_free(&content);
}

static inline struct dso_id built_as(const char *hex)
{
	struct dso_id id = { 0 };

	for (; *hex; hex += 2) {
		struct span digits = { (const uint8_t *)hex, 2 };
		uint64_t byte;

		assert_true(text_take_number(&digits, 16, &byte));
		id.build_id.bytes[id.build_id.size++] = (uint8_t)byte;
	}
	return id;
}

static inline void start(struct dso_case *test, const char *symfs)
{
	dsos_free(test->dsos);
	test->options.symfs = symfs;
	test->dsos = dsos_new(test->ctx, &test->options);
	assert_non_null(test->dsos);
}

/* The map is that of the x86-64 programs' code: the second page of the file. */
static inline void map_at(struct dso_case *test, const char *path, struct dso_id id, uint64_t time)
{
	test->where = (struct dso_address){ .map_start = MAP_START,
					    .map_end = MAP_START + 0x1000,
					    .map_offset = 0x1000,
					    .map_since = time };
	assert_ok(dsos_add(test->dsos, path, &id, time, &test->where.dso));
}

static inline void map(struct dso_case *test, const char *path, const char *build_id)
{
	map_at(test, path, built_as(build_id), 1);
}

static inline const struct dso_address *at(struct dso_case *test, uint64_t file_offset)
{
	test->where.address = test->where.map_start + file_offset - test->where.map_offset;
	return &test->where;
}

/* "function+0xoffset", or "" for none. */
static inline const char *name_at(struct dso_case *test, uint64_t file_offset)
{
	struct function function;

	assert_ok(dso_find_function(test->dsos, at(test, file_offset), &function));
	if (!function.name)
		return "";
	snprintf(test->text, sizeof(test->text), "%s+0x%x", function.name,
		 (unsigned int)function.offset);
	return test->text;
}

static inline struct dso_report report(const struct dso_case *test)
{
	return dso_describe(test->dsos, test->where.dso);
}

#define assert_name(test, file_offset, name) assert_string_equal(name_at(test, file_offset), name)
#define assert_named_from(test, name)                                    \
	do {                                                             \
		assert_name(test, IN_UPDATE_TABLE, "update_table+0x1c"); \
		assert_string_equal(report(test).source, name);          \
	} while (0)
#define assert_unnamed(test)                                      \
	do {                                                      \
		assert_name(test, IN_UPDATE_TABLE, "");           \
		assert_string_equal(report(test).source, "none"); \
	} while (0)

#endif
