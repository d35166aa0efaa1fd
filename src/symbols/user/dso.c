// SPDX-License-Identifier: MIT
#include "symbols/user/dso.h"

#include <stdio.h>

#include "symbols/user/provenance.h"
#include "symbols/user/safe_open.h"

#define DELETED " (deleted)"
/* How many files are compared with their recorded inodes. libc is among the first few. */
#define MOST_PROBES 256

/* Files with equal keys are read only once. It has no padding, since it is compared as bytes. */
struct binary_key {
	uint64_t sizes[2]; /* of the program and its debug file, since strip keeps the build id */
	uint64_t device;   /* these two stand in for the build id */
	uint64_t inode;
	uint8_t build_id[ROUND_UP(BUILD_ID_MOST, 8)];
};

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
	return recorded_path(dsos, dso)[0] == '/' && !recorded_name(dsos, dso)->is_anonymous;
}

static bool is_vdso(const struct dsos *dsos, const struct dso *dso)
{
	return strcmp(recorded_path(dsos, dso), VDSO_PATH) == 0;
}

/* Adds the DSO's path to an I/O error, which may also be of its debug file. */
static int blame(const struct dsos *dsos, const struct dso *dso, int status)
{
	if (status < 0 && dsos->ctx->error.code == ERROR_SYMBOLS)
		error_prepend(dsos->ctx, "cannot read the symbols of %.200s: ",
			      recorded_name(dsos, dso)->shown);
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
			origin, recorded_mapping(dsos, dso), found.file.fd, &found.file.status);
	elf_file_close(&found.file);
	return status;
}

/* Decides on the file that is at the recorded path, and sets how far it is to be trusted. */
static bool may_take(struct dsos *dsos, struct dso *dso, const struct elf_file *file)
{
	struct build_id id = recorded_build_id(dso);
	struct verdict verdict = { .evidence = EVIDENCE_NEITHER };
	const char *path = recorded_path(dsos, dso);

	if (id.size)
		return is_built_as(file, &id);
	if (text_ends_with(path, DELETED) || (!has_symfs(dsos) && !dsos_local_origin(dsos)))
		return false;
	if (!has_symfs(dsos))
		verdict = weigh_program(&dsos->origin, recorded_mapping(dsos, dso), file->fd,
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
		if (snprintf(path, sizeof(path), "%s", recorded_path(dsos, dso)) >= PATH_MAX)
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
	const struct dso_name *name = recorded_name(dsos, dso);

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
	const struct dso_name *name = recorded_name(dsos, dso);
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
	const struct dso_name *name = recorded_name(dsos, entry);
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
			dsos->are_local = is_local_file(recorded_path(dsos, dso), &dso->mapping.id);
	}
	return dsos->are_local;
}
