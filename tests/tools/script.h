/* SPDX-License-Identifier: MIT */
/* The builder's script: a line is `VERB [WORD | KEY=VALUE]...`. README.md has the language. */
#ifndef TOOLS_SCRIPT_H
#define TOOLS_SCRIPT_H

#include "bytes.h"

#define MOST_WORDS 32

struct word {
	const char *key;
	const char *value; /* NULL for a bare word */
	bool used;
};

struct line {
	struct word words[MOST_WORDS];
	size_t count;
};

/* Splits `text` in place, so it must outlive all that is taken from the line. */
void line_parse(struct line *line, char *text);
/* The bare word at `position`, where the verb is at 0. */
const char *line_word(struct line *line, size_t position);
bool line_flag(struct line *line, const char *key);
const char *line_text(struct line *line, const char *key, const char *fallback);
uint64_t line_number(struct line *line, const char *key, uint64_t fallback);
/* Dies on a word that nothing asked for, since a typo would quietly make another test. */
void line_finish(const struct line *line);

/* Takes a number, and any comma after it, off the front of `*text`. */
uint64_t take_number(const char **text);
/* Appends each number of a list such as "1,0x2,-3", and returns their count. */
size_t put_list(struct bytes *bytes, const char *list, size_t size);

#endif
