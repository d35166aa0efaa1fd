// SPDX-License-Identifier: MIT
#include "perf/mappings.h"

#include <stdio.h>

#include "base/text.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define KSYMBOL_REMOVED 1
#define BUILD_ID_FIELD_SIZE 24

static void take_build_id(struct kernel_image *kernel, const uint8_t *bytes, size_t size)
{
	kernel->build_id_size = MIN(size, BUILD_ID_MOST);
	memset(kernel->build_id, 0, BUILD_ID_MOST);
	memcpy(kernel->build_id, bytes, kernel->build_id_size);
}

static int read_kernel_map(struct recording *rec, const char *file, struct map map,
			   struct span build_id)
{
	struct kernel_image *kernel = &rec->kernel;
	struct span name = span_of(file);

	if (!text_take_prefix(&name, KERNEL_NAME))
		return kernel_image_add_module(rec->ctx, kernel, name, map.start,
					       map.end - map.start);
	/* The first byte is the length, and three reserved ones follow. */
	if (build_id.size)
		take_build_id(kernel, build_id.data + 4, build_id.data[0]);
	/* The offset is the address of the symbol that the name ends in; 0 if it was hidden. */
	if (map.file_offset && name.size && name.size < sizeof(kernel->anchor)) {
		snprintf(kernel->anchor, sizeof(kernel->anchor), "%s", (const char *)name.data);
		kernel->anchor_address = map.file_offset;
		kernel->length = map.start == map.file_offset ? map.end - map.start : 0;
	}
	return 0;
}

int mappings_read_map(struct recording *rec, const struct record *record)
{
	struct cursor body = record_body(record, rec->big_endian);
	uint32_t process = cursor_u32(&body);
	struct span build_id = { 0 };
	struct map map = { 0 };
	const char *file;

	cursor_u32(&body);
	map.start = cursor_u64(&body);
	map.end = add_saturating(map.start, cursor_u64(&body));
	map.file_offset = cursor_u64(&body);
	if (record->type == RECORD_MMAP2) {
		struct span identity = cursor_take(&body, BUILD_ID_FIELD_SIZE);

		if (record->misc & MISC_MMAP_BUILD_ID)
			build_id = identity;
		cursor_take(&body, 8); /* protection and flags */
	}
	file = cursor_string(&body);
	if (body.overrun)
		return fail(rec->ctx, ERROR_DAMAGED, "a map's record is shorter than its fields");
	if ((record->misc & MISC_MODE_MASK) == MISC_KERNEL)
		return read_kernel_map(rec, file, map, build_id);
	/* All tasks outside perf's PID namespace have the id 0, and cannot share their maps. */
	if (!rec->needs_maps || (int32_t)process <= 0 || misc_is_guest(record->misc) ||
	    (record->misc & MISC_MMAP_DATA))
		return 0;
	map.since = trailer_decode(&rec->attrs, body).time;
	return tasks_note_map(rec->ctx, &rec->tasks, rec->trace, process, map, file);
}

int mappings_read_ksymbol(struct recording *rec, const struct record *record)
{
	struct cursor body = record_body(record, rec->big_endian);
	uint64_t address = cursor_u64(&body), length = cursor_u32(&body), flags;
	const char *name;

	cursor_number(&body, 2);
	flags = cursor_number(&body, 2);
	name = cursor_string(&body);
	if (body.overrun)
		return fail(rec->ctx, ERROR_DAMAGED,
			    "a symbol's record is shorter than its fields");
	if (!address || ((flags & KSYMBOL_REMOVED) && !name[0]))
		return 0;
	return kernel_image_add_program(rec->ctx, &rec->kernel, span_of(name), address, length);
}

void mappings_take_build_id(struct recording *rec, struct cursor *entries)
{
	struct cursor entry;
	struct span id;
	uint64_t misc, size;

	cursor_u32(entries);
	misc = cursor_number(entries, 2);
	size = cursor_number(entries, 2);
	entry = cursor_over(cursor_take(entries, size - RECORD_HEADER_SIZE), rec->big_endian);
	cursor_u32(&entry);
	id = cursor_take(&entry, BUILD_ID_FIELD_SIZE);
	if (strcmp(cursor_string(&entry), KERNEL_NAME) == 0 && !misc_is_guest((uint16_t)misc))
		take_build_id(&rec->kernel, id.data,
			      misc & MISC_BUILD_ID_SIZE ? id.data[BUILD_ID_MOST] : BUILD_ID_MOST);
}
