// SPDX-License-Identifier: MIT
#include "perf/file/formats.h"

#include "base/text.h"
#include "perf/file/open.h"
#include "perf/file/tracefs.h"
#include "perf/file/walk.h"
#include "perf/records/mmap.h"

struct lending_file {
	struct perf_file file;
	struct kernel_image kernel;
};

static HOT_INLINE int find_kernel_map(void *user, const struct record *record, bool big_endian)
{
	struct lending_file *lending = user;
	struct context *ctx = lending->file.ctx;
	struct mmap_record map;

	/* perf describes the kernel and then its modules, and only then do samples follow. */
	if (record->type != RECORD_MMAP && record->type != RECORD_MMAP2)
		return record->type == RECORD_SAMPLE && lending->kernel.anchor[0];
	if (mmap_decode(ctx, &lending->file.attrs, record, big_endian, &map) < 0)
		return -1;
	return map.is_kernel ? mmap_describe_kernel(ctx, &map, &lending->kernel) : 0;
}

static int take_from_file(struct format_taker *taker, struct lending_file *lending,
			  struct lender *lender)
{
	struct perf_file *file = &lending->file;
	struct span kallsyms;
	uint64_t offset = 0;

	if (!file->tracing_data.size)
		return fail(taker->ctx, ERROR_NO_FORMATS, "it has no event formats either");
	if (file->big_endian != taker->trace->big_endian)
		return fail(taker->ctx, ERROR_WRONG_FORMATS,
			    "its byte order differs, so it is of another kernel");
	if (tracing_data_read(taker, buffer_span(&file->tracing_data), &kallsyms, &offset) < 0 ||
	    walk_records(file, "scanning", find_kernel_map, lending) < 0)
		return -1;
	lender->machine = file->machine;
	lender->switches_output = file->command.switches_output;
	lender->kernel_address = lending->kernel.anchor_address;
	if (kernel_image_length_is_plausible(&lending->kernel))
		lender->kernel_length = lending->kernel.length;
	return 0;
}

static int borrow_from_recording(struct format_taker *taker, const char *path,
				 struct lender *lender)
{
	struct lending_file lending = { 0 };
	struct spill_file spill = { .fd = -1 };
	int status = perf_file_open(taker->ctx, &lending.file, path, &spill, false);

	if (status == 0)
		status = take_from_file(taker, &lending, lender);
	perf_file_close(&lending.file);
	close_quietly(&spill.fd);
	kernel_image_free(&lending.kernel);
	return status;
}

static bool is_tracefs_folder(struct context *ctx, const char *path)
{
	char data[PATH_MAX];
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return false;
	return make_path(ctx, data, "%s/data", path) < 0 || stat(data, &status) < 0 ||
	       !S_ISREG(status.st_mode);
}

/* `source` is the value of --formats-from. */
static int borrow_formats(struct format_taker *taker, const char *source, struct lender *lender)
{
	int status;

	if (strcmp(source, "live") == 0)
		status = taker->trace->big_endian == HOST_BIG_ENDIAN
				 ? take_live_tracefs(taker)
				 : fail(taker->ctx, ERROR_WRONG_FORMATS,
					"this machine's byte order is not the recording's");
	else if (is_tracefs_folder(taker->ctx, source))
		status = take_tracefs_folder(taker, source);
	else
		status = borrow_from_recording(taker, source, lender);
	if (status < 0)
		error_prepend(taker->ctx, "cannot take formats from %s: ", source);
	return status;
}

static bool needs_format(const struct attr *attr)
{
	return attr_has_payloads(attr) && attr->skip == SKIP_NONE;
}

static int take_own(struct perf_file *file, struct format_taker *taker)
{
	uint64_t offset = file->tracing_data_offset;
	struct span kallsyms;

	if (!file->tracing_data.size)
		return 0;
	if (tracing_data_read(taker, buffer_span(&file->tracing_data), &kallsyms, &offset) < 0) {
		damage_locate(file, NULL, offset);
		if (!file->tracing_data_offset && file->ctx->error.code == ERROR_DAMAGED)
			error_append(file->ctx, " (counted from the start of the tracing data)");
		return damage_note(file, NULL);
	}
	if (!file->kallsyms.size)
		buffer_put(&file->kallsyms, kallsyms.data, kallsyms.size);
	return buffer_check(file->ctx, &file->kallsyms);
}

/* Returns how many tracepoints are still without a format. */
static size_t attach_known(struct attrs *attrs, const struct event_types *types, bool borrowed)
{
	size_t missing = 0;

	for (size_t i = 0; i < attrs->all.count; i++) {
		struct attr *attr = &attrs->all.items[i];

		if (!needs_format(attr) || attr->event_type)
			continue;
		attr->event_type = event_types_by_format_id(types, attr->config);
		if (!attr->event_type) {
			missing++;
			continue;
		}
		attr->format = attr->event_type->format;
		attr->format_is_borrowed = borrowed;
	}
	return missing;
}

