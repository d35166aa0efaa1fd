// SPDX-License-Identifier: MIT
/*
 * libtracefs finds the live folder. Its listing functions are no use here: they pass over systems
 * with no `enable` file, which are `ftrace` and those of most copies.
 */
#include "perf/formats/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

struct walk {
	struct format_taker *taker;
	struct buffer file;
	struct buffer text; /* of `file`, as the kernel wrote it */
	const char *system;
	size_t files_seen;
	size_t formats_seen;
};

typedef int (*entry_fn)(struct walk *walk, const char *path);

static bool is_absent(int error)
{
	return error == ENOENT || error == ENOTDIR;
}

static int fail_folder(struct context *ctx, const char *path)
{
	return fail(ctx, ERROR_INPUT, "cannot read %s: %s%s", path, strerror(errno),
		    errno == EACCES ? "; tracefs is for root, so run this with sudo" : "");
}

static int for_each_entry(struct walk *walk, const char *path, entry_fn visit)
{
	struct context *ctx = walk->taker->ctx;
	DIR *folder = opendir(path);
	int status = 0;

	if (!folder)
		return is_absent(errno) ? 0 : fail_folder(ctx, path);
	while (status == 0) {
		const struct dirent *entry;
		char inner[PATH_MAX];

		errno = 0;
		entry = readdir(folder);
		if (!entry) {
			status = errno ? fail_folder(ctx, path) : 0;
			break;
		}
		if (entry->d_name[0] != '.')
			status = make_path(ctx, inner, "%s/%s", path, entry->d_name) < 0
					 ? -1
					 : visit(walk, inner);
	}
	closedir(folder);
	return status;
}

static struct span without_last(struct span line, const char *unwanted)
{
	while (line.size && line.data[line.size - 1] && strchr(unwanted, line.data[line.size - 1]))
		line.size--;
	return line;
}

/* Undoes what editors and terminals do to a copy: a byte order mark, CRLF and trailing blanks. */
static void put_as_written(struct buffer *text, struct span copy)
{
	bool in_print_fmt = false;

	text_take_prefix(&copy, "\xef\xbb\xbf");
	text_skip_blanks(&copy);
	while (copy.size) {
		struct span line = text_take_until(&copy, '\n');

		/* A string there may run over several lines, and then its blanks are printed. */
		in_print_fmt |= span_starts_with(line, "print fmt:", 10);
		line = without_last(line, in_print_fmt ? "\r" : " \t\r");
		buffer_put(text, line.data, line.size);
		buffer_put_text(text, "\n");
	}
}

/* Leaves `text` empty if there is no such file. */
static int read_if_there(struct walk *walk, const char *folder, const char *name, size_t limit)
{
	char path[PATH_MAX];

	walk->file.size = walk->text.size = 0;
	if (make_path(walk->taker->ctx, path, "%s/%s", folder, name) < 0)
		return -1;
	if (access(path, F_OK) < 0 && is_absent(errno))
		return 0;
	if (read_file(walk->taker->ctx, path, limit, &walk->file) < 0)
		return -1;
	put_as_written(&walk->text, buffer_span(&walk->file));
	return buffer_check(walk->taker->ctx, &walk->text);
}

static int take_event(struct walk *walk, const char *path)
{
	struct span name;
	uint16_t id;

	if (read_if_there(walk, path, "format", LIMIT_FORMAT_BYTES) < 0)
		return -1;
	walk->files_seen += walk->text.size != 0;
	walk->formats_seen += format_peek(buffer_span(&walk->text), &name, &id);
	return take_format(walk->taker, walk->system, buffer_span(&walk->text));
}

static int take_system(struct walk *walk, const char *path)
{
	walk->system = base_name(path);
	return for_each_entry(walk, path, take_event);
}

static int take_events(struct walk *walk, const char *top, const char *events)
{
	struct trace *trace = walk->taker->trace;

	if (read_if_there(walk, events, "header_page", LIMIT_FORMAT_BYTES) < 0)
		return -1;
	take_header_page(walk->taker, buffer_span(&walk->text));
	if (for_each_entry(walk, events, take_system) < 0)
		return -1;
	if (!walk->files_seen)
		return fail(
			walk->taker->ctx, ERROR_NO_FORMATS,
			"%s has no events/SYSTEM/EVENT/format files; copy them with `cp`, since "
			"`tar` takes them for empty",
			top);
	if (!walk->formats_seen)
		return fail(walk->taker->ctx, ERROR_NO_FORMATS,
			    "no format file in %s starts with a name and an ID in plain text; copy "
			    "them again with `cp`",
			    top);
	if (read_if_there(walk, top, "printk_formats", LIMIT_SECTION_BYTES) < 0)
		return -1;
	if (!trace->printk_formats.size)
		buffer_put(&trace->printk_formats, walk->text.data, walk->text.size);
	return buffer_check(walk->taker->ctx, &trace->printk_formats);
}

int take_tracefs_folder(struct format_taker *taker, const char *path)
{
	struct walk walk = { .taker = taker };
	char events[PATH_MAX];
	int status = make_path(taker->ctx, events, "%s/events", path);

	if (status == 0)
		status = take_events(&walk, path,
				     access(events, F_OK) < 0 && is_absent(errno) ? path : events);
	buffer_free(&walk.file);
	buffer_free(&walk.text);
	return status;
}

int take_live_tracefs(struct format_taker *taker)
{
	const char *path = tracefs_tracing_dir();

	if (!path)
		return fail(taker->ctx, ERROR_NO_FORMATS,
			    "tracefs is not mounted and cannot be; run this with sudo, or name a "
			    "recording of the same events");
	return take_tracefs_folder(taker, path);
}
