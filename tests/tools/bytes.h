/* SPDX-License-Identifier: MIT */
/*
 * What the test tools share. They use nothing of src/, so that a mistake there cannot hide by being
 * made on both sides of a test.
 */
#ifndef TOOLS_BYTES_H
#define TOOLS_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct bytes {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool big_endian;
};

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* Appends `size` zeros, and returns them. A NUL that is not counted always follows the bytes. */
uint8_t *put_zeros(struct bytes *bytes, size_t size);
void put_data(struct bytes *bytes, const void *data, size_t size);
void put_bytes(struct bytes *bytes, const struct bytes *more);
void put_number(struct bytes *bytes, uint64_t value, size_t size);
/* With its NUL. */
void put_string(struct bytes *bytes, const char *text);
__attribute__((format(printf, 2, 3))) void put_text(struct bytes *bytes, const char *format, ...);
void pad_to(struct bytes *bytes, size_t multiple);

/* These three die outside the bytes. */
uint8_t *bytes_at(const struct bytes *bytes, uint64_t offset, uint64_t size);
uint64_t get_number(const struct bytes *bytes, uint64_t offset, size_t size);
void set_number(struct bytes *bytes, size_t offset, uint64_t value, size_t size);

struct bytes read_standard_input(void);
void write_standard_output(const struct bytes *bytes);
/* Leaves the bytes empty and ready for use. */
void free_bytes(struct bytes *bytes);

#endif
