// SPDX-License-Identifier: MIT
#include "perf/records/build_id.h"

#define BUILD_ID_FIELD_SIZE 24

/* HEADER_BUILD_ID: s32 pid; u8 data[20], size, reserved[3]; char filename[]. */
struct build_id_entry build_id_take_entry(struct cursor *entries)
{
	struct build_id_entry entry = { .path = "" };
	struct cursor body;
	const char *path;
	struct span id;
	uint16_t misc;

	cursor_u32(entries); /* type */
	misc = (uint16_t)cursor_number(entries, 2);
	body = cursor_over(cursor_take(entries, cursor_number(entries, 2) - RECORD_HEADER_SIZE),
			   entries->big_endian);
	cursor_u32(&body); /* pid */
	id = cursor_take(&body, BUILD_ID_FIELD_SIZE);
	path = cursor_string(&body);
	if (body.overrun || misc_is_guest(misc))
		return entry;
	id.size = misc & MISC_BUILD_ID_SIZE ? id.data[BUILD_ID_MOST] : BUILD_ID_MOST;
	return (struct build_id_entry){ path, build_id_of(id) };
}
