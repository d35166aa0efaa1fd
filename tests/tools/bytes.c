// SPDX-License-Identifier: MIT
#include "bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "%s: ", program_invocation_short_name);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_Exit(EXIT_FAILURE);
}

uint8_t *put_zeros(struct bytes *bytes, size_t size)
{
	size_t start = bytes->size;

	bytes->size += size;
	if (!bytes->data || bytes->size >= bytes->capacity) {
		size_t capacity = 2 * bytes->size + 64;
		uint8_t *data = realloc(bytes->data, capacity);

		if (!data)
			die("out of memory");
		bytes->data = data;
		bytes->capacity = capacity;
	}
	return memset(bytes->data + start, 0, size + 1);
}

void put_data(struct bytes *bytes, const void *data, size_t size)
{
	if (size)
		memcpy(put_zeros(bytes, size), data, size);
}

void put_bytes(struct bytes *bytes, const struct bytes *more)
{
	put_data(bytes, more->data, more->size);
}

void put_number(struct bytes *bytes, uint64_t value, size_t size)
{
	put_zeros(bytes, size);
	set_number(bytes, bytes->size - size, value, size);
}

void put_string(struct bytes *bytes, const char *text)
{
	put_data(bytes, text, strlen(text) + 1);
}

void put_text(struct bytes *bytes, const char *format, ...)
{
	va_list arguments;
	char *text;
	int size;

	va_start(arguments, format);
	size = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (size < 0)
		die("out of memory");
	put_data(bytes, text, (size_t)size);
	free(text);
}

void pad_to(struct bytes *bytes, size_t multiple)
{
	put_zeros(bytes, (multiple - bytes->size % multiple) % multiple);
}

uint8_t *bytes_at(const struct bytes *bytes, uint64_t offset, uint64_t size)
{
	if (!bytes->data || offset > bytes->size || size > bytes->size - offset)
		die("%" PRIu64 " bytes from %" PRIu64 " are not among the %zu there are", size,
		    offset, bytes->size);
	return bytes->data + offset;
}

uint64_t get_number(const struct bytes *bytes, uint64_t offset, size_t size)
{
	const uint8_t *at = bytes_at(bytes, offset, size);
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | at[bytes->big_endian ? i : size - 1 - i];
	return value;
}

void set_number(struct bytes *bytes, size_t offset, uint64_t value, size_t size)
{
	uint8_t *at = bytes_at(bytes, offset, size);

	for (size_t i = 0; i < size; i++, value >>= 8)
		at[bytes->big_endian ? size - 1 - i : i] = (uint8_t)value;
}

struct bytes read_standard_input(void)
{
	struct bytes bytes = { 0 };
	char block[BUFSIZ];

	put_zeros(&bytes, 0);
	while (!feof(stdin) && !ferror(stdin))
		put_data(&bytes, block, fread(block, 1, sizeof(block), stdin));
	if (ferror(stdin))
		die("cannot read: %s", strerror(errno));
	return bytes;
}

void write_standard_output(const struct bytes *bytes)
{
	if (bytes->size && (fwrite(bytes->data, bytes->size, 1, stdout) != 1 || fflush(stdout)))
		die("cannot write: %s", strerror(errno));
}

void free_bytes(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){ .big_endian = bytes->big_endian };
}
