// SPDX-License-Identifier: MIT
#include "harness.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char work_folder[PATH_MAX];

void broken(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: required: %s\n", file, line, condition);
	abort();
}

void save_file(const char *path, struct span content)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	REQUIRE(fd >= 0 && write_at(fd, content.data, content.size, 0) == 0 && close(fd) == 0);
}

struct buffer load_file(const char *path)
{
	static struct context ctx;
	struct buffer content = { 0 };

	REQUIRE(read_file(&ctx, path, SIZE_MAX / 2, &content) == 0);
	return content;
}

static void remove_work_folder(void)
{
	rmdir(work_folder);
}

void work_path(char path[PATH_MAX], const char *name)
{
	if (!work_folder[0]) {
		const char *parent = getenv("TMPDIR");

		snprintf(work_folder, PATH_MAX, "%s/fuzz.XXXXXX", parent ? parent : "/tmp");
		REQUIRE(mkdtemp(work_folder) && atexit(remove_work_folder) == 0);
	}
	REQUIRE(snprintf(path, PATH_MAX, "%s/%s", work_folder, name) < PATH_MAX);
}

void hide_build_id_cache(void)
{
	char path[PATH_MAX];

	work_path(path, "no-cache");
	REQUIRE(setenv("PERF_BUILDID_DIR", path, 1) == 0 && setenv("HOME", path, 1) == 0);
}

uint8_t *exact_copy(struct span bytes)
{
	uint8_t *copy = malloc(MAX(bytes.size, 1));

	REQUIRE(copy);
	if (bytes.size)
		memcpy(copy, bytes.data, bytes.size);
	return copy;
}

void move_descriptor(int from, int to)
{
	REQUIRE(from >= 0 && dup2(from, to) == to && close(from) == 0);
}

void pipe_to_standard_input(struct span content)
{
	int ends[2];

	REQUIRE(content.size <= PIPE_MOST && pipe(ends) == 0);
	REQUIRE(fcntl(ends[1], F_SETPIPE_SZ, (int)PIPE_MOST) >= 0);
	REQUIRE(write(ends[1], content.data, content.size) == (ssize_t)content.size);
	close(ends[1]);
	move_descriptor(ends[0], STDIN_FILENO);
}
