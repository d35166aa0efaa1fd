// SPDX-License-Identifier: MIT
#include "symbols/user/dso.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/interner.h"
#include "symbols/user/binary.h"
#include "symbols/user/provenance.h"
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

/* What one input says of a path. */
struct listing {
	uint32_t input;
	struct build_id build_id; /* from its header */
	uint64_t inode;           /* the last that it was mapped with */
	uint64_t generation;
	bool is_ambiguous; /* several files had the path, so that build id may be another's */
};

/* What the recording says of a path, whichever file was there. */
struct dso_name {
	char *shown; /* the path, escaped */
	struct listing listing;
	bool is_anonymous;
	struct stored_file *stored;
};

struct dso {
	uint32_t path;          /* a handle in `paths` */
	uint32_t input;         /* the last that mapped it */
	uint32_t next_of_input; /* an index, or NO_INDEX */
	struct dso_mapping mapping;
	struct build_id header_id;
	bool doubts_header; /* that id may be of another file that had the path */

	/* The rest is set by look-ups. */
	bool was_searched;
	bool is_verified;
	bool was_replaced;
	bool has_fitted; /* one of its maps fits `binary` */
	enum map_fit fit;
	uint64_t written; /* maps from before this time had other content; or 0 */
	struct binary *binary;
};

/* What tells one DSO from another. It has no padding, since it is compared as bytes. */
struct dso_key {
	uint64_t inode;
	uint64_t generation;
	uint32_t major;
	uint32_t minor;
	uint32_t path;
	uint8_t build_id[BUILD_ID_MOST]; /* the map's own, or else the header's */
};

/* Files with equal keys are read only once. It has no padding either. */
struct binary_key {
	uint64_t sizes[2]; /* of the program and its debug file, since strip keeps the build id */
	uint64_t device;   /* these two stand in for the build id */
	uint64_t inode;
	uint8_t build_id[ROUND_UP(BUILD_ID_MOST, 8)];
};

/* The input that is being read. */
struct current_input {
	uint32_t number;
	uint32_t first_dso; /* of those that it maps, or NO_INDEX */
	uint64_t start;
	uint64_t modified;
};

struct dsos {
	struct context *ctx;
	struct interner paths; /* each with its struct dso_name */
	size_t path_bytes;
	ARRAY(struct dso) all;
	struct interner keys; /* each struct dso_key with its index in `all` */
	struct stored_file *last_stored;
	struct current_input input;

	struct dso_search search;
	struct dso_origin origin;
	bool is_dated;
	bool has_probed;
	bool are_local;
	struct interner binaries; /* each struct binary_key with a pointer to its binary */
};

struct dsos *dsos_new(struct context *ctx, const struct dso_options *options)
{
	struct dsos *dsos = allocate(ctx, 1, sizeof(*dsos));

	if (!dsos)
		return NULL;
	dsos->ctx = ctx;
	/* With this much room, the limits on DSOs and their paths are met first. */
	dsos->paths.most_bytes = 2 * MOST_DSO_PATH_BYTES;
	dsos->search = (struct dso_search){ .ctx = ctx, .wants_lines = options->source_lines || options->inlined_functions };
	if (!options->symfs || strcmp(options->symfs, "auto") == 0)
		dsos->search.root = "";
	else if (strcmp(options->symfs, "none") != 0)
		dsos->search.root = options->symfs;
	dsos_begin_input(dsos, 0, 0);
	dsos->origin =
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
	for (uint32_t key = NO_HANDLE; (key = interner_next(&dsos->binaries, key)) != NO_HANDLE;)
		binary_free(*(struct binary **)interned_value(&dsos->binaries, key));
	free(dsos->all.items);
	interner_free(&dsos->paths);
	interner_free(&dsos->keys);
	interner_free(&dsos->binaries);
	debuginfod_free(dsos->search.servers);
	free(dsos);
}

static int fail_too_many(const struct dsos *dsos, const char *what, uint64_t most)
{
	return fail_limit_with(dsos->ctx, what, most, "add --no-stacks, and leave out --samples");
}

