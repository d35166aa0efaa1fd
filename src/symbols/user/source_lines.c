// SPDX-License-Identifier: MIT
#include "symbols/user/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <stdlib.h>

#include "base/warning.h"
#include "symbols/user/demangle.h"
#include "symbols/user/elf_file.h"
#include "symbols/user/functions.h"
#include "symbols/user/safe_open.h"
#include "symbols/user/split_unit.h"

#define MOST_DIE_DEPTH 128

/* A function, or one inlined copy of a function. */
struct scope {
	Dwarf_Die die;
	uint32_t caller; /* the scope that it was inlined into, or NO_INDEX */
};

/* The file that has a skeleton's functions. */
struct dwo {
	struct elf_file file;
	Dwarf *dwarf;
	struct split_unit unit;
};

/* A compilation unit's scopes are gathered when the first address falls in it. */
struct unit {
	Dwarf_Die die;
	bool is_skeleton;
	bool is_indexed;
	struct dwo *dwo; /* NULL unless it was found */
	ARRAY(struct scope) scopes;
	struct ranges by_address;
};

struct source_lines {
	struct context *ctx;
	const char *root; /* as in struct dso_search */
	struct elf_file file;
	struct found_file alt;
	Dwarf *dwarf;
	Dwarf *alt_dwarf;
	ARRAY(char *) terminated_sections;
	ARRAY(struct unit) units;
	struct ranges by_address;
	struct demangler demangler;
};

struct question {
	struct source_lines *source;
	uint64_t address;
	struct source_line *lines;
};

/* libdw reads a string that has no NUL on past the end of its section. */
static int terminate_strings(struct source_lines *source, const struct elf_file *file)
{
	static const char *const sections[] = { ".debug_info", ".debug_str", ".debug_line_str",
						".debug_info.dwo", ".debug_str.dwo" };

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		Elf_Data *data = elf_getdata(elf_file_section(file, sections[i]), NULL);
		char *copy;

		if (!data || !data->d_size || !((const char *)data->d_buf)[data->d_size - 1])
			continue;
		copy = copy_text(source->ctx, data->d_buf, data->d_size);
		if (!copy || array_push(source->ctx, &source->terminated_sections, copy) < 0) {
			free(copy);
			return -1;
		}
		data->d_buf = copy;
	}
	return 0;
}

static const char *const program_sections[] = {
	".debug_info", ".debug_abbrev", ".debug_str",         ".debug_line",     ".debug_line_str",
	".debug_addr", ".debug_ranges", ".debug_str_offsets", ".debug_rnglists", NULL,
};
static const char *const dwo_sections[] = {
	".debug_info.dwo",        ".debug_abbrev.dwo",   ".debug_str.dwo",
	".debug_str_offsets.dwo", ".debug_rnglists.dwo", NULL,
};

/* With .gnu_debugaltlink hidden, libdw does not open the path in it. */
static int begin_dwarf(struct source_lines *source, struct elf_file *file,
		       const char *const *sections, Dwarf **dwarf)
{
	int status = file->elf ? elf_file_keep_only(source->ctx, file, sections) : 0;

	if (status <= 0) {
		elf_file_close(file);
		return status;
	}
	if (terminate_strings(source, file) < 0)
		return -1;
	errno = 0;
	*dwarf = libdw_begin(file->elf);
	return *dwarf ? 0 : elfutils_failure(source->ctx);
}

