// SPDX-License-Identifier: MIT
/*
 * Each load of a jitdump enters its process's maps, so that it holds from its time on, is inherited
 * by a fork and ends with an exec. It lies at LOAD_SHADOW above its code, where it neither hides
 * the memory's own map nor is hidden by the next mprotect(). Its file offset is its number in the
 * dump.
 */
#include "symbols/user/jit.h"

#include <stdlib.h>

#include "base/limits.h"
#include "symbols/user/elf_file.h"
#include "symbols/user/jit_file.h"

#define LOAD_SHADOW (UINT64_C(1) << 62)
/* The JIT maps of so many ancestors are asked for inherited code. */
#define MOST_ANCESTORS 16
/* Each takes some kilobytes. Further loads are passed by their frame pointers. */
#define MOST_UNWIND_TABLES 16384

/* For one DSO, the first file with which each of these happened. */
struct jit_outcome {
	const struct jit_file *named;
	const struct jit_file *missing;
	const struct jit_file *refused;
	const struct jit_file *ambiguous;
};

struct jit {
	struct context *ctx;
	struct dsos *dsos;
	struct maps *maps;
	bool wants_lines;

	ARRAY(struct jit_file *) files;
	struct table dump_by_dso; /* these three give indexes of `files` */
	struct table dump_by_process;
	struct table map_by_process;
	struct interner outcomes; /* by DSO */

	ARRAY(struct elf_file) unwind_tables;
	struct table unwind_table_by_load; /* whose address is the key */
};

struct jit *jit_new(struct context *ctx, struct dsos *dsos, struct maps *maps, bool wants_lines)
{
	struct jit *jit = allocate(ctx, 1, sizeof(*jit));

	if (jit)
		*jit = (struct jit){
			.ctx = ctx, .dsos = dsos, .maps = maps, .wants_lines = wants_lines
		};
	return jit;
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	for (size_t i = 0; i < jit->files.count; i++)
		jit_file_free(jit->files.items[i]);
	for (size_t i = 0; i < jit->unwind_tables.count; i++)
		elf_file_close(&jit->unwind_tables.items[i]);
	free(jit->unwind_tables.items);
	table_free(&jit->unwind_table_by_load);
	free(jit->files.items);
	table_free(&jit->dump_by_dso);
	table_free(&jit->dump_by_process);
	table_free(&jit->map_by_process);
	interner_free(&jit->outcomes);
	free(jit);
}

static struct jit_file *file_under(const struct jit *jit, const struct table *table, uint32_t key)
{
	uint32_t index = table_get(table, key);

	return index == NO_INDEX ? NULL : jit->files.items[index];
}

/* Takes the file, which may be NULL after a failure, and enters it in `table`. */
static int keep_file(struct jit *jit, struct jit_file *file, struct table *table, uint32_t key)
{
	if (!file || array_push(jit->ctx, &jit->files, file) < 0) {
		jit_file_free(file);
		return -1;
	}
	return table_set(jit->ctx, table, key, jit->files.count - 1);
}

int jit_add_dump(struct jit *jit, uint32_t dso, uint32_t process, jit_map_fn add, void *user)
{
	struct jit_file *file;

	if (!dsos_root(jit->dsos))
		return 0;
	file = jit_file_read_dump(jit->ctx, jit->dsos, dso, process, jit->wants_lines);
	if (keep_file(jit, file, &jit->dump_by_dso, dso) < 0 ||
	    table_set(jit->ctx, &jit->dump_by_process, process, jit->files.count - 1) < 0)
		return -1;
	if (file->state <= JIT_REFUSED || file->map.functions.is_sealed)
		return 0;
	for (size_t i = 0; i < file->dump.loads.count; i++) {
		const struct jit_load *load = &file->dump.loads.items[i];

		if (add(user, &(struct map){ LOAD_SHADOW + load->start, LOAD_SHADOW + load->end, i,
					     load->time, dso }) < 0)
			return -1;
	}
	return 0;
}