static bool is_anonymous_memory(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV",
		"[anon:", "[anon_shmem:",   "[heap]",    "[stack",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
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

static struct listing *listing_in(const struct dsos *dsos, struct dso_name *name)
{
	if (name->listing.input != dsos->input.number)
		name->listing = (struct listing){ .input = dsos->input.number };
	return &name->listing;
}

/* The records that perf makes up from /proc have no generation, and can have another device. */
static void list_inode(struct listing *listing, const struct dso_id *id)
{
	if (!id->inode)
		return;
	if ((listing->inode && listing->inode != id->inode) ||
	    (listing->generation && id->generation && listing->generation != id->generation))
		listing->is_ambiguous = true;
	listing->inode = id->inode;
	if (id->generation)
		listing->generation = id->generation;
}

void dsos_begin_input(struct dsos *dsos, uint64_t start, uint64_t modified)
{
	dsos->input = (struct current_input){ dsos->input.number + 1, NO_INDEX, start, modified };
}

void dsos_end_input(struct dsos *dsos)
{
	for (uint32_t i = dsos->input.first_dso; i != NO_INDEX;
	     i = dsos->all.items[i].next_of_input) {
		struct dso *dso = &dsos->all.items[i];
		const struct listing *listing = &name_of(dsos, dso)->listing;

		/* Inputs share a DSO whose build id came too late for its key, as in a pipe. */
		if (listing->is_ambiguous ||
		    (dso->header_id.size && !build_ids_equal(&dso->header_id, &listing->build_id)))
			dso->doubts_header = true;
		if (listing->build_id.size)
			dso->header_id = listing->build_id;
	}
}

static int find_or_add(struct dsos *dsos, uint32_t path, const struct dso_id *id, uint32_t *index)
{
	const struct listing *listing = listing_in(dsos, interned_value(&dsos->paths, path));
	struct dso dso = { .path = path,
			   .mapping = { .id = *id, .time = UINT64_MAX, .perf_ended = UINT64_MAX } };
	struct dso_key key = { id->inode, id->generation, id->major, id->minor, path, { 0 } };
	uint32_t handle, *known;
	int is_new;

	memcpy(key.build_id, id->build_id.size ? id->build_id.bytes : listing->build_id.bytes,
	       BUILD_ID_MOST);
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
	return array_push(dsos->ctx, &dsos->all, dso);
}

int dsos_add(struct dsos *dsos, const char *path, const struct dso_id *id, uint64_t time,
	     uint32_t *index)
{
	struct current_input *input = &dsos->input;
	uint32_t handle;
	struct dso *dso;

	if (intern_path(dsos, path, &handle) < 0 || find_or_add(dsos, handle, id, index) < 0)
		return -1;
	dso = &dsos->all.items[*index];
	if (dso->input != input->number) {
		dso->input = input->number;
		dso->next_of_input = input->first_dso;
		input->first_dso = *index;
		if (input->modified)
			dso->mapping.perf_ended = MIN(dso->mapping.perf_ended, input->modified);
		list_inode(&name_of(dsos, dso)->listing, id);
	}
	dso->mapping.was_before_perf |= !time;
	dso->mapping.time = MIN(dso->mapping.time, time ? time : input->start);
	return 0;
}

int dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *id)
{
	struct listing *listing;
	struct dso_name *name;

	/* simpleperf writes zeros for a file that has no id. */
	if (build_ids_equal(id, &(struct build_id){ 0 }))
		return 0;
	name = name_for(dsos, path);
	if (!name)
		return -1;
	listing = listing_in(dsos, name);
	if (listing->build_id.size && !build_ids_equal(&listing->build_id, id))
		listing->is_ambiguous = true;
	listing->build_id = *id;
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
	dsos->origin = *origin;
	dsos->is_dated = false;
}

uint32_t dsos_count(const struct dsos *dsos)
{
	return (uint32_t)dsos->all.count;
}

const char *dso_path(const struct dsos *dsos, uint32_t dso)
{
	return name_of(dsos, &dsos->all.items[dso])->shown;
}

bool dso_is_anonymous(const struct dsos *dsos, uint32_t dso)
{
	return name_of(dsos, &dsos->all.items[dso])->is_anonymous;
}

static struct dso_mapping mapping_of(const struct dsos *dsos, const struct dso *dso)
{
	struct dso_mapping mapping = dso->mapping;

	mapping.path = path_of(dsos, dso);
	if (!mapping.time)
		mapping.time = dsos->origin.first_time;
	return mapping;
}

struct dso_mapping dso_mapping(const struct dsos *dsos, uint32_t dso)
{
	return mapping_of(dsos, &dsos->all.items[dso]);
}

const char *dsos_root(const struct dsos *dsos)
{
	return dsos->search.root;
}

const char *dsos_clock(const struct dsos *dsos)
{
	return dsos->origin.clock;
}

