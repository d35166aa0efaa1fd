// SPDX-License-Identifier: MIT
#include "convert/preflight.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/recording.h"
#include "symbols/kernel/kallsyms_search.h"

static bool borrows_from_path(const struct conversion_options *options)
{
	return options->recording.formats_from &&
	       strcmp(options->recording.formats_from, "live") != 0;
}

bool conversion_reads(const struct conversion_options *options, const char *path)
{
	for (size_t i = 0; i < options->inputs.count; i++)
		if (recording_includes(options->inputs.items[i], path))
			return true;
	return (names_symbol_file(options->kallsyms) &&
		recording_includes(options->kallsyms, path)) ||
	       (borrows_from_path(options) &&
		recording_includes(options->recording.formats_from, path));
}

/* /var/tmp comes before /tmp, which is often memory. */
static const char *choose_scratch_folder(const struct output *output)
{
	const char *folder = getenv("TMPDIR");

	if (folder && *folder)
		return folder;
	if (!output_is_stream(output))
		return output->folder;
	return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

/* A glob that matches two recordings makes the second the OUTPUT. */
int protect_output(struct context *ctx, const char *path)
{
	if (recording_protect(ctx, path) == 0)
		return 0;
	error_append(ctx, "; name another OUTPUT, or convert several recordings with `" PROGRAM_NAME
			  " -o OUTPUT INPUT...`");
	return -1;
}

static int check_symfs(struct context *ctx, const char *symfs)
{
	struct stat status;
	int error;

	if (strcmp(symfs, "auto") == 0 || strcmp(symfs, "none") == 0)
		return 0;
	error = stat(symfs, &status) < 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
	if (!error && access(symfs, X_OK) < 0)
		error = errno;
	return error ? fail(ctx, ERROR_SYMBOLS,
			    "cannot use --symfs %.1000s: %s; name a folder that stands for the "
			    "recorded machine's /",
			    symfs, strerror(error))
		     : 0;
}

/* Of several inputs, a pipe may come before one that is misspelt. */
static int check_inputs_exist(struct context *ctx, const struct conversion_options *options)
{
	for (size_t i = 1; i < options->inputs.count; i++) {
		const char *path = options->inputs.items[i];

		if (strcmp(path, "-") != 0 && access(path, F_OK) < 0 && errno == ENOENT)
			return fail(ctx, ERROR_INPUT,
				    "%.1000s: cannot open it: %s; name a recording made by `perf "
				    "record`",
				    path, strerror(ENOENT));
	}
	return 0;
}

int check_before_reading(struct context *ctx, const struct conversion_options *options,
			 struct output *output)
{
	if (conversion_reads(options, options->output))
		return fail(ctx, ERROR_OUTPUT,
			    "%s is the same file as an input; name another OUTPUT",
			    options->output);
	if (protect_output(ctx, options->output) < 0 ||
	    output_open(ctx, output, options->output, options->force) < 0)
		return -1;
	if (isatty(output->stream))
		return fail(ctx, ERROR_OUTPUT,
			    "%s is a terminal, and a trace is binary; name a file or redirect it",
			    output->name);
	ctx->scratch_folder = choose_scratch_folder(output);
	if (borrows_from_path(options) && access(options->recording.formats_from, R_OK) < 0)
		return fail(ctx, ERROR_INPUT, "cannot take formats from %s: %s",
			    options->recording.formats_from, strerror(errno));
	return check_symfs(ctx, options->dso.symfs) < 0 ? -1 : check_inputs_exist(ctx, options);
}