/* The process's perf-PID.map, which is read when it is first asked for. */
static struct jit_file *map_of(struct jit *jit, uint32_t process, uint32_t dso)
{
	struct jit_file *file = file_under(jit, &jit->map_by_process, process);

	if (file)
		return file;
	file = jit_file_read_map(jit->ctx, jit->dsos, dso, process);
	return keep_file(jit, file, &jit->map_by_process, process) < 0 ? NULL : file;
}

/* Returns 1, 0 if no load lay at the address, or -1. */
static int find_load(struct jit *jit, struct map_view view, uint64_t address,
		     struct jit_file **file, const struct jit_load **load)
{
	struct map map;
	int found = jit->dump_by_dso.count && address < JIT_ADDRESS_LIMIT
			    ? maps_find(jit->maps, view, LOAD_SHADOW + address, &map)
			    : 0;

	if (found <= 0)
		return found;
	/* A recording can claim a map of its own there. */
	*file = file_under(jit, &jit->dump_by_dso, map.dso);
	if (!*file || map.file_offset >= (*file)->dump.loads.count)
		return 0;
	*load = &(*file)->dump.loads.items[map.file_offset];
	return 1;
}

static int add_unwind_table(struct jit *jit, const struct jit_dump *dump,
			    const struct jit_load *load)
{
	size_t index = jit->unwind_tables.count;
	struct buffer image = { 0 };

	if (array_push(jit->ctx, &jit->unwind_tables, (struct elf_file){ 0 }) < 0 ||
	    table_set(jit->ctx, &jit->unwind_table_by_load, (uintptr_t)load, index) < 0)
		return -1;
	jit_dump_put_elf(dump, load, &image);
	return elf_file_open_image(jit->ctx, &jit->unwind_tables.items[index], &image);
}

int jit_find_code(struct jit *jit, struct map_view view, uint64_t address, struct dso_code *code,
		  uint32_t *table)
{
	const struct jit_load *load;
	struct jit_file *file;
	int found = find_load(jit, view, address, &file, &load);
	uint32_t index;

	if (found <= 0 || !load->eh_frame_size)
		return MIN(found, 0);
	index = table_get(&jit->unwind_table_by_load, (uintptr_t)load);
	if (index == NO_INDEX) {
		index = (uint32_t)jit->unwind_tables.count;
		if (index == MOST_UNWIND_TABLES)
			return 0;
		if (add_unwind_table(jit, &file->dump, load) < 0)
			return -1;
	}
	*code = (struct dso_code){ jit->unwind_tables.items[index].elf, NULL,
				   address - load->start };
	*table = MOST_DSOS + index;
	return 1;
}

/* One look-up. Its steps return 1 once it is settled, 0 to go on, or -1. */
struct jit_search {
	struct jit *jit;
	const struct dso_address *where;
	struct function *function;
	struct jit_outcome outcome;
	bool has_read_any;
};

static int search_loads(struct jit_search *search, struct map_view view, struct source_line *line)
{
	uint64_t address = search->where->address;
	const struct jit_load *load;
	struct jit_file *file;
	int found = find_load(search->jit, view, address, &file, &load);

	if (found <= 0)
		return found;
	if (jit_dump_find(search->jit->ctx, &file->dump, load, address, line) < 0)
		return -1;
	if (!line->function)
		return 0;
	*search->function =
		(struct function){ .name = line->function, .offset = address - load->start };
	search->outcome.named = file;
	return 1;
}

