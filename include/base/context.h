// SPDX-License-Identifier: MIT
/*
 * What every layer shares during one conversion: the error on its way up, the warnings, and the
 * means to work. Only the main thread touches it.
 *
 * A function that takes a context and returns an int gives 0 (or a documented count) on success
 * and -1 with the error set. One that returns a pointer gives NULL with the error set.
 */
#ifndef BASE_CONTEXT_H
#define BASE_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/codes.h"
#include "base/compiler.h"

#define PROGRAM_NAME "perf-data-to-tracedat"
#define MESSAGE_SIZE 2048
#define WARNING_LABEL "warning: "
/* The most characters of a warning's line, with the program's name and the label. */
#define WARNING_WIDTH 200
#define MOST_WARNINGS (2 * WARNING_CODE_COUNT)

struct error {
	enum error_code code;
	char message[MESSAGE_SIZE];
};

struct warning {
	enum warning_code code;
	bool is_printed;  /* the summary has them all */
	const char *text; /* the format that it was made from */
	char message[WARNING_WIDTH];
};

struct progress {
	const char *phase;
	uint64_t done;  /* bytes */
	uint64_t total; /* 0 if unknown */
	void (*show)(const struct progress *progress);
	void *display;
};

struct context {
	struct error error;
	struct warning warnings[MOST_WARNINGS];
	unsigned int warning_count;
	struct progress progress;
	const char *scratch_folder;
	struct workers *workers;
};

void set_error(struct context *ctx, enum error_code code, const char *text, ...) PRINTF_LIKE(3, 4);
/* Adds to the pending error's message what an outer layer knows. */
void error_prepend(struct context *ctx, const char *text, ...) PRINTF_LIKE(2, 3);
void error_append(struct context *ctx, const char *text, ...) PRINTF_LIKE(2, 3);
void error_clear(struct context *ctx);

/* Macros, so that compilers and analysers see the -1. */
#define fail(ctx, code, ...) (set_error(ctx, code, __VA_ARGS__), -1)
#define fail_no_memory(ctx) fail(ctx, ERROR_MEMORY, "out of memory")
#define fail_limit_with(ctx, what, limit, remedy)                                                 \
	fail(ctx, ERROR_LIMIT, "more than %zu %s, which is the limit; %s", (size_t)(limit), what, \
	     remedy)
#define fail_limit(ctx, what, limit) \
	fail_limit_with(ctx, what, limit, "record fewer events, tasks or CPUs, or for less time")

void begin_phase(struct context *ctx, const char *phase, uint64_t total);
/* Long loops call this with the bytes done since their last call. It fails after a signal. */
MUST_CHECK int checkpoint(struct context *ctx, uint64_t bytes);

#endif
