// SPDX-License-Identifier: MIT
#include "base/text.h"

struct span text_take_until(struct span *text, char separator)
{
	const uint8_t *end = text->size ? memchr(text->data, separator, text->size) : NULL;
	struct span taken = { text->data, end ? (size_t)(end - text->data) : text->size };

	if (text->size)
		span_advance(text, taken.size + (end != NULL));
	return taken;
}

static bool is_blank(uint8_t c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

void text_skip_blanks(struct span *text)
{
	while (text->size && is_blank(text->data[0]))
		span_advance(text, 1);
}

struct span text_take_word(struct span *text)
{
	struct span word;

	text_skip_blanks(text);
	word = (struct span){ text->data, 0 };
	for (; text->size && !is_blank(text->data[0]); word.size++)
		span_advance(text, 1);
	return word;
}

bool text_take_prefix(struct span *text, const char *prefix)
{
	size_t size = strlen(prefix);

	if (!span_starts_with(*text, prefix, size))
		return false;
	span_advance(text, size);
	return true;
}

static unsigned int digit_value(uint8_t c)
{
	if (c >= '0' && c <= '9')
		return c - (unsigned int)'0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - (unsigned int)'a' + 10 : 16;
}

bool text_take_number(struct span *text, unsigned int base, uint64_t *value)
{
	size_t before = text->size;

	for (*value = 0; text->size && digit_value(text->data[0]) < base; span_advance(text, 1))
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(text->data[0]), value))
			return false;
	return text->size < before;
}

bool text_is_hex(struct span word, uint64_t *value)
{
	text_take_prefix(&word, "0x");
	return text_take_number(&word, 16, value) && !word.size;
}

struct line_reader lines_of(struct span text)
{
	text_take_prefix(&text, "\xef\xbb\xbf");
	/* DOS ends a file with Ctrl-Z. */
	if (text.size && text.data[text.size - 1] == '\x1a')
		text.size--;
	return (struct line_reader){ .rest = text,
				     .line_end = text.size && memchr(text.data, '\n', text.size)
							 ? '\n'
							 : '\r' };
}

bool read_line(struct line_reader *reader, struct span *line)
{
	while (reader->rest.size) {
		*line = text_take_until(&reader->rest, reader->line_end);
		reader->number++;
		text_skip_blanks(line);
		while (line->size && is_blank(line->data[line->size - 1]))
			line->size--;
		if (line->size)
			return true;
	}
	return false;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t size = strlen(text), suffix_size = strlen(suffix);

	return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

size_t utf8_length(const char *text)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & (0x7fU >> length);

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if (!is_utf8_continuation(bytes[i]))
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

size_t utf8_size_within(struct span text, size_t most)
{
	if (text.size <= most)
		return text.size;
	while (most && is_utf8_continuation(text.data[most]))
		most--;
	return most;
}

/* C0, DEL, or C1 in UTF-8, which terminals obey too. */
static bool is_control(const char *text)
{
	const uint8_t *bytes = (const uint8_t *)text;

	return bytes[0] < 0x20 || bytes[0] == 0x7f ||
	       (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0);
}

/* A byte of C1 is let pass as the rest of a character, as when the kernel cuts a name short. */
static bool is_stray_c1(const char *text, const char *start)
{
	return ((uint8_t)text[0] & 0xe0) == 0x80 && (text == start || (uint8_t)text[-1] < 0x80);
}

void buffer_put_escaped(struct buffer *buffer, const char *text, enum escaping escaping)
{
	const char *plain = text;

	while (*text) {
		size_t length = utf8_length(text);
		const char *next = text + MAX(length, 1);

		if (escaping == ESCAPE_FOR_VIEWER
			    ? (is_control(text) && *text != '\t') || is_stray_c1(text, plain)
			    : is_control(text) || !length) {
			buffer_put(buffer, plain, (size_t)(text - plain));
			for (; text < next; text++)
				buffer_printf(buffer, "\\x%02x", (uint8_t)*text);
			plain = next;
		}
		text = next;
	}
	buffer_put(buffer, plain, (size_t)(text - plain));
}

size_t terminal_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		size_t length = utf8_length(text), size = MAX(length, 1);

		width += is_control(text) || !length ? size * strlen("\\xNN") : size;
		text += size;
	}
	return width;
}

void buffer_put_json_string(struct buffer *buffer, const char *text)
{
	buffer_put_text(buffer, "\"");
	while (*text) {
		size_t length = utf8_length(text);

		if (!length)
			buffer_put_text(buffer, "\\ufffd");
		else if (is_control(text))
			buffer_printf(buffer, "\\u%04x", (uint8_t)text[length - 1]);
		else if (*text == '"' || *text == '\\')
			buffer_printf(buffer, "\\%c", *text);
		else
			buffer_put(buffer, text, length);
		text += MAX(length, 1);
	}
	buffer_put_text(buffer, "\"");
}

void buffer_put_shell_word(struct buffer *buffer, const char *text)
{
	const char *special = text;

	while (*special && (is_word_char(*special) || strchr("./-+:,", *special)))
		special++;
	if (*text && !*special) {
		buffer_put_text(buffer, text);
		return;
	}
	buffer_put_text(buffer, "'");
	for (; *text; text++) {
		if (*text == '\'')
			buffer_put_text(buffer, "'\\''");
		else
			buffer_put(buffer, text, 1);
	}
	buffer_put_text(buffer, "'");
}

void buffer_put_identifier(struct buffer *buffer, struct span text)
{
	for (size_t i = 0; i < text.size; i++)
		buffer_put_number(buffer, is_word_char(text.data[i]) ? text.data[i] : '_', 1);
}
