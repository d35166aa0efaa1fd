// SPDX-License-Identifier: MIT
#include "symbols/user/dso.h"

#include <stdio.h>

#include "symbols/user/dso_list.h"
#include "symbols/user/safe_open.h"

#define DELETED " (deleted)"
/* Any process has libc or a program among its first few maps. */
#define MOST_MACHINE_PROBES 256

static const struct dso_name *name_of(const struct dsos *dsos, const struct dso *dso)
{
	return &dsos->names.items[dso->name];
}

static bool has_symfs(const struct dsos *dsos)
{
	return dsos->search.root && *dsos->search.root;
}

static bool is_file(const struct dso_name *name)
{
	return name->path[0] == '/' && !name->is_anonymous;
}

static bool is_vdso(const struct dso_name *name)
{
	return strcmp(name->path, VDSO_PATH) == 0;
}

/* Adds the DSO's path to an I/O error, which may also be of its debug file or its JIT map. */
static int blame(const struct dsos *dsos, const struct dso *dso, int status)
{
	if (status < 0 && dsos->ctx->error.code == ERROR_SYMBOLS)
		error_prepend(dsos->ctx,
			      "cannot read the symbols of %.200s: ", name_of(dsos, dso)->shown);
	return status;
}

/* perf reads the ids of its table at its exit, from whichever file is at the path by then. */
static struct build_id recorded_build_id(const struct dsos *dsos, const struct dso *dso)
{
	const struct dso_name *name = name_of(dsos, dso);

	if (dso->id.build_id.size || name->is_ambiguous || dso->was_rewritten)
		return dso->id.build_id;
	return name->build_id;
}

/* Decides on the file that is at the recorded path, and sets how far it is to be trusted. */
static bool may_take(struct dsos *dsos, struct dso *dso, const struct elf_file *file)
{
	struct build_id id = recorded_build_id(dsos, dso);
	enum evidence evidence = EVIDENCE_OF_AGE;

	if (id.size) {
		if (!file->build_id.size || !build_ids_equal(&file->build_id, &id))
			return false;
		dso->was_rewritten =
			!dso->id.build_id.size && !has_symfs(dsos) &&
			was_written_after_mapping(&dsos->provenance, &file->status, dso->mapped);
		return !dso->was_rewritten;
	}
	if (text_ends_with(name_of(dsos, dso)->path, DELETED))
		return false;
	/* Whoever names a symfs vouches for its files. */
	if (!has_symfs(dsos))
		evidence = weigh_program(&dsos->provenance, name_of(dsos, dso)->path, file->fd,
					 &file->status, &dso->id, dso->mapped);
	dso->is_verified = evidence == EVIDENCE_OF_INODE;
	dso->fit = dso->is_verified ? MAP_FITS_INSIDE : MAP_FITS_EXACTLY;
	return evidence != EVIDENCE_LACKING;
}

static int find_program(struct dsos *dsos, struct dso *dso, const char *path,
			struct found_file *program)
{
	int status = search_at_path(&dsos->search, path, program);
	struct build_id id;

	dso->is_verified = true;
	dso->was_at_path = status > 0;
	if (status < 0 || (status > 0 && may_take(dsos, dso, &program->file)))
		return status;
	elf_file_close(&program->file);
	id = recorded_build_id(dsos, dso);
	if (id.size)
		return search_program(&dsos->search, path, &id, program);
	if (!is_vdso(name_of(dsos, dso)) || !dsos->search.root ||
	    !is_this_kernel(&dsos->provenance.origin))
		return 0;
	program->source = "vdso";
	return elf_file_open_vdso(dsos->ctx, &program->file);
}

static uint64_t key_of(const struct elf_file *file)
{
	return (uint64_t)file->status.st_dev << 40 ^ file->status.st_ino;
}

/* Containers map one library under many devices, and it is read only once. */
static struct binary *known_binary(const struct dsos *dsos, const struct elf_file *file)
{
	uint32_t index = file->elf ? table_get(&dsos->binary_by_inode, key_of(file)) : NO_INDEX;
	const struct binary_part *part;
	struct binary *binary;

