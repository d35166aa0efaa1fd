// SPDX-License-Identifier: MIT
/* Fuzz target: an ELF file in a symfs, asked for names and lines, and unwound through. */
#include <stdlib.h>
#include <unistd.h>

#include "../harness/harness.h"
#include "inputs.h"
#include "names.h"
#include "symbols/unwind/unwind.h"
#include "symbols/user/binary.h"

#define LOOK_UPS 48
#define CAPACITY 16
#define WORDS 64

static void look_up(struct dsos *dsos, const struct dso_address *where)
{
	struct source_line lines[MOST_SOURCE_LINES];
	struct function function;
	int count;

	REQUIRE(dso_find_function(dsos, where, &function) == 0);
	check_name(function.name);
	count = dso_find_lines(dsos, where, lines);
	REQUIRE(count >= 0 && count <= MOST_SOURCE_LINES);
	for (int i = 0; i < count; i++) {
		check_name(lines[i].function);
		check_name(lines[i].file);
	}
}

/* Every register has one address, so whichever are the machine's pc and sp, they are of use. */
static void unwind_through(struct context *ctx, struct dsos *dsos, const struct elf_file *file,
			   const struct dso_address *where)
{
	struct map map = { where->map_start, where->map_end, where->map_offset, 0, where->dso };
	bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB, is_exact[CAPACITY];
	uint64_t addresses[CAPACITY], step = (map.end - map.start) / WORDS;
	uint8_t registers[WORDS * 8], stack[WORDS * 8];
	struct user_state state = { .process = 1,
				    .is_32_bit = file->header.e_ident[EI_CLASS] == ELFCLASS32,
				    .register_mask = UINT64_MAX,
				    .registers = { registers, sizeof(registers) },
				    .stack = { stack, sizeof(stack) } };
	struct unwound result = { addresses, is_exact, CAPACITY, 0, CUT_NONE };
	struct maps *maps = maps_new(ctx);
	struct unwinder *unwinder;

	REQUIRE(maps && maps_add(maps, 1, &map) == 0);
	maps_seal(maps);
	unwinder = unwinder_new(ctx, maps, dsos, NULL, "", big_endian);
	REQUIRE(unwinder && maps_view(maps, 1, 0, &state.view) == 0);
	for (size_t i = 0; i < WORDS; i++)
		store_number(stack + 8 * i, map.start + step * i, 8, big_endian);
	for (uint64_t turn = 0; turn < 2 * (uint64_t)WORDS; turn++) {
		for (size_t i = 0; i < WORDS; i++)
			store_number(registers + 8 * i, map.start + step * turn / 2, 8, big_endian);
		REQUIRE(unwind_stack(unwinder, &state, &result) == 0 && result.depth <= CAPACITY);
	}
	unwinder_free(unwinder);
	maps_free(maps);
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
		look_up(dsos, &where);
	}
	unwind_through(ctx, dsos, file, &where);
	REQUIRE(dso_describe(dsos, where.dso).source);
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
