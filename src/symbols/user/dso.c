// SPDX-License-Identifier: MIT
#include "symbols/user/dso.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/interner.h"
#include "symbols/user/binary.h"
#include "symbols/user/jit_map.h"
#include "symbols/user/safe_open.h"

#define MOST_SHOWN_PATH_BYTES (KIB(4) - 1)
#define DELETED " (deleted)"
/* How many files are compared with their recorded inodes. libc is among the first few. */
#define MOST_PROBES 256

/* The symbols that simpleperf stored for a file, whose code at `address` is at `offset`. */
struct stored_file {
	uint64_t address;
	uint64_t offset;
	struct functions functions;
};

/* What the recording says of a path, whichever file was there. */
struct dso_name {
	char *shown;              /* the path, escaped */
	struct build_id build_id; /* from the recording's header */
	uint64_t inode;           /* the last that it was mapped with */
	uint64_t generation;
	bool is_ambiguous; /* several files had the path, so that build id may be another's */
	bool is_anonymous;
	struct stored_file *stored;
};

struct dso {
	uint32_t path; /* a handle in `paths` */
	struct dso_id id;
	struct map_time mapped;

	/* The rest is set by look-ups. */
	bool was_searched;
	bool was_rewritten; /* before perf read the build id for its header */
	bool is_verified;
	bool was_at_path; /* an ELF file was there, whether or not it was taken */
	bool has_fitted;  /* one of its maps fits `binary` */
	enum map_fit fit;
	struct binary *binary;
	const struct jit_map *jit_map; /* the first that named one of its addresses */
};

/* What tells one DSO from another. It has no padding, since it is compared as bytes. */
struct dso_key {
	uint64_t inode;
	uint64_t generation;
	uint32_t major;
	uint32_t minor;
	uint32_t path;
	uint8_t build_id[BUILD_ID_MOST];
};

struct dsos {
	struct context *ctx;
	struct interner paths; /* each with its struct dso_name */
	size_t path_bytes;
	ARRAY(struct dso) all;
	struct interner keys; /* each struct dso_key with its index in `all` */
	struct stored_file *last_stored;

	struct dso_search search;
	struct provenance provenance;
	bool has_probed;
	bool are_local;
	ARRAY(struct binary *) binaries;
	struct table binary_by_inode;
	struct jit_maps jit_maps;
};

struct dsos *dsos_new(struct context *ctx, const struct dso_options *options)
{
	struct dsos *dsos = allocate(ctx, 1, sizeof(*dsos));

	if (!dsos)
		return NULL;
	dsos->ctx = ctx;
	/* With this much room, the limits on DSOs and their paths are met first. */
	dsos->paths.most_bytes = 2 * MOST_DSO_PATH_BYTES;
	dsos->search = (struct dso_search){ .ctx = ctx, .wants_lines = options->source_lines };
	if (!options->symfs || strcmp(options->symfs, "auto") == 0)
		dsos->search.root = "";
	else if (strcmp(options->symfs, "none") != 0)
		dsos->search.root = options->symfs;
	dsos->provenance.origin =
		(struct dso_origin){ .host = "", .release = "", .architecture = "", .clock = "" };
	if (options->debuginfod) {
		dsos->search.servers = debuginfod_new(ctx);
		if (!dsos->search.servers) {
			free(dsos);
			return NULL;
		}
	}
	return dsos;
}

void dsos_free(struct dsos *dsos)
{
	if (!dsos)
		return;
	for (uint32_t path = NO_HANDLE; (path = interner_next(&dsos->paths, path)) != NO_HANDLE;) {
		struct dso_name *name = interned_value(&dsos->paths, path);

		if (name->stored)
			functions_free(&name->stored->functions);
		free(name->stored);
		free(name->shown);
	}
	for (size_t i = 0; i < dsos->binaries.count; i++)
		binary_free(dsos->binaries.items[i]);
	free(dsos->all.items);
	free(dsos->binaries.items);
	interner_free(&dsos->paths);
	interner_free(&dsos->keys);
	table_free(&dsos->binary_by_inode);
	jit_maps_free(&dsos->jit_maps);
	debuginfod_free(dsos->search.servers);
	free(dsos);
}

static int fail_too_many(const struct dsos *dsos, const char *what, uint64_t most)
{
	return fail_limit_with(dsos->ctx, what, most, "add --no-stacks, and leave out --samples");
}

