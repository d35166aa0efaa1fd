// SPDX-License-Identifier: MIT
/* Checks and files for the fuzz targets, and for the fault and limit tests. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "base/file.h"

#define PIPE_MOST KIB(256)

/* A broken promise is a crash, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

_Noreturn void broken(const char *file, int line, const char *condition);
void save_file(const char *path, struct span content);
/* The caller frees the result. */
struct buffer load_file(const char *path);
/* A path in this process's own folder, which is removed at exit once it is empty. */
void work_path(char path[PATH_MAX], const char *name);
/* Points HOME and PERF_BUILDID_DIR at nothing, so that no result depends on the user's cache. */
void hide_build_id_cache(void);
void move_descriptor(int from, int to);
/* At most PIPE_MOST bytes, since nothing reads them until this returns. */
void pipe_to_standard_input(struct span content);
/* A copy with no slack, so that ASan sees a read of one byte too many. The caller frees. */
uint8_t *exact_copy(struct span bytes);

#endif
