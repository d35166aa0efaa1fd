// SPDX-License-Identifier: MIT
#include "perf/records/mmap.h"

#include <stdio.h>

#include "base/text.h"

#define KSYMBOL_REMOVED 1

/*
 * What MMAP2 adds: u32 maj, min; u64 ino, ino_generation; or with MISC_MMAP_BUILD_ID in their
 * place u8 build_id_size, reserved[3], build_id[20]. Then u32 prot, flags.
 */
static void take_identity(struct cursor *body, uint16_t misc, struct dso_id *id)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		struct span field = cursor_take(body, 4 + BUILD_ID_MOST);

		if (field.size)
			id->build_id = build_id_of((struct span){ field.data + 4, field.data[0] });
	} else {
		id->major = cursor_u32(body);
		id->minor = cursor_u32(body);
		id->inode = cursor_u64(body);
		id->generation = cursor_u64(body);
	}
	cursor_u32(body); /* prot */
	cursor_u32(body); /* flags */
}

/* MMAP: u32 pid, tid; u64 addr, len, pgoff; here what MMAP2 adds; char filename[]. */
int mmap_decode(struct context *ctx, const struct attrs *attrs, const struct record *record,
		bool big_endian, struct mmap_record *map)
{
	struct cursor body = record_body(record, big_endian);

	*map = (struct mmap_record){ .pid = cursor_u32(&body) };
	cursor_u32(&body); /* tid */
	map->start = cursor_u64(&body);
	map->end = add_saturating(map->start, cursor_u64(&body));
	map->file_offset = cursor_u64(&body);
	if (record->type == RECORD_MMAP2)
		take_identity(&body, record->misc, &map->id);
	map->filename = cursor_string(&body);
	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a map's record is shorter than its fields");
	map->time = trailer_decode(attrs, body).time;
	map->is_kernel = (record->misc & MISC_MODE_MASK) == MISC_KERNEL;
	/* All tasks outside perf's PID namespace have the id 0, and cannot share their maps. */
	map->is_user_code = !map->is_kernel && (int32_t)map->pid > 0 &&
			    !misc_is_guest(record->misc) && !(record->misc & MISC_MMAP_DATA);
	return 0;
}

int mmap_describe_kernel(struct context *ctx, const struct mmap_record *map,
			 struct kernel_image *kernel)
{
	struct span name = span_of(map->filename);

	if (!text_take_prefix(&name, KERNEL_NAME))
		return kernel_image_add_module(ctx, kernel, name, map->start,
					       map->end - map->start);
	if (map->id.build_id.size)
		kernel->build_id = map->id.build_id;
	/* The later parts of a --switch-output run describe the kernel up to another end. */
	if (kernel->length && kernel->anchor_address == map->file_offset)
		return 0;
	/* The name ends in a symbol, whose address is given as the offset unless it was hidden. */
	if (map->file_offset && name.size && name.size < sizeof(kernel->anchor)) {
		snprintf(kernel->anchor, sizeof(kernel->anchor), "%s", (const char *)name.data);
		kernel->anchor_address = map->file_offset;
		kernel->length = map->start == map->file_offset ? map->end - map->start : 0;
	}
	return 0;
}

/* KSYMBOL: u64 addr; u32 len; u16 ksym_type, flags; char name[]. */
int ksymbol_read(struct context *ctx, struct cursor body, struct kernel_image *kernel)
{
	uint64_t address = cursor_u64(&body), length = cursor_u32(&body), flags;
	const char *name;

	cursor_number(&body, 2); /* ksym_type */
	flags = cursor_number(&body, 2);
	name = cursor_string(&body);
	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a symbol's record is shorter than its fields");
	if (!address || ((flags & KSYMBOL_REMOVED) && !name[0]))
		return 0;
	return kernel_image_add_program(ctx, kernel, span_of(name), address, length);
}

#define BUILD_ID_FIELD_SIZE 24
#define PID_SIZE 4
#define NAME_ALIGNMENT 64

/* Some versions of perf leave an entry's size at 0. It follows from the name, which is padded. */
static uint64_t implied_body_size(struct cursor body)
{
	cursor_take(&body, PID_SIZE + BUILD_ID_FIELD_SIZE);
	return PID_SIZE + BUILD_ID_FIELD_SIZE +
	       ROUND_UP(strlen(cursor_string(&body)) + 1, NAME_ALIGNMENT);
}

/* HEADER_BUILD_ID: s32 pid; u8 data[20], size, reserved[3]; char filename[]. */
struct build_id_entry build_id_take_entry(struct cursor *entries)
{
	struct build_id_entry entry = { .path = "" };
	struct cursor body;
	const char *path;
	struct span id;
	uint64_t size;
	uint16_t misc;

	cursor_u32(entries); /* type */
	misc = (uint16_t)cursor_number(entries, 2);
	size = cursor_number(entries, 2);
	size = size ? size - RECORD_HEADER_SIZE : implied_body_size(*entries);
	body = cursor_over(cursor_take(entries, size), entries->big_endian);
	cursor_u32(&body); /* pid */
	id = cursor_take(&body, BUILD_ID_FIELD_SIZE);
	path = cursor_string(&body);
	if (body.overrun || misc_is_guest(misc))
		return entry;
	id.size = misc & MISC_BUILD_ID_SIZE ? id.data[BUILD_ID_MOST] : BUILD_ID_MOST;
	return (struct build_id_entry){ path, build_id_of(id) };
}