static int search_map(struct jit_search *search, struct jit_file *file)
{
	struct jit_outcome *outcome = &search->outcome;
	uint64_t address = search->where->address;

	if (file->state == JIT_REFUSED)
		outcome->refused = file;
	/* The path of a jitdump is the one that the runtime is known to have written. */
	else if (file->state == JIT_MISSING && !(outcome->missing && outcome->missing->is_dump))
		outcome->missing = file;
	if (file->state <= JIT_REFUSED)
		return 0;
	search->has_read_any = true;
	if (!file->map.functions.is_sealed)
		return 0;
	if (ranges_find(&file->map.ambiguous, address)) {
		outcome->ambiguous = file;
		return 1;
	}
	if (functions_find(search->jit->ctx, &file->map.functions, address, search->function) < 0)
		return -1;
	outcome->named = search->function->name ? file : NULL;
	return outcome->named != NULL;
}

static int search_process(struct jit_search *search, uint32_t process)
{
	struct jit_file *file = file_under(search->jit, &search->jit->dump_by_process, process);
	int found = file ? search_map(search, file) : 0;

	if (found)
		return found;
	file = map_of(search->jit, process, search->where->dso);
	return file ? search_map(search, file) : -1;
}

/* A child has the code in all memory that its parent had mapped at the fork. */
static int search_family(struct jit_search *search, struct map_view view)
{
	struct maps *maps = search->jit->maps;
	int found = search_process(search, search->where->process);

	for (int i = 0; !found && i < MOST_ANCESTORS; i++) {
		uint32_t parent;
		struct map map;

		view = maps_inherited(maps, view, &parent);
		found = maps_find(maps, view, search->where->address, &map);
		if (found <= 0)
			return found;
		/* The higher bits tell PID namespaces apart. */
		found = search_process(search, parent % LIMIT_THREADS);
	}
	return found;
}

static struct span key_of(const uint32_t *dso)
{
	return (struct span){ (const uint8_t *)dso, sizeof(*dso) };
}

/* A file that was not to be had is to blame only where no other was read. */
static int keep_outcome(const struct jit_search *search)
{
	const struct jit_outcome *outcome = &search->outcome;
	struct jit *jit = search->jit;
	struct jit_outcome *kept;
	uint32_t handle;

	if (intern(jit->ctx, &jit->outcomes, key_of(&search->where->dso), sizeof(*kept), &handle) <
	    0)
		return -1;
	kept = interned_value(&jit->outcomes, handle);
	if (outcome->named && (!kept->named || outcome->named->state < kept->named->state))
		kept->named = outcome->named;
	if (!kept->ambiguous)
		kept->ambiguous = outcome->ambiguous;
	if (!kept->refused && !search->has_read_any)
		kept->refused = outcome->refused;
	if (!kept->missing && !search->has_read_any)
		kept->missing = outcome->missing;
	return 0;
}

int jit_find(struct jit *jit, struct map_view view, const struct dso_address *where,
	     struct function *function, struct source_line *line)
{
	struct jit_search search = { .jit = jit, .where = where, .function = function };
	int found = search_loads(&search, view, line);

	if (!found && (!dsos_root(jit->dsos) || !dso_is_anonymous(jit->dsos, where->dso)))
		return 0;
	if (!found)
		found = search_family(&search, view);
	return found < 0 ? -1 : keep_outcome(&search);
}

static const char *path_of(const struct jit_file *file)
{
	return file ? file->path : NULL;
}

void jit_describe(const struct jit *jit, uint32_t dso, struct dso_report *report)
{
	uint32_t handle = interner_find(&jit->outcomes, key_of(&dso));
	const struct jit_outcome *outcome;

	if (handle == NO_HANDLE)
		return;
	outcome = interned_value(&jit->outcomes, handle);
	report->missing_jit_file = path_of(outcome->missing);
	report->refused_jit_file = path_of(outcome->refused);
	report->ambiguous_jit_file = path_of(outcome->ambiguous);
	if (!outcome->named || strcmp(report->source, "none") != 0)
		return;
	report->source = outcome->named->is_dump ? "jitdump" : "jit-map";
	report->source_path = outcome->named->path;
	report->verified = outcome->named->state == JIT_VERIFIED;
}
