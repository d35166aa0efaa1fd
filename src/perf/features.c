// SPDX-License-Identifier: MIT
#include "perf/features.h"

#include <stdio.h>

#include "base/text.h"
#include "perf/mappings.h"

static void take_text(struct cursor *cursor, char *text, size_t capacity)
{
	struct span bytes = cursor_take(cursor, cursor_u32(cursor));

	memset(text, 0, capacity);
	if (bytes.size)
		memcpy(text, bytes.data, MIN(bytes.size, capacity - 1));
}

static void take_event_names(struct recording *rec, struct cursor *cursor)
{
	uint32_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);

	for (uint32_t i = 0; i < count && !cursor->overrun; i++) {
		char name[ATTR_NAME_SIZE];
		uint32_t ids;

		cursor_take(cursor, attr_size);
		ids = cursor_u32(cursor);
		take_text(cursor, name, sizeof(name));
		cursor_take_array(cursor, ids, 8);
		if (count == rec->attrs.all.count)
			memcpy(rec->attrs.all.items[i].name, name, sizeof(name));
	}
}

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
		command->filters |=
			text_take_prefix(&word, "--filter") || text_take_prefix(&word, "-G") ||
			text_take_prefix(&word, "--cgroup") || span_equals(word, "--exclude-perf");
		command->switches_output |= text_take_prefix(&word, "--switch-output");
	}
}

static void take_clock_data(struct recording *rec, struct cursor *cursor)
{
	cursor_u64(cursor); /* version and clock */
	rec->wall_time = cursor_u64(cursor);
	rec->clock_time = cursor_u64(cursor);
	rec->has_wall_clock = !cursor->overrun;
}

/* simpleperf drops samples between its threads too, and no record tells of those. */
static void read_simpleperf_statistics(struct recording *rec, struct span text)
{
	while (text.size) {
		struct span item = text_take_until(&text, ',');
		uint64_t count;

		if ((text_take_prefix(&item, "kernelspace_lost_records=") ||
		     text_take_prefix(&item, "userspace_lost_samples=")) &&
		    text_take_number(&item, 10, &count))
			rec->loss.restated = add_saturating(rec->loss.restated, count);
	}
}

static void read_simpleperf_meta_info(struct recording *rec, struct cursor pairs)
{
	while (pairs.rest.size && !pairs.overrun) {
		const char *key = cursor_string(&pairs), *value = cursor_string(&pairs);

		if (strcmp(key, "simpleperf_version") == 0)
			snprintf(rec->trace->machine.perf_version, MACHINE_TEXT_SIZE,
				 "simpleperf %s", value);
		else if (strcmp(key, "system_wide_collection") == 0)
			rec->reach = strcmp(value, "false") == 0 ? REACH_TASKS : REACH_WHOLE_CPUS;
		else if (strcmp(key, "record_stat") == 0)
			read_simpleperf_statistics(rec, span_of(value));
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
	       feature == FEATURE_CLOCK_DATA || feature == SIMPLEPERF_FEATURE_META_INFO;
}

int features_read(struct recording *rec, uint64_t feature, struct span content, uint64_t offset)
{
	struct cursor cursor = cursor_over(content, rec->big_endian);
	char *text = text_of_feature(&rec->trace->machine, feature);

	if (!content.size)
		return 0;
	if (text) {
		take_text(&cursor, text, MACHINE_TEXT_SIZE);
	} else if (feature == FEATURE_TRACING_DATA) {
		rec->tracing_data.size = 0;
		rec->tracing_data_offset = offset;
		buffer_put(&rec->tracing_data, content.data, content.size);
	} else if (feature == FEATURE_BUILD_ID) {
		while (cursor.rest.size && !cursor.overrun)
			mappings_take_build_id(rec, &cursor);
	} else if (feature == FEATURE_NRCPUS) {
		uint32_t available = cursor_u32(&cursor);

		if (available > LIMIT_CPUS)
			return fail_limit(rec->ctx, "CPUs", LIMIT_CPUS);
		rec->trace->cpu_count = MAX(rec->trace->cpu_count, available);
		rec->online_cpus = cursor_u32(&cursor);
	} else if (feature == FEATURE_CMDLINE) {
		read_command_line(&rec->command, cursor);
	} else if (feature == FEATURE_EVENT_DESC) {
		take_event_names(rec, &cursor);
	} else if (feature == FEATURE_CLOCK_DATA) {
		take_clock_data(rec, &cursor);
	} else if (feature == SIMPLEPERF_FEATURE_META_INFO) {
		read_simpleperf_meta_info(rec, cursor);
	}
	if (cursor.overrun)
		return fail(rec->ctx, ERROR_DAMAGED,
			    "header feature %" PRIu64 " is shorter than its fields", feature);
	return buffer_check(rec->ctx, &rec->tracing_data);
}