/* Later DIEs rank higher, so an inlined function hides its caller. */
static int add_ranges(struct context *ctx, struct ranges *ranges, const struct dwo *dwo,
		      Dwarf_Die *die, size_t index)
{
	struct range range = { .value = (uint32_t)index, .rank = (uint32_t)index };
	Dwarf_Addr base;
	ptrdiff_t at = 0;

	while (ranges->all.count < MOST_RANGES &&
	       (at = dwo ? split_unit_ranges(&dwo->unit, die, at, &base, &range.start, &range.end)
			 : dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0) {
		/* Linkers put the code that they discard at 0 or 1. */
		if (checkpoint(ctx, 0) < 0 ||
		    (range.start > 1 && ranges_add(ctx, ranges, range) < 0))
			return -1;
	}
	return 0;
}

/* A unit's sub-DIE is not asked for, since libdw would open a split unit's file to get it. */
static int index_units(void *user)
{
	struct source_lines *source = user;
	struct context *ctx = source->ctx;
	struct unit unit = { 0 };
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (source->units.count < MOST_RANGES &&
	       dwarf_get_units(source->dwarf, cu, &cu, NULL, &type, &unit.die, NULL) == 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit.is_skeleton = type == DW_UT_skeleton;
		if (add_ranges(ctx, &source->by_address, NULL, &unit.die, source->units.count) <
			    0 ||
		    array_push(ctx, &source->units, unit) < 0)
			return -1;
	}
	return ranges_seal(ctx, &source->by_address, LAST_START_WINS);
}

static int load(struct source_lines *source, const struct dso_search *search)
{
	if (search_alt_file(search, &source->file, &source->alt) < 0 ||
	    begin_dwarf(source, &source->file, program_sections, &source->dwarf) < 0 ||
	    begin_dwarf(source, &source->alt.file, program_sections, &source->alt_dwarf) < 0)
		return -1;
	if (!source->dwarf)
		return 0;
	if (source->alt_dwarf)
		dwarf_setalt(source->dwarf, source->alt_dwarf);
	return libdw_guard(source->ctx, index_units, source);
}

struct source_lines *source_lines_new(const struct dso_search *search, struct elf_file *file)
{
	struct source_lines *source = allocate(search->ctx, 1, sizeof(*source));

	if (!source) {
		elf_file_close(file);
		return NULL;
	}
	source->ctx = search->ctx;
	source->root = search->root;
	source->file = *file;
	*file = (struct elf_file){ 0 };
	if (load(source, search) == 0)
		return source;
	source_lines_free(source);
	return NULL;
}

static void close_dwo(struct unit *unit)
{
	if (unit->dwo) {
		dwarf_end(unit->dwo->dwarf);
		elf_file_close(&unit->dwo->file);
	}
	free(unit->dwo);
	unit->dwo = NULL;
}

void source_lines_free(struct source_lines *source)
{
	if (!source)
		return;
	for (size_t i = 0; i < source->units.count; i++) {
		close_dwo(&source->units.items[i]);
		free(source->units.items[i].scopes.items);
		ranges_free(&source->units.items[i].by_address);
	}
	free(source->units.items);
	ranges_free(&source->by_address);
	demangler_free(&source->demangler);
	dwarf_end(source->dwarf);
	dwarf_end(source->alt_dwarf);
	elf_file_close(&source->file);
	elf_file_close(&source->alt.file);
	for (size_t i = 0; i < source->terminated_sections.count; i++)
		free(source->terminated_sections.items[i]);
	free(source->terminated_sections.items);
	free(source);
}

/* Sets `inner` to the scope that the DIE's children are in. */
static int add_scope(struct context *ctx, struct unit *unit, struct scope scope, uint32_t *inner)
{
	size_t before = unit->by_address.all.count;
	int tag = dwarf_tag(&scope.die);

	*inner = scope.caller;
	if (tag == DW_TAG_subprogram)
		scope.caller = *inner = NO_INDEX;
	else if (tag != DW_TAG_inlined_subroutine)
		return 0;
	if (add_ranges(ctx, &unit->by_address, unit->dwo, &scope.die, unit->scopes.count) < 0)
		return -1;
	if (unit->by_address.all.count == before)
		return 0;
	*inner = (uint32_t)unit->scopes.count;
	return array_push(ctx, &unit->scopes, scope);
}

/*
 * libdw's own search recurses as deep as a file likes, and reads the whole unit for every address.
 */
static int index_scopes(struct context *ctx, struct unit *unit, Dwarf_Die *top)
{
	struct scope path[MOST_DIE_DEPTH] = { { .caller = NO_INDEX } };
	size_t depth = dwarf_child(top, &path[0].die) == 0;
	Dwarf_Off reached = 0;

	/* A damaged sibling link could lead back into a subtree, again and again. */
	while (depth && dwarf_dieoffset(&path[depth - 1].die) > reached) {
		struct scope *at = &path[depth - 1];
		uint32_t inner;

		reached = dwarf_dieoffset(&at->die);
		if (add_scope(ctx, unit, *at, &inner) < 0)
			return -1;
		if (depth < MOST_DIE_DEPTH && dwarf_child(&at->die, &path[depth].die) == 0) {
			path[depth++].caller = inner;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth - 1].die, &path[depth - 1].die) != 0)
			depth--;
	}
	return ranges_seal(ctx, &unit->by_address, HIGHEST_RANK_WINS);
}