static int intern_path(struct dsos *dsos, const char *path, uint32_t *handle)
{
	int is_new =
		intern(dsos->ctx, &dsos->paths, span_of(path), sizeof(struct dso_name), handle);
	struct dso_name *name;

	if (is_new <= 0)
		return is_new;
	if (interner_count(&dsos->paths) > MOST_DSOS)
		return fail_too_many(dsos, "mapped files", MOST_DSOS);
	dsos->path_bytes += strlen(path);
	if (dsos->path_bytes > MOST_DSO_PATH_BYTES)
		return fail_too_many(dsos, "bytes of paths of mapped files", MOST_DSO_PATH_BYTES);
	name = interned_value(&dsos->paths, *handle);
	name->is_anonymous = is_anonymous_memory(path);
	name->shown = copy_escaped(dsos->ctx, path, ESCAPE_FOR_VIEWER, MOST_SHOWN_PATH_BYTES);
	return name->shown ? 0 : -1;
}

/* The result is valid until another path is added. */
static struct dso_name *name_for(struct dsos *dsos, const char *path)
{
	uint32_t handle;

	return intern_path(dsos, path, &handle) < 0 ? NULL : interned_value(&dsos->paths, handle);
}

static struct dso_name *name_of(const struct dsos *dsos, const struct dso *dso)
{
	return interned_value(&dsos->paths, dso->path);
}

static const char *path_of(const struct dsos *dsos, const struct dso *dso)
{
	return interned_name(&dsos->paths, dso->path);
}

/* The records that perf makes up from /proc have no generation, and can have another device. */
static void note_inode(struct dso_name *name, const struct dso_id *id)
{
	if (!id->inode)
		return;
	if ((name->inode && name->inode != id->inode) ||
	    (name->generation && id->generation && name->generation != id->generation))
		name->is_ambiguous = true;
	name->inode = id->inode;
	if (id->generation)
		name->generation = id->generation;
}

static int find_or_add(struct dsos *dsos, uint32_t path, const struct dso_id *id, uint32_t *index)
{
	struct dso dso = { .path = path, .id = *id, .mapped.earliest = UINT64_MAX };
	struct dso_key key = { id->inode, id->generation, id->major, id->minor, path, { 0 } };
	uint32_t handle, *known;
	int is_new;

	memcpy(key.build_id, id->build_id.bytes, BUILD_ID_MOST);
	is_new = intern(dsos->ctx, &dsos->keys, (struct span){ (const uint8_t *)&key, sizeof(key) },
			sizeof(*known), &handle);
	if (is_new < 0)
		return -1;
	known = interned_value(&dsos->keys, handle);
	if (is_new)
		*known = (uint32_t)dsos->all.count;
	*index = *known;
	if (!is_new)
		return 0;
	if (dsos->all.count == MOST_DSOS)
		return fail_too_many(dsos, "mapped files", MOST_DSOS);
	note_inode(name_of(dsos, &dso), id);
	return array_push(dsos->ctx, &dsos->all, dso);
}

int dsos_add(struct dsos *dsos, const char *path, const struct dso_id *id, uint64_t time,
	     uint32_t *dso)
{
	struct map_time *mapped;
	uint32_t handle;

	if (intern_path(dsos, path, &handle) < 0 || find_or_add(dsos, handle, id, dso) < 0)
		return -1;
	mapped = &dsos->all.items[*dso].mapped;
	if (time)
		mapped->earliest = MIN(mapped->earliest, time);
	else
		mapped->was_before_perf = true;
	return 0;
}

int dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *id)
{
	struct dso_name *name;

	/* simpleperf writes zeros for a file that has no id. */
	if (build_ids_equal(id, &(struct build_id){ 0 }))
		return 0;
	name = name_for(dsos, path);
	if (!name)
		return -1;
	if (name->build_id.size && !build_ids_equal(&name->build_id, id))
		name->is_ambiguous = true;
	name->build_id = *id;
	return 0;
}

int dsos_add_stored_file(struct dsos *dsos, const char *path, uint64_t address, uint64_t offset)
{
	struct dso_name *name = name_for(dsos, path);

	if (!name)
		return -1;
	/* Only the first symbols for a path count, since later ones may be of another file. */
	dsos->last_stored = NULL;
	if (name->stored)
		return 0;
	name->stored = allocate(dsos->ctx, 1, sizeof(*name->stored));
	if (!name->stored)
		return -1;
	name->stored->address = address;
	name->stored->offset = offset;
	dsos->last_stored = name->stored;
	return 0;
}

