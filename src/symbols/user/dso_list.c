// SPDX-License-Identifier: MIT
#include "symbols/user/dso_list.h"

#include <stdlib.h>

#define MOST_SHOWN_PATH_BYTES (KIB(4) - 1)

/* What tells one DSO from another. It has no padding, since it is compared as bytes. */
struct dso_key {
	uint64_t inode;
	uint64_t generation;
	uint32_t major;
	uint32_t minor;
	uint32_t path;
	uint8_t build_id[BUILD_ID_MOST]; /* the map's own, or else the header's */
};

struct dsos *dsos_new(struct context *ctx, const struct dso_options *options)
{
	struct dsos *dsos = allocate(ctx, 1, sizeof(*dsos));

	if (!dsos)
		return NULL;
	dsos->ctx = ctx;
	/* With this much room, the limits on DSOs and their paths are met first. */
	dsos->paths.most_bytes = 2 * MOST_DSO_PATH_BYTES;
	dsos->search = (struct dso_search){
		.ctx = ctx, .wants_lines = options->source_lines || options->inlined_functions
	};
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

static struct dso_listing *listing_in(const struct dsos *dsos, struct dso_name *name)
{
	if (name->listing.input != dsos->input.number)
		name->listing = (struct dso_listing){ .input = dsos->input.number };
	return &name->listing;
}

/* The records that perf makes up from /proc have no generation, and can have another device. */
static void list_inode(struct dso_listing *listing, const struct dso_id *id)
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
		const struct dso_listing *listing = &recorded_name(dsos, dso)->listing;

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
	const struct dso_listing *listing = listing_in(dsos, interned_value(&dsos->paths, path));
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
		list_inode(&recorded_name(dsos, dso)->listing, id);
	}
	dso->mapping.was_before_perf |= !time;
	dso->mapping.time = MIN(dso->mapping.time, time ? time : input->start);
	return 0;
}

int dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *id)
{
	struct dso_listing *listing;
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
	return recorded_name(dsos, &dsos->all.items[dso])->shown;
}

bool dso_is_anonymous(const struct dsos *dsos, uint32_t dso)
{
	return recorded_name(dsos, &dsos->all.items[dso])->is_anonymous;
}

struct dso_mapping dso_mapping(const struct dsos *dsos, uint32_t dso)
{
	return recorded_mapping(dsos, &dsos->all.items[dso]);
}
