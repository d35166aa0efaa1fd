// SPDX-License-Identifier: MIT
#include "symbols/user/binary.h"

#include <stdlib.h>

#include "symbols/user/elf_symbols.h"
#include "symbols/user/wall_time.h"

static int remember(struct context *ctx, struct binary_part *part, const struct elf_file *file)
{
	part->exists = file->elf != NULL;
	part->status = file->status;
	part->has_dwarf = elf_file_section(file, ".debug_info") != NULL;
	if (!file->path)
		return 0;
	part->path = copy_text(ctx, file->path, strlen(file->path));
	return part->path ? 0 : -1;
}

/* `status` is that of reading the table. The first that has functions counts as the source. */
static int credit(int status, struct binary *binary, const char *source, const char *path)
{
	if (status > 0 && !binary->source) {
		binary->source = source;
		binary->source_path = path;
	}
	return status;
}

/* Any table may have been thinned out, so all are merged. */
static int read_functions(struct context *ctx, struct binary *binary,
			  const struct found_file *program, const struct found_file *debug)
{
	const struct elf_file *file = &program->file;
	struct functions *functions = &binary->functions;
	const char *path = binary->program.path;

	if (credit(elf_symbols_read(ctx, file, ".symtab", file, functions), binary, program->source,
		   path) < 0 ||
	    credit(elf_symbols_read(ctx, &debug->file, ".symtab", file, functions), binary,
		   debug->source, binary->debug.path) < 0)
		return -1;
	if (!binary->source &&
	    credit(elf_symbols_read_mini(ctx, file, functions), binary, "mini-debuginfo", path) < 0)
		return -1;
	return credit(elf_symbols_read(ctx, file, ".dynsym", file, functions), binary,
		      program->source, path);
}

struct binary *binary_new(struct context *ctx, const struct found_file *program,
			  const struct found_file *debug)
{
	const struct elf_file *first = program->file.elf ? &program->file : &debug->file;
	struct binary *binary = allocate(ctx, 1, sizeof(*binary));

	if (!binary)
		return NULL;
	binary->build_id = first->build_id;
	segments_read(&binary->segments, first);
	if (remember(ctx, &binary->program, &program->file) == 0 &&
	    remember(ctx, &binary->debug, &debug->file) == 0 &&
	    read_functions(ctx, binary, program, debug) >= 0)
		return binary;
	binary_free(binary);
	return NULL;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	source_lines_free(binary->lines);
	functions_free(&binary->functions);
	elf_file_close(&binary->program.unwind_tables);
	elf_file_close(&binary->debug.unwind_tables);
	free(binary->program.path);
	free(binary->debug.path);
	free(binary);
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
	return same_file(now, before) && now->st_size == before->st_size &&
	       nanoseconds_of(now->st_mtim) == nanoseconds_of(before->st_mtim);
}

/* Leaves `file` closed if it is no longer the one whose symbols were read. */
static int reopen(struct context *ctx, const struct binary_part *part, struct elf_file *file)
{
	int found;

	if (!part->exists)
		return 0;
	if (!part->path)
		return elf_file_open_vdso(ctx, file);
	found = elf_file_open(ctx, file, part->path);
	if (found <= 0 || is_unchanged(&file->status, &part->status))
		return found;
	elf_file_close(file);
	return 0;
}

static int read_unwind_tables(struct context *ctx, struct binary_part *part)
{
	static const char *const sections[] = { ".eh_frame",  ".eh_frame_hdr", ".debug_frame",
						".ARM.exidx", ".ARM.extab",    NULL };
	int found = reopen(ctx, part, &part->unwind_tables);

	if (found > 0)
		found = elf_file_keep_only(ctx, &part->unwind_tables, sections);
	if (found <= 0)
		elf_file_close(&part->unwind_tables);
	return found;
}

int binary_find_code(struct context *ctx, struct binary *binary, struct dso_code *code)
{
	if (!binary->has_read_unwind_tables) {
		binary->has_read_unwind_tables = true;
		if (read_unwind_tables(ctx, &binary->program) < 0 ||
		    read_unwind_tables(ctx, &binary->debug) < 0)
			return -1;
	}
	code->program = binary->program.unwind_tables.elf;
	code->debug = binary->debug.unwind_tables.elf;
	return 0;
}

int binary_find_lines(const struct dso_search *search, struct binary *binary, uint64_t address,
		      struct source_line lines[MOST_SOURCE_LINES])
{
	const struct binary_part *part =
		binary->debug.has_dwarf ? &binary->debug : &binary->program;
	struct elf_file file = { 0 };

	if (!part->has_dwarf)
		return 0;
	if (!binary->lines && reopen(search->ctx, part, &file) >= 0)
		binary->lines = source_lines_new(search, &file);
	return binary->lines ? source_lines_find(binary->lines, address, lines) : -1;
}
