// SPDX-License-Identifier: MIT
#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "convert/preflight.h"
#include "perf/recording.h"

/* Programs, traces and archives all have a control character long before this. */
#define TEXT_PROBE_BYTES KIB(8)

enum kind {
	KIND_TEXT,
	KIND_BINARY,
	KIND_FORBIDDEN,
	KIND_UNREADABLE, /* for another cause than its mode */
};

/* Where there is nothing to lose, as in an empty or a missing file, that counts as text. */
static enum kind kind_of_file(const char *path)
{
	uint8_t start[TEXT_PROBE_BYTES];
	struct stat status;
	bool is_read;
	size_t size;
	int fd;

	if (stat(path, &status) < 0)
		return KIND_TEXT;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return S_ISBLK(status.st_mode) ? KIND_BINARY : KIND_TEXT;
	size = (size_t)MIN((uint64_t)status.st_size, sizeof(start));
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0 && errno == EACCES)
		return KIND_FORBIDDEN;
	is_read = fd >= 0 && read_at(fd, start, size, 0) == 0;
	close_quietly(&fd);
	for (size_t i = 0; is_read && i < size; i++)
		if (start[i] < ' ' && (start[i] < '\a' || start[i] > '\r') && start[i] != '\033')
			return KIND_BINARY;
	return is_read ? KIND_TEXT : KIND_UNREADABLE;
}

static int check_replaceable(struct context *ctx, const char *path, bool force)
{
	enum kind kind;

	if (recording_protect(ctx, path) < 0) {
		error_append(ctx, "; name another file");
		return -1;
	}
	kind = force || output_names_descriptor(path) ? KIND_TEXT : kind_of_file(path);
	if (kind == KIND_TEXT)
		return 0;
	if (kind == KIND_UNREADABLE)
		return fail(ctx, ERROR_OUTPUT,
			    "cannot read %.1000s, to see that it may be replaced", path);
	return fail(ctx, ERROR_OUTPUT_EXISTS,
		    "%.1000s exists and cannot be read as text; name another file, or add --force "
		    "to replace it",
		    path);
}

static bool is_named_as_input(const struct conversion_options *conversion, const char *path)
{
	for (size_t i = 0; strcmp(path, "-") != 0 && i < conversion->inputs.count; i++)
		if (strcmp(path, conversion->inputs.items[i]) == 0)
			return true;
	return false;
}

int report_check_path(struct context *ctx, const struct conversion_options *options,
		      const char *option, const char *path)
{
	if (conversion_reads(options, path) || output_paths_collide(path, options->output) ||
	    is_named_as_input(options, path))
		return fail(ctx, ERROR_USAGE,
			    "%s %.200s is also an input or the OUTPUT; name another file", option,
			    path);
	if (check_replaceable(ctx, path, options->force) == 0)
		return 0;
	error_prepend(ctx, "%s: ", option);
	if (ctx->error.code != ERROR_OUTPUT)
		ctx->error.code = ERROR_USAGE;
	return -1;
}

static int open_output(struct context *ctx, struct report *report)
{
	report->is_open = true;
	return output_open_report(ctx, &report->output, report->path);
}

int report_open(struct context *ctx, struct report *report, const char *path, bool force,
		size_t room)
{
	*report = (struct report){ .path = path, .force = force };
	if (open_output(ctx, report) < 0)
		return -1;
	report->is_stream = output_is_stream(&report->output);
	return report->is_stream ? 0 : output_reserve(ctx, &report->output, room);
}

int report_write(struct context *ctx, struct report *report, const struct buffer *text)
{
	struct output *output = &report->output;
	int status = report->is_open ? 0 : open_output(ctx, report);

	output_set_mode(output, 0666, getegid());
	/* Another file may have come there during the conversion. */
	if (status < 0 || buffer_check(ctx, text) < 0 ||
	    output_write(ctx, output, buffer_span(text), 0) < 0 ||
	    (!report->is_stream && check_replaceable(ctx, report->path, report->force) < 0) ||
	    output_finish(ctx, output) < 0 || output_commit(ctx, output) < 0)
		status = -1;
	report_close(report);
	return status;
}

void report_remove(struct context *ctx, const struct report *report)
{
	const char *path = report->output.path;

	/* It passed the check at the start, and may now be unreadable for the same cause. */
	if (path[0] && recording_protect(ctx, path) == 0 && kind_of_file(path) != KIND_BINARY)
		unlink(path);
}

void report_close(struct report *report)
{
	if (report->is_open)
		output_close(&report->output);
	report->is_open = false;
}
