// SPDX-License-Identifier: MIT
/* Fuzz target: an ELF file in a symfs, asked for names, lines and unwind tables. */
#include <stdlib.h>
#include <unistd.h>

#include "../harness/harness.h"
#include "inputs.h"
#include "symbols/cfi.h"
#include "symbols/demangle.h"
#include "symbols/segments.h"

#define LOOK_UPS 48

static void check_text(const char *text)
{
	REQUIRE(!text || strlen(text) <= MOST_NAME_BYTES);
	for (; text && *text; text += utf8_length(text))
		REQUIRE(utf8_length(text) && (uint8_t)*text >= ' ' && *text != 0x7f);
}

static void look_up(struct context *ctx, struct dsos *dsos, struct cfi *cfi,
		    const struct dso_address *where)
{
	struct source_line lines[MOST_SOURCE_LINES];
	struct function function;
	struct dso_code code;
	struct rule rule;
	int count;

	REQUIRE(dso_find_function(dsos, where, &function) == 0);
	check_text(function.name);
	count = dso_find_lines(dsos, where, lines);
	REQUIRE(count >= 0 && count <= MOST_SOURCE_LINES);
	for (int i = 0; i < count; i++) {
		check_text(lines[i].function);
		check_text(lines[i].file);
	}
	REQUIRE(dso_find_code(dsos, where, &code) == 0);
	REQUIRE(cfi_find_rule(ctx, cfi, &code, &rule) == 0 && rule.saved_count <= REGISTER_SLOTS);
}

/* The map and the build id are taken from the file, so that it is not refused. */
static void look_into(struct context *ctx, const struct elf_file *file)
{
	char folder[PATH_MAX];
	struct dso_options options = { .symfs = folder, .source_lines = true };
	struct dso_id id = { .build_id = file->build_id };
	struct dso_address where = { 0 };
	struct segments segments;
	const struct segment *code = &segments.code[0];
	struct cfi cfi = { 0 };
	struct dsos *dsos;

	folder_of(file->path, folder);
	segments_read(&segments, file);
	where.map_start = code->address & ~UINT64_C(0xfff);
	where.map_end = ROUND_UP(code->address + code->size, 0x1000);
	where.map_offset = code->offset & ~UINT64_C(0xfff);
	dsos = dsos_new(ctx, &options);
	REQUIRE(dsos && dsos_add(dsos, "/program", &id, 1, &where.dso) == 0);
	for (unsigned int i = 0; i < LOOK_UPS; i++) {
		where.address = code->address + code->size / LOOK_UPS * i;
		look_up(ctx, dsos, &cfi, &where);
	}
	REQUIRE(dso_describe(dsos, where.dso).source);
	cfi_close(&cfi);
	dsos_free(dsos);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct context ctx;
	struct elf_file file;
	char path[PATH_MAX];

	hide_build_id_cache();
	work_path(path, "program");
	save_file(path, (struct span){ data, size });
	REQUIRE(elf_file_open(&ctx, &file, path) >= 0);
	if (file.elf)
		look_into(&ctx, &file);
	elf_file_close(&file);
	unlink(path);
	return 0;
}
