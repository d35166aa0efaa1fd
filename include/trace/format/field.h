// SPDX-License-Identifier: MIT
/* One field of an event's payload, and how to read it. */
#ifndef TRACE_FORMAT_FIELD_H
#define TRACE_FORMAT_FIELD_H

#include "base/bytes.h"
#include "base/memory.h"

/* Every payload starts with u16 type, u8 flags, u8 preempt count and s32 thread id. */
#define COMMON_TYPE_OFFSET 0
#define COMMON_FLAGS_OFFSET 2
#define COMMON_PID_OFFSET 4
#define COMMON_SIZE 8

/* The size of a sample is a u16, so no field ends later than this. */
#define FIELDS_END_BY 65536
/* Of the word that says where the bytes of a __data_loc or __rel_loc are. */
#define LOCATION_SIZE 4

enum field_kind {
	FIELD_NUMBER,
	FIELD_STRING,
	FIELD_ARRAY
};

enum field_place {
	FIELD_FIXED,
	FIELD_TO_END,   /* a flexible array */
	FIELD_DATA_LOC, /* a u32 of length << 16 | offset in the payload */
	FIELD_REL_LOC,  /* the same, with the offset counted from the end of that u32 */
};

struct field {
	char *name;
	uint32_t offset;
	uint32_t size;
	uint32_t number_size; /* of the number, or of each of an array's: 1, 2, 4 or 8 */
	uint32_t count;       /* of the elements of a fixed array; 0 if it is none, or unknown */
	enum field_kind kind;
	enum field_place place;
	bool is_signed;
	bool is_pointer;
	bool is_long; /* its C type is as wide as a pointer */
	bool is_code_address;
};

/* Without the common ones. */
typedef ARRAY(struct field) field_array;

/* The field's bytes; false if they lie outside the payload. */
static inline bool field_bytes(const struct field *field, struct span payload, bool big_endian,
			       struct span *bytes)
{
	size_t offset = field->offset, size = field->size;

	if (offset + size > payload.size)
		return false;
	if (field->place == FIELD_TO_END) {
		size = payload.size - offset;
	} else if (field->place != FIELD_FIXED) {
		uint32_t location = load32(payload.data + offset, big_endian);

		offset = (location & 0xffff) + (field->place == FIELD_REL_LOC ? offset + size : 0);
		size = location >> 16;
		if (offset + size > payload.size)
			return false;
	}
	*bytes = (struct span){ payload.data + offset, size };
	return true;
}

/* One of the field's numbers, sign-extended if the field is signed. */
static inline uint64_t field_number_at(const struct field *field, const uint8_t *at,
				       bool big_endian)
{
	uint64_t value = load_number(at, field->number_size, big_endian);
	uint64_t sign = field->is_signed ? UINT64_C(1) << (field->number_size * 8 - 1) : 0;

	return (value ^ sign) - sign;
}

/* For a FIELD_NUMBER; false if it lies outside the payload. */
static inline bool field_number(const struct field *field, struct span payload, bool big_endian,
				uint64_t *value)
{
	if (field->offset + field->size > payload.size)
		return false;
	*value = field_number_at(field, payload.data + field->offset, big_endian);
	return true;
}

#endif