	if (index == NO_INDEX)
		return NULL;
	binary = dsos->binaries.items[index];
	part = binary->program.exists ? &binary->program : &binary->debug;
	if (!same_file(&part->status, &file->status) ||
	    !build_ids_equal(&binary->build_id, &file->build_id))
		return NULL;
	return binary;
}

static int load_binary(struct dsos *dsos, struct dso *dso, const char *path,
		       const struct found_file *program, struct found_file *debug)
{
	const struct elf_file *first = program->file.elf ? &program->file : &debug->file;
	struct build_id id = program->file.elf ? first->build_id : recorded_build_id(dsos, dso);
	struct binary *binary;

	dso->binary = known_binary(dsos, first);
	if (dso->binary)
		return 0;
	if (search_debug_file(&dsos->search, path, &program->file, &id, debug) < 0)
		return -1;
	dso->binary = known_binary(dsos, first);
	if (dso->binary || !first->elf)
		return 0;
	binary = binary_new(dsos->ctx, program, debug);
	if (!binary || array_push(dsos->ctx, &dsos->binaries, binary) < 0) {
		binary_free(binary);
		return -1;
	}
	dso->binary = binary;
	return table_set(dsos->ctx, &dsos->binary_by_inode, key_of(first),
			 dsos->binaries.count - 1);
}

static int search_for(struct dsos *dsos, struct dso *dso)
{
	const struct dso_name *name = name_of(dsos, dso);
	struct found_file program = { 0 }, debug = { 0 };
	char path[PATH_MAX] = "";
	int status;

	dso->was_searched = true;
	/* A trace made elsewhere does not depend on which debug packages that machine happens to
	 * have. */
	dsos->search.uses_debug_folder =
		dsos->search.root &&
		(*dsos->search.root || is_this_host(&dsos->provenance.origin) ||
		 dsos_are_of_this_machine(dsos));
	/* A library that was loaded from a memfd can still be found by its build id. */
	if (is_file(name) || is_vdso(name)) {
		if (snprintf(path, sizeof(path), "%s", name->path) >= PATH_MAX)
			path[0] = '\0';
		if (text_ends_with(path, DELETED))
			path[strlen(path) - strlen(DELETED)] = '\0';
	}
	status = checkpoint(dsos->ctx, 0);
	if (status >= 0)
		status = find_program(dsos, dso, path, &program);
	if (status >= 0)
		status = load_binary(dsos, dso, path, &program, &debug);
	elf_file_close(&program.file);
	elf_file_close(&debug.file);
	return blame(dsos, dso, status);
}

/* Returns 1 and sets `address` if `where` is in the code of a file that is trusted; 0 or -1. */
static int locate(struct dsos *dsos, const struct dso_address *where, uint64_t *address)
{
	struct dso *dso = &dsos->all.items[where->dso];
	const struct dso_name *name = name_of(dsos, dso);

	if (!dso->was_searched && search_for(dsos, dso) < 0)
		return -1;
	/* An unproven file adds nothing to the names that the recording itself has. */
	if (!dso->binary || (name->stored && !dso->is_verified))
		return 0;
	/* 32-bit processes have another vdso of the same name. */
	if (is_vdso(name) && dso->binary->segments.is_64_bit != (where->map_start > UINT32_MAX))
		return 0;
	if (!segments_translate(&dso->binary->segments, where, dso->fit, address))
		return 0;
	dso->has_fitted = true;
	return 1;
}

static int find_in_jit_map(struct dsos *dsos, const struct dso_address *where,
			   struct function *function)
{
	struct dso *dso = &dsos->all.items[where->dso];
	const char *root = dsos->search.root;
	struct jit_map *map;

	if (!root ||
	    (!*root && !is_this_host(&dsos->provenance.origin) && !dsos_are_of_this_machine(dsos)))
		return 0;
	if (jit_maps_find(dsos->ctx, &dsos->jit_maps, root, where->process,
			  *root ? NULL : &dsos->provenance, dso->mapped, &map) < 0)
		return blame(dsos, dso, -1);
	if (map && functions_find(dsos->ctx, &map->functions, where->address, function) < 0)
		return -1;
	if (function->name && !dso->jit_map)
		dso->jit_map = map;
	return 0;
}

