// SPDX-License-Identifier: MIT
#include "perf/event_formats.h"

#include <unistd.h>

#include "base/text.h"
#include "perf/damage.h"
#include "perf/describe.h"
#include "perf/mappings.h"
#include "perf/records.h"
#include "perf/tracefs.h"
#include "trace/added.h"

static int take_own(struct recording *rec, struct format_taker *taker)
{
	uint64_t offset = rec->tracing_data_offset;
	struct span kallsyms;

	if (!rec->tracing_data.size)
		return 0;
	if (tracing_data_read(taker, buffer_span(&rec->tracing_data), &kallsyms, &offset) < 0) {
		damage_locate(rec, NULL, offset);
		if (!rec->tracing_data_offset && rec->ctx->error.code == ERROR_DAMAGED)
			error_append(rec->ctx, " (counted from the start of the tracing data)");
		return damage_note(rec, NULL);
	}
	if (!rec->kallsyms.size)
		buffer_put(&rec->kallsyms, kallsyms.data, kallsyms.size);
	return buffer_check(rec->ctx, &rec->kallsyms);
}

/* Returns how many tracepoints are still without a format. */
static size_t attach_known(struct recording *rec, bool borrowed)
{
	size_t missing = 0;

	for (size_t i = 0; i < rec->attrs.all.count; i++) {
		struct attr *attr = &rec->attrs.all.items[i];

		if (attr->type != TYPE_TRACEPOINT || attr->fate != FATE_CONVERTED || attr->format)
			continue;
		attr->format = formats_by_id(&rec->trace->formats, attr->config);
		if (!attr->format) {
			missing++;
			continue;
		}
		attr->format->times_recorded++;
		attr->format_is_borrowed = borrowed;
		rec->has_borrowed_formats |= borrowed;
	}
	return missing;
}

static HOT_INLINE int find_kernel_map(void *user, const struct record *record, bool big_endian)
{
	struct recording *lender = user;

	(void)big_endian;
	if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2)
		return mappings_read_map(lender, record);
	/* perf describes the kernel and then its modules, and only then do samples follow. */
	return record->type == RECORD_SAMPLE && lender->kernel.anchor[0];
}

static int take_from_lender(struct recording *rec, struct format_taker *taker,
			    struct recording *lender)
{
	struct machine *own = &rec->trace->machine;
	struct span kallsyms;
	uint64_t offset = 0;

	if (describe_recording(lender, rec->options.formats_from) < 0)
		return -1;
	if (!lender->tracing_data.size)
		return fail(rec->ctx, ERROR_NO_FORMATS, "it has no event formats either");
	if (lender->big_endian != rec->big_endian)
		return fail(rec->ctx, ERROR_WRONG_FORMATS,
			    "its byte order differs, so it is of another kernel");
	if (tracing_data_read(taker, buffer_span(&lender->tracing_data), &kallsyms, &offset) < 0 ||
	    walk_records(lender, "scanning", find_kernel_map, lender) < 0)
		return -1;
	/* Who trusts the formats trusts that it is the same kernel, and Perfetto must know which.
	 */
	if (!own->release[0] && !own->architecture[0]) {
		memcpy(own->release, lender->trace->machine.release, MACHINE_TEXT_SIZE);
		memcpy(own->architecture, lender->trace->machine.architecture, MACHINE_TEXT_SIZE);
	}
	if (kernel_image_length_is_plausible(&lender->kernel))
		rec->lender_kernel_length = lender->kernel.length;
	return 0;
}

static int borrow_from_recording(struct recording *rec, struct format_taker *taker)
{
	struct trace trace = { 0 };
	struct recording lender = { .ctx = rec->ctx, .trace = &trace };
	int status = trace_init(rec->ctx, &trace) < 0 ? -1 : take_from_lender(rec, taker, &lender);

	recording_close(&lender);
	trace_free(&trace);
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

static int borrow(struct recording *rec, struct format_taker *taker)
{
	const char *source = rec->options.formats_from;
	int status;

	if (strcmp(source, "live") == 0)
		status = rec->big_endian == HOST_BIG_ENDIAN
				 ? take_live_tracefs(taker)
				 : fail(rec->ctx, ERROR_WRONG_FORMATS,
					"this machine's byte order is not the recording's");
	else if (is_tracefs_folder(rec->ctx, source))
		status = take_tracefs_folder(taker, source);
	else
		status = borrow_from_recording(rec, taker);
	if (status < 0)
		error_prepend(rec->ctx, "cannot take formats from %s: ", source);
	else
		attach_known(rec, true);
	return status;
}

/* For a recording with no header_page: by the formats' longs, or else by the machine's name. */
static unsigned int guess_long_size(const struct trace *trace)
{
	const char *name = trace->machine.architecture;

	for (size_t i = 0; i < trace->formats.all.count; i++) {
		const struct format *format = trace->formats.all.items[i];

		for (size_t k = 0; k < format->fields.count; k++) {
			const struct field *field = &format->fields.items[k];

			if (field->is_long && field->kind == FIELD_NUMBER && field->size >= 4 &&
			    strcmp(format->system, "syscalls") != 0)
				return field->size;
		}
	}
	return !name[0] || strstr(name, "64") || !strcmp(name, "s390x") ? 8 : 4;
}

/* Events of one name, such as the cycles of both kinds of core, share a format. */
static int make_sample_formats(struct recording *rec)
{
	struct table by_name = { 0 };
	int status = 0;

	for (size_t i = 0; status == 0 && i < rec->attrs.all.count; i++) {
		struct attr *attr = &rec->attrs.all.items[i];
		const char *text = attr_sample_name(attr);
		uint32_t name;

		if (attr->type == TYPE_TRACEPOINT || attr->fate != FATE_CONVERTED)
			continue;
		status = names_add(rec->ctx, &rec->trace->names, span_of(text), &name);
		if (status == 0 && table_get(&by_name, name) != NO_INDEX) {
			attr->format = rec->attrs.all.items[table_get(&by_name, name)].format;
		} else if (status == 0) {
			attr->format = added_sample_format(rec->ctx, rec->trace, text);
			status = attr->format ? table_set(rec->ctx, &by_name, name, i) : -1;
		}
	}
	table_free(&by_name);
	return status;
}

int event_formats_attach(struct recording *rec)
{
	struct format_taker taker = { .ctx = rec->ctx, .trace = rec->trace };
	int status = 0;

	for (size_t i = 0; status == 0 && i < rec->attrs.all.count; i++) {
		const struct attr *attr = &rec->attrs.all.items[i];

		if (attr->type == TYPE_TRACEPOINT && attr->fate == FATE_CONVERTED)
			status = table_set(rec->ctx, &taker.wanted, attr->config, i);
	}
	if (status == 0)
		status = take_own(rec, &taker);
	if (status == 0 && attach_known(rec, false) && rec->options.formats_from)
		status = borrow(rec, &taker);
	table_free(&taker.wanted);
	buffer_free(&rec->tracing_data);
	if (!rec->trace->long_size)
		rec->trace->long_size = guess_long_size(rec->trace);
	return status < 0 ? -1 : make_sample_formats(rec);
}
