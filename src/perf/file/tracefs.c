// SPDX-License-Identifier: MIT
#include "perf/file/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#define MAGIC "\x17\x08\x44tracing"

static int check_same(struct context *ctx, const struct format *known, struct format *format)
{
	bool is_same = known->text.size == format->text.size &&
		       memcmp(known->text.data, format->text.data, known->text.size) == 0;

	format_free(format);
	return is_same ? 0
		       : fail(ctx, ERROR_OTHER_BOOT,
			      "it is not of the same boot as the other files: only they have this "
			      "%s:%s as event %u" OTHER_BOOT_REMEDY,
			      known->system, known->name, known->id);
}

int format_take(struct format_taker *taker, const char *system, struct span text)
{
	struct trace *trace = taker->trace;
	const struct event_type *known;
	struct format *format;
	struct span name;
	uint16_t id;

	if (!format_peek(text, &name, &id) || table_get(&taker->wanted, id) == NO_INDEX)
		return 0;
	known = event_types_by_format_id(&trace->types, id);
	if (known && !taker->compares)
		return 0;
	format = format_parse(taker->ctx, system, text, trace->long_size ? trace->long_size : 8);
	if (!format)
		return -1;
	if (known)
		return check_same(taker->ctx, known->format, format);
	return event_types_add_tracepoint(taker->ctx, &trace->types, format) ? 0 : -1;
}

/* The tracing data's own long size is that of the perf binary, which may be the narrower. */
static void take_header_page(struct format_taker *taker, struct span text)
{
	while (text.size) {
		struct span line = text_take_until(&text, '\n');
		struct span declaration = text_take_until(&line, ';');
		uint64_t size;

		text_take_until(&line, ';');
		text_skip_blanks(&line);
		if (declaration.size > 7 &&
		    memcmp(declaration.data + declaration.size - 7, " commit", 7) == 0 &&
		    text_take_prefix(&line, "size:") && text_take_number(&line, 10, &size) &&
		    (size == 4 || size == 8))
			taker->trace->long_size = (unsigned int)size;
	}
}

static struct span take_sized(struct cursor *cursor, size_t width)
{
	return cursor_take(cursor, cursor_number(cursor, width));
}

static int take_formats(struct format_taker *taker, struct cursor *cursor, const char *system)
{
	for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--)
		if (format_take(taker, system, take_sized(cursor, 8)) < 0)
			return -1;
	return 0;
}

/*
 * The magic; a version string; u8 big_endian, long_size; u32 page_size; then "header_page" and
 * "header_event", each a string, a u64 size and the text.
 */
static int take_heading(struct format_taker *taker, struct cursor *cursor)
{
	struct trace *trace = taker->trace;
	uint64_t big_endian, long_size;

	if (!text_take_prefix(&cursor->rest, MAGIC))
		return fail(taker->ctx, ERROR_DAMAGED, "the tracing data has no signature");
	cursor_string(cursor); /* version */
	big_endian = cursor_number(cursor, 1);
	long_size = cursor_number(cursor, 1);
	cursor_u32(cursor); /* page_size */
	if (!cursor->overrun && big_endian != trace->big_endian)
		return fail(taker->ctx, ERROR_DAMAGED,
			    "the tracing data is not in the byte order of the samples");
	if (strcmp(cursor_string(cursor), "header_page") != 0)
		cursor->overrun = true;
	if (!trace->long_size && !cursor->overrun && (long_size == 4 || long_size == 8))
		trace->long_size = (unsigned int)long_size;
	take_header_page(taker, take_sized(cursor, 8));
	if (strcmp(cursor_string(cursor), "header_event") != 0)
		cursor->overrun = true;
	take_sized(cursor, 8);
	return 0;
}

/*
 * After the heading: ftrace's formats; u32 systems, each a name and its formats; then kallsyms
 * and the printk formats, each a u32 size and the text.
 */
static int take_all(struct format_taker *taker, struct cursor *cursor, struct span *kallsyms)
{
	struct buffer *printk = &taker->trace->printk_formats;
	struct span text;

	if (take_heading(taker, cursor) < 0 || take_formats(taker, cursor, "ftrace") < 0)
		return -1;
	for (uint32_t systems = cursor_u32(cursor); systems && !cursor->overrun; systems--)
		if (take_formats(taker, cursor, cursor_string(cursor)) < 0)
			return -1;
	*kallsyms = take_sized(cursor, 4);
	/* The task names that may follow are ftrace's own cache, and not of this recording. */
	text = take_sized(cursor, 4);
	if (cursor->overrun)
		return fail(taker->ctx, ERROR_DAMAGED, "the tracing data is cut or garbled");
	if (!printk->size)
		buffer_put(printk, text.data, text.size);
	return buffer_check(taker->ctx, printk);
}

