// SPDX-License-Identifier: MIT
#include "perf/file/features.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/text.h"
#include "perf/records/mmap.h"

/* struct perf_header_string: u32 len; char string[len], padded with NULs. */
static void take_text(struct cursor *cursor, char *text, size_t capacity)
{
	struct span bytes = cursor_take(cursor, cursor_u32(cursor));

	memset(text, 0, capacity);
	if (bytes.size)
		memcpy(text, bytes.data, MIN(bytes.size, capacity - 1));
}

/* EVENT_DESC: u32 nr, attr_size; { attr; u32 nr_ids; string event_string; u64 ids[nr_ids] }[nr]. */
static void take_event_names(struct perf_file *file, struct cursor *cursor)
{
	uint32_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);

	for (uint32_t i = 0; i < count && !cursor->overrun; i++) {
		char name[ATTR_NAME_SIZE];
		uint32_t ids;

		cursor_take(cursor, attr_size);
		ids = cursor_u32(cursor);
		take_text(cursor, name, sizeof(name));
		cursor_take_array(cursor, ids, 8);
		if (count == file->attrs.all.count)
			memcpy(file->attrs.all.items[i].name, name, sizeof(name));
	}
}

/* `rest` follows --switch-output, such as =30s or =100M. */
static void read_switch_output(struct command_line *command, struct span rest)
{
	static const struct {
		const char *unit;
		uint64_t seconds;
	} units[] = { { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };
	uint64_t count;

	command->switches_output = true;
	if (!text_take_prefix(&rest, "=") || !text_take_number(&rest, 10, &count))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (span_equals(rest, units[i].unit))
			command->switch_period =
				MIN(count * units[i].seconds, UINT32_MAX) * NANOSECONDS;
	command->switches_by_size = !command->switch_period;
}

/* CMDLINE: u32 nr; string strings[nr]. */
static void read_command_line(struct command_line *command, struct cursor words)
{
	command->is_known = true;
	for (uint32_t count = cursor_u32(&words); count && !words.overrun; count--) {
		char text[32];
		struct span word;

		take_text(&words, text, sizeof(text));
		word = span_of(text);
		if (span_equals(word, "--"))
			break;
		command->sizes_buffers |=
			strncmp(text, "-m", 2) == 0 || strncmp(text, "--mmap-pages", 12) == 0;
		command->filters_fields |= text_take_prefix(&word, "--filter");
		command->filters |= command->filters_fields || text_take_prefix(&word, "-G") ||
				    text_take_prefix(&word, "--cgroup") ||
				    span_equals(word, "--exclude-perf");
		if (text_take_prefix(&word, "--switch-output"))
			read_switch_output(command, word);
	}
}

/* CLOCK_DATA: u32 version, clockid; u64 wall_clock_ns, clockid_time_ns. */
static void take_clock_data(struct clock_data *clock, struct cursor *cursor)
{
	cursor_u32(cursor); /* version */
	cursor_u32(cursor); /* clockid */
	clock->wall_time = cursor_u64(cursor);
	clock->clock_time = cursor_u64(cursor);
	clock->is_known = !cursor->overrun;
}

/* BUILD_ID: one record after another. They are read in the survey, with those of a pipe. */
static void take_build_ids(struct perf_file *file, struct cursor *cursor)
{
	while (cursor->rest.size && !cursor->overrun) {
		const uint8_t *start = cursor->rest.data;

		build_id_take_entry(cursor);
		if (!cursor->overrun)
			buffer_put(&file->build_ids, start, (size_t)(cursor->rest.data - start));
	}
}

/* simpleperf drops samples between its threads too, and no record tells of those. */
static void read_simpleperf_statistics(struct perf_file *file, struct span text)
{
	while (text.size) {
		struct span item = text_take_until(&text, ',');
		uint64_t count;

		if ((text_take_prefix(&item, "kernelspace_lost_records=") ||
		     text_take_prefix(&item, "userspace_lost_samples=")) &&
		    text_take_number(&item, 10, &count))
			file->stated_loss = add_saturating(file->stated_loss, count);
	}
}

/* Each line is NAME,TYPE,CONFIG. */
static void read_simpleperf_event_names(struct attrs *attrs, struct span text)
{
	/* The limit bounds the time that the matching takes. No device has so many events. */
	for (size_t lines = 0; text.size && lines < 4096; lines++) {
		struct span line = text_take_until(&text, '\n'), name = text_take_until(&line, ',');
		uint64_t type, config;

		if (!text_take_number(&line, 10, &type) || !text_take_prefix(&line, ",") ||
		    !text_take_number(&line, 10, &config))
			continue;
		for (struct attr *attr = attrs->all.items;
		     attr < attrs->all.items + attrs->all.count; attr++)
			if (attr->type == type && attr->config == config)
				snprintf(attr->name, sizeof(attr->name), "%.*s",
					 (int)MIN(name.size, ATTR_NAME_SIZE - 1),
					 (const char *)name.data);
	}
}

static void read_simpleperf_meta_info(struct perf_file *file, struct cursor pairs)
{
	while (pairs.rest.size && !pairs.overrun) {
		const char *key = cursor_string(&pairs), *value = cursor_string(&pairs);

		if (strcmp(key, "simpleperf_version") == 0)
			snprintf(file->machine.perf_version, MACHINE_TEXT_SIZE, "simpleperf %s",
				 value);
		else if (strcmp(key, "system_wide_collection") == 0)
			file->target = strcmp(value, "false") == 0 ? TARGET_TASKS : TARGET_CPUS;
		else if (strcmp(key, "event_type_info") == 0)
			read_simpleperf_event_names(&file->attrs, span_of(value));
		else if (strcmp(key, "record_stat") == 0)
			read_simpleperf_statistics(file, span_of(value));
	}
}

static char *text_of_feature(struct machine *machine, uint64_t feature)
{
	switch (feature) {
	case FEATURE_HOSTNAME:
		return machine->host;
	case FEATURE_OSRELEASE:
		return machine->release;
	case FEATURE_VERSION:
		return machine->perf_version;
	case FEATURE_ARCH:
		return machine->architecture;
	default:
		return NULL;
	}
}

bool features_need_content(uint64_t feature)
{
	return (feature >= FEATURE_TRACING_DATA && feature <= FEATURE_NRCPUS) ||
	       feature == FEATURE_CMDLINE || feature == FEATURE_EVENT_DESC ||
	       feature == FEATURE_GROUP_DESC || feature == FEATURE_CLOCK_DATA ||
	       feature == SIMPLEPERF_FEATURE_FILE || feature == SIMPLEPERF_FEATURE_FILE2 ||
	       feature == SIMPLEPERF_FEATURE_META_INFO;
}

int features_read(struct perf_file *file, uint64_t feature, struct span content, uint64_t offset)
{
	struct cursor cursor = cursor_over(content, file->big_endian);
	char *text = text_of_feature(&file->machine, feature);

	if (!content.size)
		return 0;
	if (text) {
		take_text(&cursor, text, MACHINE_TEXT_SIZE);
	} else if (feature == FEATURE_TRACING_DATA) {
		file->tracing_data.size = 0;
		file->tracing_data_offset = offset;
		buffer_put(&file->tracing_data, content.data, content.size);
	} else if (feature == FEATURE_BUILD_ID) {
		take_build_ids(file, &cursor);
	} else if (feature == FEATURE_NRCPUS) {
		/* NRCPUS: u32 nr_cpus_available, nr_cpus_online. */
		uint32_t available = cursor_u32(&cursor);

		if (available > LIMIT_CPUS)
			return fail_limit_with(file->ctx, "CPUs", LIMIT_CPUS,
					       "fetch the file again, since no kernel has so many");
		file->cpu_count = MAX(file->cpu_count, available);
		file->online_cpus = cursor_u32(&cursor);
	} else if (feature == FEATURE_CMDLINE) {
		read_command_line(&file->command, cursor);
	} else if (feature == FEATURE_EVENT_DESC) {
		take_event_names(file, &cursor);
	} else if (feature == FEATURE_GROUP_DESC) {
		/* GROUP_DESC: u32 nr_groups, and then each group. A pipe has it even for none. */
		file->has_groups = content.size > sizeof(uint32_t) && cursor_u32(&cursor);
	} else if (feature == FEATURE_CLOCK_DATA) {
		take_clock_data(&file->clock, &cursor);
	} else if (feature == SIMPLEPERF_FEATURE_META_INFO) {
		read_simpleperf_meta_info(file, cursor);
	} else if (feature == SIMPLEPERF_FEATURE_FILE || feature == SIMPLEPERF_FEATURE_FILE2) {
		file->stored_symbols.size = 0;
		file->stored_symbols_are_protobuf = feature == SIMPLEPERF_FEATURE_FILE2;
		buffer_put(&file->stored_symbols, content.data, content.size);
	}
	if (cursor.overrun)
		return fail(file->ctx, ERROR_DAMAGED,
			    "header feature %" PRIu64 " is shorter than its fields", feature);
	return file->tracing_data.failed || file->build_ids.failed || file->stored_symbols.failed
		       ? fail_no_memory(file->ctx)
		       : 0;
}
