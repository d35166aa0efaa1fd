// SPDX-License-Identifier: MIT
#include "perf/file/identify.h"

#include "base/text.h"

static const struct foreign_kind {
	size_t offset;
	const char *magic;
	const char *name;
	const char *unpack;
} foreign_kinds[] = {
	{ 0, "\xfd\x37zXZ", "compressed with xz", "xz -dc" },
	{ 0, "BZh", "compressed with bzip2", "bzip2 -dc" },
	{ 0, "\x04\x22\x4d\x18", "compressed with lz4", "lz4 -dc" },
	{ 0, "\x89LZO", "compressed with lzop", "lzop -dc" },
	{ 0, "LZIP", "compressed with lzip", "lzip -dc" },
	{ 0, "7z\xbc\xaf", "a 7-Zip archive", "7z x" },
	{ 0, "\x1f\x8b", "compressed twice", "gzip -dcf" },
	{ 0, "\x28\xb5\x2f\xfd", "compressed twice", "zstd -dcf" },
	{ 0, "PK\x03\x04", "a zip archive", "unzip" },
	{ 257, "ustar", "a tar archive", "tar -xf" },
	{ 0, "\x17\x08\x44tracing", "already a trace.dat", NULL },
};

static int fail_foreign(struct context *ctx, const struct foreign_kind *kind, const char *path)
{
	struct buffer word = { 0 };

	buffer_put_shell_word(&word, path);
	if (!kind->unpack)
		set_error(ctx, ERROR_NOT_A_RECORDING,
			  "this is %s, not a perf.data; open it with `trace-cmd report -i %s`",
			  kind->name, buffer_text(&word));
	else
		set_error(ctx, ERROR_NOT_A_RECORDING, "this is %s; unpack it first: `%s %s%s`",
			  kind->name, kind->unpack, buffer_text(&word),
			  strstr(kind->unpack, "-dc") ? " >unpacked.data" : "");
	buffer_free(&word);
	return -1;
}

/* A file that is cut inside its magic is a recording still. */
static bool agrees_with_magic(struct span start)
{
	static const char *const magics[] = { "PERFILE2", "2ELIFREP", "PERFFILE", "ELIFFREP" };

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (span_starts_with(start, magics[i], MIN(start.size, MAGIC_SIZE)))
			return true;
	return false;
}

bool starts_with_magic(struct span start)
{
	return start.size >= MAGIC_SIZE && agrees_with_magic(start);
}

static const struct foreign_kind *foreign_kind_of(struct span start)
{
	for (size_t i = 0; i < ARRAY_SIZE(foreign_kinds); i++) {
		struct cursor cursor = cursor_over(start, false);

		cursor_take(&cursor, foreign_kinds[i].offset);
		if (!cursor.overrun && text_take_prefix(&cursor.rest, foreign_kinds[i].magic))
			return &foreign_kinds[i];
	}
	return NULL;
}

bool starts_as_container(struct span start)
{
	const struct foreign_kind *kind = foreign_kind_of(start);

	return kind && kind->unpack;
}

int identify_recording(struct context *ctx, struct span start, const char *path)
{
	const struct foreign_kind *kind = foreign_kind_of(start);

	if (!start.size)
		return fail(ctx, ERROR_NOT_A_RECORDING,
			    "it is empty, not a perf.data; see whether `perf record` failed");
	if (agrees_with_magic(start))
		return 0;
	if (kind)
		return fail_foreign(ctx, kind, path);
	return fail(ctx, ERROR_NOT_A_RECORDING,
		    "this is not a perf.data file; make one with `perf record -e "
		    "sched:sched_switch -a`");
}