/* Returns 1 if the file at `path` has the skeleton's unit, whose DIE is then `top`; 0 or -1. */
static int try_dwo(struct source_lines *source, struct unit *unit, const char *path, Dwarf_Die *top)
{
	struct context *ctx = source->ctx;
	char resolved[PATH_MAX];
	int found = source->root ? resolve_below(ctx, source->root, path, resolved) : 0;
	struct dwo *dwo;

	if (found <= 0)
		return found;
	dwo = unit->dwo = allocate(ctx, 1, sizeof(*dwo));
	if (!dwo || elf_file_open(ctx, &dwo->file, resolved) < 0 ||
	    begin_dwarf(source, &dwo->file, dwo_sections, &dwo->dwarf) < 0)
		return -1;
	found = dwo->dwarf ? split_unit_join(ctx, &source->file, &unit->die, &dwo->file, dwo->dwarf,
					     &dwo->unit, top)
			   : 0;
	if (!found)
		close_dwo(unit);
	return found;
}

static int open_dwo(struct source_lines *source, struct unit *unit, Dwarf_Die *top)
{
	const char *program = source->file.path ? source->file.path : "";
	struct span below_root = span_of(program);
	char path[PATH_MAX] = "?";
	int found = 0;

	if (source->root && text_take_prefix(&below_root, source->root))
		program = (const char *)below_root.data;
	for (unsigned int i = 0; !found && split_unit_path(&unit->die, program, i, path); i++)
		found = try_dwo(source, unit, path, top);
	if (!found)
		add_warning(
			source->ctx, WARNING_NO_DWO,
			"%.30s is missing or of another build, so its code has no source lines; "
			"put the .dwo files beside " PATH_TO_FIT,
			base_name(path), program);
	return found;
}

static int index_unit(struct source_lines *source, struct unit *unit)
{
	Dwarf_Die top = unit->die;
	int found = unit->is_skeleton ? open_dwo(source, unit, &top) : 1;

	unit->is_indexed = true;
	return found > 0 ? index_scopes(source->ctx, unit, &top) : found;
}

static const char *name_of(Dwarf_Die *die)
{
	static const unsigned int kinds[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };
	Dwarf_Attribute attribute;
	const char *name = NULL;

	for (size_t i = 0; !name && i < ARRAY_SIZE(kinds); i++)
		name = dwarf_formstring(dwarf_attr_integrate(die, kinds[i], &attribute));
	return name;
}

static struct source_line position_of_address(struct unit *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line;

	if (!row || dwarf_lineno(row, &line) != 0 || line <= 0)
		return (struct source_line){ 0 };
	return (struct source_line){ .file = dwarf_linesrc(row, NULL, NULL),
				     .line = (uint32_t)line };
}

static struct source_line position_of_call(struct unit *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;
	size_t count;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
	    dwarf_getsrcfiles(&unit->die, &files, &count) != 0 || file >= count || !line)
		return (struct source_line){ 0 };
	return (struct source_line){ .file = dwarf_filesrc(files, (size_t)file, NULL, NULL),
				     .line = (uint32_t)line };
}

static int make_readable(struct source_lines *source, const char **text)
{
	if (!*text || !**text) {
		*text = NULL;
		return 0;
	}
	*text = demangle(source->ctx, &source->demangler, *text);
	return *text ? 0 : -1;
}

static int answer(void *user)
{
	const struct question *question = user;
	struct source_lines *source = question->source;
	struct source_line *lines = question->lines;
	uint64_t address = question->address;
	const struct range *range = ranges_find(&source->by_address, address);
	struct source_line position;
	struct unit *unit;
	int count = 0;

	if (!range)
		return 0;
	unit = &source->units.items[range->value];
	if (!unit->is_indexed && index_unit(source, unit) < 0)
		return -1;
	/* A line may be of an inlined function, which only the .dwo file would tell. */
	if (unit->is_skeleton && !unit->dwo)
		return 0;
	position = position_of_address(unit, address);
	range = ranges_find(&unit->by_address, address);
	if (!range && position.file)
		lines[count++] = position;
	for (uint32_t at = range ? range->value : NO_INDEX; at != NO_INDEX;) {
		struct scope *scope = &unit->scopes.items[at];

		/* Where there is no room for all, the last place goes to the real function. */
		count = MIN(count + 1, MOST_SOURCE_LINES);
		position.function = name_of(&scope->die);
		lines[count - 1] = position;
		position = position_of_call(unit, &scope->die);
		at = scope->caller;
	}
	for (int i = 0; i < count; i++)
		if (make_readable(source, &lines[i].function) < 0 ||
		    make_readable(source, &lines[i].file) < 0)
			return -1;
	return count;
}

int source_lines_find(struct source_lines *source, uint64_t address,
		      struct source_line lines[MOST_SOURCE_LINES])
{
	return libdw_guard(source->ctx, answer, &(struct question){ source, address, lines });
}