/* A perf that was killed records no host's name. */
const struct dso_origin *dsos_local_origin(struct dsos *dsos)
{
	if (*dsos->origin.host ? !is_this_host(&dsos->origin) : !dsos_are_local(dsos))
		return NULL;
	if (!dsos->is_dated)
		dsos->origin.wall_at_last_time = date_last_sample(&dsos->origin);
	dsos->is_dated = true;
	return &dsos->origin;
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

/* Adds the DSO's path to an I/O error, which may also be of its debug file. */
static int blame(const struct dsos *dsos, const struct dso *dso, int status)
{
	if (status < 0 && dsos->ctx->error.code == ERROR_SYMBOLS)
		error_prepend(dsos->ctx,
			      "cannot read the symbols of %.200s: ", name_of(dsos, dso)->shown);
	return status;
}

static struct build_id recorded_build_id(const struct dso *dso)
{
	if (dso->mapping.id.build_id.size || dso->doubts_header)
		return dso->mapping.id.build_id;
	return dso->header_id;
}

static bool is_built_as(const struct elf_file *file, const struct build_id *id)
{
	return file->build_id.size && build_ids_equal(&file->build_id, id);
}

/* perf reads the header's build ids outside any chroot, so this ignores the symfs. */
static int check_header_id(struct dsos *dsos, struct dso *dso, const char *path)
{
	struct dso_search here = { .ctx = dsos->ctx, .root = "" };
	const struct dso_origin *origin = NULL;
	struct found_file found = { 0 };
	int status;

	if (dsos->search.root && !dso->mapping.id.build_id.size && dso->header_id.size)
		origin = dsos_local_origin(dsos);
	status = origin ? search_at_path(&here, path, &found) : 0;
	if (status > 0 && is_built_as(&found.file, &dso->header_id))
		dso->doubts_header |= was_replaced_while_recording(
			origin, mapping_of(dsos, dso), found.file.fd, &found.file.status);
	elf_file_close(&found.file);
	return status;
}

/* Decides on the file that is at the recorded path, and sets how far it is to be trusted. */
static bool may_take(struct dsos *dsos, struct dso *dso, const struct elf_file *file)
{
	struct build_id id = recorded_build_id(dso);
	struct verdict verdict = { .evidence = EVIDENCE_NEITHER };
	const char *path = path_of(dsos, dso);

	if (id.size)
		return is_built_as(file, &id);
	if (text_ends_with(path, DELETED) || (!has_symfs(dsos) && !dsos_local_origin(dsos)))
		return false;
	if (!has_symfs(dsos))
		verdict = weigh_program(&dsos->origin, mapping_of(dsos, dso), file->fd,
					&file->status);
	dso->is_verified = verdict.evidence == EVIDENCE_FOR;
	dso->written = verdict.written;
	if (!is_injected(path))
		dso->fit = verdict.is_mapped_inode ? MAP_FITS_INSIDE : MAP_FITS_EXACTLY;
	return verdict.evidence != EVIDENCE_AGAINST;
}

static int find_program(struct dsos *dsos, struct dso *dso, const char *path,
			struct found_file *program)
{
	int status = check_header_id(dsos, dso, path);
	struct build_id id = recorded_build_id(dso);

	dso->is_verified = true;
	if (status >= 0)
		status = search_at_path(&dsos->search, path, program);
	if (status < 0 || (status > 0 && may_take(dsos, dso, &program->file)))
		return status;
	dso->was_replaced = status > 0 && (has_symfs(dsos) || dsos_local_origin(dsos));
	elf_file_close(&program->file);
	if (id.size)
		return search_program(&dsos->search, path, &id, program);
	if (!is_vdso(dsos, dso) || !dsos->search.root || !is_this_kernel(&dsos->origin))
		return 0;
	program->source = "vdso";
	return elf_file_open_vdso(dsos->ctx, &program->file);
}

/* The build id that `perf inject --jit` makes up may cover the code alone, and not its name. */
static struct binary_key key_of(const char *path, const struct elf_file *program,
				const struct elf_file *debug)
{
	const struct elf_file *first = program->elf ? program : debug;
	struct binary_key key = { .sizes = { program->elf ? (uint64_t)program->status.st_size : 0,
					     debug->elf ? (uint64_t)debug->status.st_size : 0 } };

	memcpy(key.build_id, first->build_id.bytes, BUILD_ID_MOST);
	if (!first->build_id.size || is_injected(path)) {
		key.device = first->status.st_dev;
		key.inode = first->status.st_ino;
	}
	return key;
}

static int load_binary(struct dsos *dsos, struct dso *dso, const char *path,
		       const struct found_file *program, struct found_file *debug)
{
	struct build_id id = program->file.elf ? program->file.build_id : recorded_build_id(dso);
	struct binary **known;
	struct binary_key key;
	uint32_t handle;

	if (search_debug_file(&dsos->search, path, &program->file, &id, debug) < 0)
		return -1;
	if (!program->file.elf && !debug->file.elf)
		return 0;
	key = key_of(path, &program->file, &debug->file);
	if (intern(dsos->ctx, &dsos->binaries, (struct span){ (const uint8_t *)&key, sizeof(key) },
		   sizeof(struct binary *), &handle) < 0)
		return -1;
	known = interned_value(&dsos->binaries, handle);
	if (!*known)
		*known = binary_new(dsos->ctx, program, debug);
	dso->binary = *known;
	return dso->binary ? 0 : -1;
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
		(*dsos->search.root || is_this_host(&dsos->origin) || dsos_are_local(dsos));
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
	if (where->map_since < dso->written ||
	    !segments_translate(&dso->binary->segments, where, dso->fit, address)) {
		dso->was_replaced |= where->map_since < dso->written || !dso->is_verified;
		return 0;
	}
	dso->has_fitted = true;
	return 1;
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
	if (found <= 0)
		return found;
	return blame(dsos, dso, binary_find_function(dsos->ctx, dso->binary, address, function));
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
		.build_id = recorded_build_id(entry),
		.source = "none",
		.is_file = is_file(dsos, entry),
		.was_found = binary != NULL,
		.was_replaced = entry->was_replaced && (!binary || entry->written),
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
	is_here = weigh_inode(fd, &status, id) == EVIDENCE_FOR;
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

		if (dso->mapping.id.inode && is_file(dsos, dso) && probes++ < MOST_PROBES)
			dsos->are_local = is_local_file(path_of(dsos, dso), &dso->mapping.id);
	}
	return dsos->are_local;
}