int dsos_add_stored_symbol(struct dsos *dsos, uint64_t address, uint64_t size, struct span name)
{
	if (!dsos->last_stored)
		return 0;
	return functions_add(dsos->ctx, &dsos->last_stored->functions, address, size, name);
}

void dsos_set_origin(struct dsos *dsos, const struct dso_origin *origin)
{
	dsos->provenance = (struct provenance){ .origin = *origin };
}

uint32_t dsos_count(const struct dsos *dsos)
{
	return (uint32_t)dsos->all.count;
}

const char *dso_path(const struct dsos *dsos, uint32_t dso)
{
	return name_of(dsos, &dsos->all.items[dso])->shown;
}

static bool has_symfs(const struct dsos *dsos)
{
	return dsos->search.root && *dsos->search.root;
}

static bool is_file(const struct dsos *dsos, const struct dso *dso)
{
	return path_of(dsos, dso)[0] == '/' && !name_of(dsos, dso)->is_anonymous;
}

static bool is_vdso(const struct dsos *dsos, const struct dso *dso)
{
	return strcmp(path_of(dsos, dso), VDSO_PATH) == 0;
}

/* Adds the DSO's path to an I/O error, which may also be of its debug file or its JIT map. */
static int blame(const struct dsos *dsos, const struct dso *dso, int status)
{
	if (status < 0 && dsos->ctx->error.code == ERROR_SYMBOLS)
		error_prepend(dsos->ctx,
			      "cannot read the symbols of %.200s: ", name_of(dsos, dso)->shown);
	return status;
}

/* perf reads the header's build ids as it exits, from whichever file is at the path by then. */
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
	if (text_ends_with(path_of(dsos, dso), DELETED))
		return false;
	/* Files in a --symfs are taken on the user's word. */
	if (!has_symfs(dsos))
		evidence = weigh_program(&dsos->provenance, path_of(dsos, dso), file->fd,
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
	if (!is_vdso(dsos, dso) || !dsos->search.root || !is_this_kernel(&dsos->provenance.origin))
		return 0;
	program->source = "vdso";
	return elf_file_open_vdso(dsos->ctx, &program->file);
}

static uint64_t key_of(const struct elf_file *file)
{
	return (uint64_t)file->status.st_dev << 40 ^ file->status.st_ino;
}

/* Containers map one library under many devices. This finds it, so that it is read only once. */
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
	struct found_file program = { 0 }, debug = { 0 };
	char path[PATH_MAX] = "";
	int status;

	dso->was_searched = true;
	/* Away from the machine, the trace must not depend on the debug packages at hand. */
	dsos->search.uses_debug_folder =
		dsos->search.root &&
		(*dsos->search.root || is_this_host(&dsos->provenance.origin) ||
		 dsos_are_local(dsos));
	/* A library that was loaded from a memfd can still be found by its build id. */
	if (is_file(dsos, dso) || is_vdso(dsos, dso)) {
		if (snprintf(path, sizeof(path), "%s", path_of(dsos, dso)) >= PATH_MAX)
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
	/* Where the recording has symbols of its own, only a verified file may add to them. */
	if (!dso->binary || (name->stored && !dso->is_verified))
		return 0;
	/* 32-bit processes have another vdso of the same name. */
	if (is_vdso(dsos, dso) &&
	    dso->binary->segments.is_64_bit != (where->map_start > UINT32_MAX))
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

	if (!root || (!*root && !is_this_host(&dsos->provenance.origin) && !dsos_are_local(dsos)))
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
		return blame(dsos, dso,
			     binary_find_function(dsos->ctx, dso->binary, address, function));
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
		.is_file = is_file(dsos, entry),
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

static bool is_local_file(const char *path, const struct dso_id *id)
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

bool dsos_are_local(struct dsos *dsos)
{
	unsigned int probes = 0;

	if (dsos->has_probed || !dsos->search.root)
		return dsos->are_local;
	dsos->has_probed = true;
	for (size_t i = 0; i < dsos->all.count && !dsos->are_local; i++) {
		const struct dso *dso = &dsos->all.items[i];

		if (dso->id.inode && is_file(dsos, dso) && probes++ < MOST_PROBES)
			dsos->are_local = is_local_file(path_of(dsos, dso), &dso->id);
	}
	return dsos->are_local;
}
