// SPDX-License-Identifier: MIT
#include "symbols/user/dso.h"

#include <stdio.h>
#include <stdlib.h>

#include "symbols/user/binary.h"
#include "symbols/user/jit_map.h"
#include "symbols/user/safe_open.h"

#define MOST_SHOWN_PATH_BYTES (KIB(4) - 1)
#define DELETED " (deleted)"
/* Any process has libc or a program among its first few maps. */
#define MOST_MACHINE_PROBES 256

/* The symbols that simpleperf stored for a file, whose code at `address` is at `offset`. */
struct stored_file {
	uint64_t address;
	uint64_t offset;
	struct functions functions;
};

/* What the recording says of a path, whichever file was there. */
struct dso_name {
	char *path;
	char *shown;
	struct build_id build_id; /* from the recording's table */
	uint64_t inode;           /* the last that it was mapped with */
	uint64_t generation;
	bool is_ambiguous; /* several files had the path, so the table's id may be another's */
	bool is_anonymous;
	struct stored_file *stored;
};

struct dso {
	uint32_t name;
	struct dso_id id;
	struct map_time mapped;

	/* The rest is set by look-ups. */
	bool was_searched;
	bool was_rewritten; /* before perf read the build id for its table */
	bool is_verified;
	bool was_at_path; /* an ELF file was there, whether or not it was taken */
	bool has_fitted;  /* one of its maps fits `binary` */
	enum map_fit fit;
	struct binary *binary;
	const struct jit_map *jit_map; /* the first that named one of its addresses */
};

struct dsos {
	struct context *ctx;
	ARRAY(struct dso_name) names;
	struct table name_by_hash;
	size_t path_bytes;
	ARRAY(struct dso) all;
	struct table dso_by_hash;
	struct stored_file *last_stored;

	struct dso_search search;
	struct provenance provenance;
	bool has_checked_machine;
	bool is_of_this_machine;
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

static void free_name(struct dso_name *name)
{
	if (name->stored)
		functions_free(&name->stored->functions);
	free(name->stored);
	free(name->path);
	free(name->shown);
}

void dsos_free(struct dsos *dsos)
{
	if (!dsos)
		return;
	for (size_t i = 0; i < dsos->names.count; i++)
		free_name(&dsos->names.items[i]);
	for (size_t i = 0; i < dsos->binaries.count; i++)
		binary_free(dsos->binaries.items[i]);
	free(dsos->names.items);
	free(dsos->all.items);
	free(dsos->binaries.items);
	table_free(&dsos->name_by_hash);
	table_free(&dsos->dso_by_hash);
	table_free(&dsos->binary_by_inode);
	jit_maps_free(&dsos->jit_maps);
	debuginfod_free(dsos->search.servers);
	free(dsos);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9 + (hash >> 29);
}

static uint64_t mix_bytes(uint64_t hash, const void *data, size_t size)
{
	const uint8_t *bytes = data;
	uint64_t tail = 0;

	for (; size >= 8; size -= 8, bytes += 8)
		hash = mix(hash, load64(bytes, HOST_BIG_ENDIAN));
	memcpy(&tail, bytes, size);
	return mix(hash, tail);
}

/* The address differs from run to run, so that no recording can be made to collide. */
static uint64_t seed_of(const struct dsos *dsos)
{
	return mix(0, (uintptr_t)dsos);
}

static int add_name(struct dsos *dsos, const char *path, uint64_t key)
{
	struct dso_name name = { .is_anonymous = is_anonymous_memory(path) };
	struct context *ctx = dsos->ctx;

	if (dsos->names.count == MOST_DSOS)
		return fail_limit_with(ctx, "mapped files", MOST_DSOS,
				       "add --no-stacks, and leave out --samples");
	dsos->path_bytes += strlen(path);
	if (dsos->path_bytes > MOST_DSO_PATH_BYTES)
		return fail_limit_with(ctx, "bytes of paths of mapped files", MOST_DSO_PATH_BYTES,
				       "add --no-stacks, and leave out --samples");
	name.path = copy_text(ctx, path, strlen(path));
	name.shown = copy_escaped(ctx, path, ESCAPE_FOR_TABLE, MOST_SHOWN_PATH_BYTES);
	if (!name.path || !name.shown || array_push(ctx, &dsos->names, name) < 0) {
		free_name(&name);
		return -1;
	}
	return table_set(ctx, &dsos->name_by_hash, key, dsos->names.count - 1);
}

/* Adds the name if it is new. Here and below, a key that another has taken moves up by one. */
static struct dso_name *name_for(struct dsos *dsos, const char *path)
{
	uint64_t key = mix_bytes(seed_of(dsos), path, strlen(path));

	for (uint32_t at; (at = table_get(&dsos->name_by_hash, key)) != NO_INDEX; key++)
		if (strcmp(dsos->names.items[at].path, path) == 0)
			return &dsos->names.items[at];
	return add_name(dsos, path, key) < 0 ? NULL : &dsos->names.items[dsos->names.count - 1];
}

static bool dso_ids_equal(const struct dso_id *a, const struct dso_id *b)
{
	return a->inode == b->inode && a->generation == b->generation && a->major == b->major &&
	       a->minor == b->minor && build_ids_equal(&a->build_id, &b->build_id);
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

static int find_or_add(struct dsos *dsos, uint32_t name, const struct dso_id *id, uint32_t *index)
{
	struct dso dso = { .name = name, .id = *id, .mapped.earliest = UINT64_MAX };
	uint64_t key = mix(mix(mix(seed_of(dsos), name), id->inode), id->generation);

	key = mix(key, (uint64_t)id->major << 32 | id->minor);
	key = mix_bytes(key, id->build_id.bytes, BUILD_ID_MOST);
	for (; (*index = table_get(&dsos->dso_by_hash, key)) != NO_INDEX; key++) {
		const struct dso *known = &dsos->all.items[*index];

		if (known->name == name && dso_ids_equal(&known->id, id))
			return 0;
	}
	if (dsos->all.count == MOST_DSOS)
		return fail_limit_with(dsos->ctx, "mapped files", MOST_DSOS,
				       "add --no-stacks, and leave out --samples");
	*index = (uint32_t)dsos->all.count;
	note_inode(&dsos->names.items[name], id);
	if (array_push(dsos->ctx, &dsos->all, dso) < 0)
		return -1;
	return table_set(dsos->ctx, &dsos->dso_by_hash, key, *index);
}

int dsos_add(struct dsos *dsos, const char *path, const struct dso_id *id, uint64_t time,
	     uint32_t *dso)
{
	struct dso_name *name = name_for(dsos, path);
	struct map_time *mapped;

	if (!name || find_or_add(dsos, (uint32_t)(name - dsos->names.items), id, dso) < 0)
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
	/* The addresses of a second table for one path could mean something else. */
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
	return dsos->names.items[dsos->all.items[dso].name].shown;
}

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
