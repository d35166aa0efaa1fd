// SPDX-License-Identifier: MIT
/* Taking untrusted text apart, and making it harmless where it goes. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

static inline struct span span_of(const char *text)
{
	return (struct span){ (const uint8_t *)text, strlen(text) };
}

static inline bool span_equals(struct span span, const char *text)
{
	return span.size == strlen(text) && (!span.size || !memcmp(span.data, text, span.size));
}

static inline bool is_word_char(int c)
{
	return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Each of these takes something off the front of `text`. */
struct span text_take_until(struct span *text, char separator); /* and the separator */
struct span text_take_word(struct span *text); /* blanks, then all up to the next blank */
bool text_take_prefix(struct span *text, const char *prefix);
/* At least one digit in base 10 or 16, with no sign or prefix; false on overflow. */
bool text_take_number(struct span *text, unsigned int base, uint64_t *value);
void text_skip_blanks(struct span *text);

/* Whether all of `word` is a number in base 16, with or without "0x". */
bool text_is_hex(struct span word, uint64_t *value);

/*
 * Reads a text file however an editor saved it: with a byte-order mark, with LF, CR LF or CR, and
 * with or without an end to its last line.
 */
struct line_reader {
	struct span rest;
	char line_end;
	size_t number; /* of the line that was read last, from 1 */
};

struct line_reader lines_of(struct span text);
/* Gives the next line that is not blank, without the blanks around it. False at the end. */
bool read_line(struct line_reader *reader, struct span *line);

bool text_ends_with(const char *text, const char *suffix);

/* The length of the well-formed UTF-8 character that starts `text`, or 0. */
size_t utf8_length(const char *text);
/* The size of as much of `text` as fits in `most` bytes without a part of a character. */
size_t utf8_size_within(struct span text, size_t most);

static inline bool is_utf8_continuation(uint8_t byte)
{
	return (byte & 0xc0) == 0x80;
}

enum escaping {
	ESCAPE_FOR_TERMINAL, /* control characters and bad UTF-8 */
	ESCAPE_FOR_VIEWER,   /* only control characters other than tab: a name keeps its bytes */
};

/* Writes what it escapes as \xNN. */
void buffer_put_escaped(struct buffer *buffer, const char *text, enum escaping escaping);
/* The bytes that ESCAPE_FOR_TERMINAL makes of it. */
size_t terminal_width(const char *text);
/* In double quotes, with U+FFFD for bad UTF-8. */
void buffer_put_json_string(struct buffer *buffer, const char *text);
/* As one word of a shell command. */
void buffer_put_shell_word(struct buffer *buffer, const char *text);
/* With '_' for every byte that a C identifier cannot hold. */
void buffer_put_identifier(struct buffer *buffer, struct span text);

#endif
