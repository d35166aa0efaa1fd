// SPDX-License-Identifier: MIT
#include "symbols/user/jit_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "symbols/user/provenance.h"
#include "symbols/user/safe_open.h"

/* What a file is wanted for. */
struct request {
	struct context *ctx;
	struct dsos *dsos;
	uint32_t dso;
	uint32_t process;
	bool is_dump;
	bool wants_lines;
};

/* Sets the owner of a process that is still running. */
static bool is_running(uint32_t process, uid_t *owner)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u", process);
	if (stat(path, &status) < 0)
		return false;
	*owner = status.st_uid;
	return true;
}

static bool is_sudo_user(uid_t user)
{
	const char *variable = getenv("SUDO_UID");
	struct span text = span_of(variable ? variable : "");
	uint64_t number;

	return text_take_number(&text, 10, &number) && !text.size && number == user;
}

/* Anyone can put a file in /tmp, or a link to another's. Only root records others' processes. */
static bool is_trusted(const struct dso_origin *origin, const struct stat *status, uint32_t process)
{
	uid_t user = status->st_uid, owner;

	if (status->st_nlink != 1)
		return false;
	if (user == origin->owner || user == geteuid() || user == 0)
		return true;
	return origin->owner == 0 &&
	       (is_sudo_user(user) || (is_running(process, &owner) && user == owner));
}

/* `mapping` is that of the dump itself, or for a JIT map that of the memory with the code. */
static enum jit_state weigh(const struct dso_origin *origin, const struct jit_file *file, int fd,
			    const struct stat *status, uint32_t process, struct dso_mapping mapping)
{
	uint64_t written = nanoseconds_of(status->st_mtim);
	enum evidence inode =
		file->is_dump ? weigh_inode(fd, status, &mapping.id) : EVIDENCE_NEITHER;
	uid_t owner;

	if (inode == EVIDENCE_FOR)
		return JIT_VERIFIED;
	/* What was last written before the memory was mapped, or the machine booted, is stale. */
	if (!is_trusted(origin, status, process) ||
	    recording_time_of(origin, written + 2 * FILE_CLOCK_TICK) <
		    (mapping.was_before_perf ? 1 : mapping.time))
		return JIT_REFUSED;
	if (inode == EVIDENCE_AGAINST)
		return JIT_UNVERIFIED;
	/* What was written after the process and perf had ended may be a later process's. */
	return written <= mapping.perf_ended || is_running(process, &owner) ? JIT_VERIFIED
									    : JIT_UNVERIFIED;
}

/* Sets the file's state. Returns 1 with `fd` open if it is to be read, 0 or -1. */
static int open_file(const struct request *request, struct jit_file *file, const char *path,
		     int *fd, struct stat *status)
{
	const char *root = dsos_root(request->dsos);
	const struct dso_origin *origin = *root ? NULL : dsos_local_origin(request->dsos);
	char resolved[PATH_MAX];
	/* On this computer, a link in place of the file is not followed. */
	int found = *root ? resolve_below(request->ctx, root, path, resolved) : origin != NULL;

	if (found > 0)
		found = open_regular(request->ctx, *root ? resolved : path, fd, status);
	if (found <= 0)
		return found;
	file->state = origin ? weigh(origin, file, *fd, status, request->process,
				     dso_mapping(request->dsos, request->dso))
			     : JIT_UNVERIFIED;
	if (file->state == JIT_REFUSED)
		close_quietly(fd);
	return file->state != JIT_REFUSED;
}

static int turn_into_map(struct context *ctx, struct jit_file *file)
{
	const struct jit_dump *dump = &file->dump;

	for (size_t i = 0; i < dump->loads.count; i++) {
		const struct jit_load *load = &dump->loads.items[i];
		const char *name =
			load->name ? interned_name(&dump->texts, load->name) : "[unknown]";

		if (functions_add(ctx, &file->map.functions, load->start, load->end - load->start,
				  span_of(name)) < 0)
			return -1;
	}
	return jit_map_seal(ctx, &file->map);
}

static int read_dump(const struct request *request, struct jit_file *file, int fd, uint64_t size)
{
	int found = jit_dump_read(request->ctx, fd, size, request->wants_lines, &file->dump);

	if (found <= 0) {
		file->state = JIT_MISSING;
		return found;
	}
	if (file->dump.counts_cycles || strcmp(dsos_clock(request->dsos), "mono") != 0)
		return turn_into_map(request->ctx, file);
	return 0;
}

static int read_map(const struct request *request, struct jit_file *file, int fd, size_t size)
{
	struct context *ctx = request->ctx;
	uint8_t *text = allocate_raw(ctx, size);
	int error, status;

	if (!text)
		return -1;
	error = read_at(fd, text, size, 0);
	/* The runtime may be in the middle of its last line, whose name would come out cut. */
	while (!error && !*dsos_root(request->dsos) && size && text[size - 1] != '\n')
		size--;
	status = error ? file_trouble(ctx, error)
		       : jit_map_parse(ctx, (struct span){ text, size }, &file->map);
	free(text);
	return status < 0 ? -1 : jit_map_seal(ctx, &file->map);
}

static int fill_file(const struct request *request, struct jit_file *file, const char *path)
{
	struct stat status;
	int fd, found = open_file(request, file, path, &fd, &status);

	if (found <= 0)
		return found;
	if (file->is_dump)
		found = read_dump(request, file, fd, (uint64_t)status.st_size);
	else if (status.st_size <= (off_t)MOST_JIT_MAP_BYTES)
		found = read_map(request, file, fd, (size_t)status.st_size);
	close_quietly(&fd);
	return found;
}

static struct jit_file *new_file(const struct request *request, const char *path)
{
	struct context *ctx = request->ctx;
	struct jit_file *file = allocate(ctx, 1, sizeof(*file));
	char tried[PATH_MAX];

	if (!file)
		return NULL;
	snprintf(tried, sizeof(tried), "%s%s", dsos_root(request->dsos), path);
	file->path = copy_text(ctx, tried, strlen(tried));
	file->is_dump = request->is_dump;
	if (file->path && fill_file(request, file, path) >= 0)
		return file;
	if (ctx->error.code == ERROR_SYMBOLS)
		error_prepend(ctx, "cannot read the symbols in %.200s: ", tried);
	jit_file_free(file);
	return NULL;
}

struct jit_file *jit_file_read_dump(struct context *ctx, struct dsos *dsos, uint32_t dso,
				    uint32_t process, bool wants_lines)
{
	return new_file(&(struct request){ ctx, dsos, dso, process, true, wants_lines },
			dso_mapping(dsos, dso).path);
}

struct jit_file *jit_file_read_map(struct context *ctx, struct dsos *dsos, uint32_t dso,
				   uint32_t process)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%u.map", process);
	return new_file(&(struct request){ ctx, dsos, dso, process, false, false }, path);
}

void jit_file_free(struct jit_file *file)
{
	if (!file)
		return;
	jit_dump_free(&file->dump);
	jit_map_free(&file->map);
	free(file->path);
	free(file);
}
