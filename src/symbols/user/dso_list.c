// SPDX-License-Identifier: MIT
#include "symbols/user/dso_list.h"

#include <stdlib.h>

#define MOST_SHOWN_PATH_BYTES (KIB(4) - 1)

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
