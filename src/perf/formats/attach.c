// SPDX-License-Identifier: MIT
#include "perf/formats/attach.h"

#include "perf/file/damage.h"

static bool needs_format(const struct attr *attr)
{
	return attr->type == TYPE_TRACEPOINT && attr->skip == SKIP_NONE;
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
		attr->event_type->times_recorded++;
		attr->format = attr->event_type->format;
		attr->format_is_borrowed = borrowed;
	}
	return missing;
}

/* A recording with no header_page shows it by its formats' longs, or by the machine's name. */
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

int attach_event_types(struct perf_file *file, struct trace *trace, const char *formats_from,
		       struct lender *lender)
{
	struct format_taker taker = { .ctx = file->ctx, .trace = trace };
	int status = 0;

	for (size_t i = 0; status == 0 && i < file->attrs.all.count; i++)
		if (needs_format(&file->attrs.all.items[i]))
			status = table_set(file->ctx, &taker.wanted,
					   file->attrs.all.items[i].config, i);
	if (status == 0)
		status = take_own(file, &taker);
	if (status == 0 && attach_known(&file->attrs, &trace->types, false) && formats_from)
		status = borrow(file, &taker, formats_from, lender);
	table_free(&taker.wanted);
	buffer_free(&file->tracing_data);
	if (!trace->long_size)
		trace->long_size = guess_long_size(trace);
	return status < 0 ? -1 : attach_sample_types(file, &trace->types);
}
