// SPDX-License-Identifier: MIT
#include "perf/records/build_id.h"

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