static uint64_t stored_address(const struct stored_file *stored, const struct dso_address *where)
{
	uint64_t address = where->address - where->map_start + stored->address;

	return stored->offset == UINT64_MAX ? address
					    : address + where->map_offset - stored->offset;
}

int dso_find_function(struct dsos *dsos, const struct dso_address *where, struct function *function)
{
	struct dso *dso = &dsos->all.items[where->dso];
	const struct dso_name *name = name_of(dsos, dso);
	uint64_t address;
	int found;

	*function = (struct function){ 0 };
	if (name->stored && functions_find(dsos->ctx, &name->stored->functions,
					   stored_address(name->stored, where), function) < 0)
		return -1;
	if (function->name)
		return 0;
	found = locate(dsos, where, &address);
	if (found > 0)
		return functions_find(dsos->ctx, &dso->binary->functions, address, function);
	return found == 0 && name->is_anonymous ? find_in_jit_map(dsos, where, function) : found;
}

int dso_find_lines(struct dsos *dsos, const struct dso_address *where,
		   struct source_line lines[MOST_SOURCE_LINES])
{
	const struct dso *dso = &dsos->all.items[where->dso];
	uint64_t address;
	int found = dsos->search.wants_lines ? locate(dsos, where, &address) : 0;

	if (found <= 0)
		return found;
	return blame(dsos, dso, binary_find_lines(&dsos->search, dso->binary, address, lines));
}

int dso_find_code(struct dsos *dsos, const struct dso_address *where, struct dso_code *code)
{
	const struct dso *dso = &dsos->all.items[where->dso];
	int found;

	*code = (struct dso_code){ 0 };
	found = locate(dsos, where, &code->address);
	if (found <= 0)
		return found;
	return blame(dsos, dso, binary_find_code(dsos->ctx, dso->binary, code));
}

struct dso_report dso_describe(const struct dsos *dsos, uint32_t dso)
{
	const struct dso *entry = &dsos->all.items[dso];
	const struct dso_name *name = name_of(dsos, entry);
	const struct binary *binary = entry->has_fitted ? entry->binary : NULL;
	struct dso_report report = {
		.path = name->shown,
		.build_id = recorded_build_id(dsos, entry),
		.source = "none",
		.is_file = is_file(name),
		.was_replaced = entry->was_at_path && !binary,
	};

	if (binary && !report.build_id.size)
		report.build_id = binary->build_id;
	if (name->stored && name->stored->functions.ranges.all.count) {
		report.source = "recording";
		report.verified = true;
	} else if (binary && binary->source) {
		report.source = binary->source;
		report.source_path = binary->source_path;
		report.verified = entry->is_verified;
	} else if (entry->jit_map) {
		report.source = "jit-map";
		report.source_path = entry->jit_map->path;
		report.verified = !has_symfs(dsos);
	}
	return report;
}

static bool is_on_this_machine(const char *path, const struct dso_id *id)
{
	/* A file that cannot be opened is no evidence, whatever the reason. */
	struct context ignored = { 0 };
	char resolved[PATH_MAX];
	struct stat status;
	bool is_here;
	int fd;

	if (resolve_below(&ignored, "", path, resolved) <= 0 ||
	    open_regular(&ignored, resolved, &fd, &status) <= 0)
		return false;
	is_here = is_recorded_inode(fd, &status, id);
	close_quietly(&fd);
	return is_here;
}

bool dsos_are_of_this_machine(struct dsos *dsos)
{
	unsigned int probes = 0;

	if (dsos->has_checked_machine || !dsos->search.root)
		return dsos->is_of_this_machine;
	dsos->has_checked_machine = true;
	for (size_t i = 0; i < dsos->all.count && !dsos->is_of_this_machine; i++) {
		const struct dso *dso = &dsos->all.items[i];
		const struct dso_name *name = name_of(dsos, dso);

		if (dso->id.inode && is_file(name) && probes++ < MOST_MACHINE_PROBES)
			dsos->is_of_this_machine = is_on_this_machine(name->path, &dso->id);
	}
	return dsos->is_of_this_machine;
}
