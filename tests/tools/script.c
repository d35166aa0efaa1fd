// SPDX-License-Identifier: MIT
#include "script.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NANOSECONDS UINT64_C(1000000000)

/* `*text` is just past the backslash. */
static char take_escape(char **text)
{
	char *at = *text;

	if (at[0] == 'x' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
		const char digits[] = { at[1], at[2], '\0' };

		*text += 3;
		return (char)strtoul(digits, NULL, 16);
	}
	if (!*at)
		die("a line ends in a backslash");
	*text += 1;
	if (*at == 'n')
		return '\n';
	if (*at == 't')
		return '\t';
	return *at;
}

static char *take_word(struct word *word, char *text)
{
	bool quoted = false;
	char *out = text;

	*word = (struct word){ .key = text };
	while (*text && (quoted || !isblank((uint8_t)*text))) {
		char letter = *text++;

		if (letter == '\'') {
			quoted = !quoted;
		} else if (letter == '\\') {
			*out++ = take_escape(&text);
		} else if (letter == '=' && !quoted && !word->value) {
			*out++ = '\0';
			word->value = out;
		} else {
			*out++ = letter;
		}
	}
	if (*text)
		text++;
	*out = '\0';
	return text;
}

void line_parse(struct line *line, char *text)
{
	line->count = 0;
	for (text += strspn(text, " \t"); *text; text += strspn(text, " \t")) {
		if (line->count == MOST_WORDS)
			die("a line has over %d words", MOST_WORDS);
		text = take_word(&line->words[line->count++], text);
	}
}

const char *line_word(struct line *line, size_t position)
{
	if (position >= line->count || line->words[position].value)
		die("a line lacks its word number %zu", position + 1);
	line->words[position].used = true;
	return line->words[position].key;
}

/* The last one counts, so that a test can add to a line that others share. */
static const struct word *find(struct line *line, const char *key, bool has_value)
{
	const struct word *found = NULL;

	for (size_t i = 1; i < line->count; i++) {
		struct word *word = &line->words[i];

		if (strcmp(word->key, key) == 0 && (word->value != NULL) == has_value) {
			word->used = true;
			found = word;
		}
	}
	return found;
}

bool line_flag(struct line *line, const char *key)
{
	return find(line, key, false) != NULL;
}

const char *line_text(struct line *line, const char *key, const char *fallback)
{
	const struct word *word = find(line, key, true);

	return word ? word->value : fallback;
}

uint64_t line_number(struct line *line, const char *key, uint64_t fallback)
{
	const char *text = line_text(line, key, NULL);

	return text ? take_number(&text) : fallback;
}

void line_finish(const struct line *line)
{
	for (size_t i = 0; i < line->count; i++)
		if (!line->words[i].used)
			die("`%s` has no use for `%s`", line->words[0].key, line->words[i].key);
}

uint64_t take_number(const char **text)
{
	char *end;
	uint64_t value = strtoull(*text, &end, 0);

	if (*end == '.') {
		value *= NANOSECONDS;
		for (uint64_t unit = NANOSECONDS / 10; isdigit((uint8_t)end[1]); unit /= 10)
			value += unit * (uint64_t)(*++end - '0');
		end++;
	}
	if (end == *text || (*end && *end != ','))
		die("`%s` is not a number", *text);
	*text = *end ? end + 1 : end;
	return value;
}

size_t put_list(struct bytes *bytes, const char *list, size_t size)
{
	size_t count = 0;

	for (; *list; count++)
		put_number(bytes, take_number(&list), size);
	return count;
}