int tracing_data_read(struct format_taker *taker, struct span data, struct span *kallsyms,
		      uint64_t *offset)
{
	struct cursor cursor = cursor_over(data, taker->trace->big_endian);
	int status;

	*kallsyms = (struct span){ 0 };
	status = take_all(taker, &cursor, kallsyms);
	*offset += data.size - cursor.rest.size;
	return status;
}

/*
 * libtracefs finds the live folder. Its listing functions are no use here: they pass over systems
 * with no `enable` file, which are `ftrace` and those of most copies.
 */
struct listing {
	struct format_taker *taker;
	struct buffer file;
	struct buffer text; /* of `file`, as the kernel wrote it */
	const char *system;
	size_t files_seen;
	size_t formats_seen;
};

typedef int (*entry_fn)(struct listing *listing, const char *path);

static bool is_absent(int error)
{
	return error == ENOENT || error == ENOTDIR;
}

static int fail_folder(struct context *ctx, const char *path)
{
	return fail(ctx, ERROR_INPUT, "cannot read %s: %s%s", path, strerror(errno),
		    errno == EACCES ? "; tracefs is for root, so run this with sudo" : "");
}

static int for_each_entry(struct listing *listing, const char *path, entry_fn visit)
{
	struct context *ctx = listing->taker->ctx;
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
					 : visit(listing, inner);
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

		/* A string there may span several lines, and then its blanks are printed. */
		in_print_fmt |= span_starts_with(line, "print fmt:", 10);
		line = without_last(line, in_print_fmt ? "\r" : " \t\r");
		buffer_put(text, line.data, line.size);
		buffer_put_text(text, "\n");
	}
}

/* Leaves `text` empty if there is no such file. */
static int read_if_there(struct listing *listing, const char *folder, const char *name,
			 size_t limit)
{
	char path[PATH_MAX];

	listing->file.size = listing->text.size = 0;
	if (make_path(listing->taker->ctx, path, "%s/%s", folder, name) < 0)
		return -1;
	if (access(path, F_OK) < 0 && is_absent(errno))
		return 0;
	if (read_file(listing->taker->ctx, path, limit, &listing->file) < 0)
		return -1;
	put_as_written(&listing->text, buffer_span(&listing->file));
	return buffer_check(listing->taker->ctx, &listing->text);
}

static int take_event(struct listing *listing, const char *path)
{
	struct span name;
	uint16_t id;

	if (read_if_there(listing, path, "format", LIMIT_FORMAT_BYTES) < 0)
		return -1;
	listing->files_seen += listing->text.size != 0;
	listing->formats_seen += format_peek(buffer_span(&listing->text), &name, &id);
	return format_take(listing->taker, listing->system, buffer_span(&listing->text));
}

static int take_system(struct listing *listing, const char *path)
{
	listing->system = base_name(path);
	return for_each_entry(listing, path, take_event);
}

static int take_events(struct listing *listing, const char *top, const char *events)
{
	struct trace *trace = listing->taker->trace;

	if (read_if_there(listing, events, "header_page", LIMIT_FORMAT_BYTES) < 0)
		return -1;
	take_header_page(listing->taker, buffer_span(&listing->text));
	if (for_each_entry(listing, events, take_system) < 0)
		return -1;
	if (!listing->files_seen)
		return fail(
			listing->taker->ctx, ERROR_NO_FORMATS,
			"%s has no events/SYSTEM/EVENT/format files; copy them with `cp`, since "
			"`tar` takes them for empty",
			top);
	if (!listing->formats_seen)
		return fail(listing->taker->ctx, ERROR_NO_FORMATS,
			    "no format file in %s starts with a name and an ID in plain text; copy "
			    "them again with `cp`",
			    top);
	if (read_if_there(listing, top, "printk_formats", LIMIT_SECTION_BYTES) < 0)
		return -1;
	if (!trace->printk_formats.size)
		buffer_put(&trace->printk_formats, listing->text.data, listing->text.size);
	return buffer_check(listing->taker->ctx, &trace->printk_formats);
}

int take_tracefs_folder(struct format_taker *taker, const char *path)
{
	struct listing listing = { .taker = taker };
	char events[PATH_MAX];
	int status = make_path(taker->ctx, events, "%s/events", path);

	if (status == 0)
		status = take_events(&listing, path,
				     access(events, F_OK) < 0 && is_absent(errno) ? path : events);
	buffer_free(&listing.file);
	buffer_free(&listing.text);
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