/* Without header_page, a field of type long tells the size, or else the architecture does. */
static unsigned int guess_long_size(const struct trace *trace)
{
	const char *name = trace->machine.architecture;

	for (size_t i = 0; i < trace->types.all.count; i++) {
		const struct format *format = trace->types.all.items[i]->format;

		for (size_t k = 0; format && k < format->fields.count; k++) {
			const struct field *field = &format->fields.items[k];

			if (field->is_long && field->kind == FIELD_NUMBER && field->size >= 4 &&
			    strcmp(format->system, "syscalls") != 0)
				return field->size;
		}
	}
	return !name[0] || strstr(name, "64") || !strcmp(name, "s390x") ? 8 : 4;
}

/* Events of one name, such as the cycles of both kinds of core, share a type. */
static int attach_sample_types(struct perf_file *file, struct event_types *types)
{
	for (size_t i = 0; i < file->attrs.all.count; i++) {
		struct attr *attr = &file->attrs.all.items[i];

		if (attr->skip != SKIP_NONE || needs_format(attr))
			continue;
		attr->event_type = event_types_add_sample(file->ctx, types, attr_sample_name(attr));
		if (!attr->event_type)
			return -1;
		attr->event_type->lacks_payloads = attr->type == TYPE_TRACEPOINT;
	}
	return 0;
}

static int borrow(struct perf_file *file, struct format_taker *taker, const char *source,
		  struct lender *lender)
{
	struct machine *machine = &taker->trace->machine;

	if (borrow_formats(taker, source, lender) < 0)
		return -1;
	attach_known(&file->attrs, &taker->trace->types, true);
	/* Formats are borrowed from the same kernel, so the lender can say which kernel that is. */
	if (!machine->release[0] && !machine->architecture[0]) {
		memcpy(machine->release, lender->machine.release, MACHINE_TEXT_SIZE);
		memcpy(machine->architecture, lender->machine.architecture, MACHINE_TEXT_SIZE);
	}
	return 0;
}

static int note_wanted(struct format_taker *taker, const struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->all.count; i++)
		if (needs_format(&attrs->all.items[i]) &&
		    table_set(taker->ctx, &taker->wanted, attrs->all.items[i].config, i) < 0)
			return -1;
	return 0;
}

/* A file that a killed perf left gets its formats from the other files, so all are read first. */
static int attach_formats(struct source *source, struct format_taker *taker)
{
	for (size_t i = 0; i < source->file_count; i++) {
		taker->compares = i > 0;
		if (note_wanted(taker, &source->files[i]->attrs) < 0 ||
		    take_own(source->files[i], taker) < 0)
			return perf_file_blame(source->files[i]);
		buffer_free(&source->files[i]->tracing_data);
	}
	taker->compares = false;
	for (size_t i = 0; i < source->file_count; i++) {
		struct perf_file *file = source->files[i];

		if (attach_known(&file->attrs, &source->trace->types, false) &&
		    source->options->formats_from &&
		    borrow(file, taker, source->options->formats_from, &source->lender) < 0)
			return perf_file_blame(file);
	}
	return 0;
}

static bool reads_counters(const struct attrs *attrs)
{
	for (size_t i = 0; i < attrs->all.count; i++)
		if (attrs->all.items[i].skip == SKIP_NONE &&
		    (attrs->all.items[i].sample_type & SAMPLE_READ))
			return true;
	return false;
}

/* Any attr may be a member of the group that a sample reads. */
static int attach_counters(struct perf_file *file, struct trace *trace, struct table *by_name)
{
	for (size_t i = 0; i < file->attrs.all.count; i++) {
		struct attr *attr = &file->attrs.all.items[i];
		const char *text = attr->format ? attr->format->name : attr_sample_name(attr);
		struct buffer word = { 0 };
		uint32_t name = NO_NAME;
		int status;

		buffer_put_identifier(&word, span_of(text));
		status = buffer_check(file->ctx, &word) < 0
				 ? -1
				 : intern_name(file->ctx, &trace->names, buffer_span(&word), &name);
		buffer_free(&word);
		if (status < 0 ||
		    (table_get(by_name, name) == NO_INDEX &&
		     (array_push(file->ctx, &trace->counters, name) < 0 ||
		      table_set(file->ctx, by_name, name, trace->counters.count - 1) < 0)))
			return -1;
		attr->counter = table_get(by_name, name);
	}
	return 0;
}

int attach_event_types(struct source *source)
{
	struct format_taker taker = { .ctx = source->ctx, .trace = source->trace };
	struct trace *trace = source->trace;
	struct table counters = { 0 };
	int status = attach_formats(source, &taker);

	if (!trace->long_size)
		trace->long_size = guess_long_size(trace);
	for (size_t i = 0; status == 0 && i < source->file_count; i++) {
		struct perf_file *file = source->files[i];

		if (attach_sample_types(file, &trace->types) < 0 ||
		    (source->options->other_samples && reads_counters(&file->attrs) &&
		     attach_counters(file, trace, &counters) < 0))
			status = perf_file_blame(file);
	}
	table_free(&taker.wanted);
	table_free(&counters);
	return status;
}
