// SPDX-License-Identifier: MIT
#include "trace/format/c_syntax.h"

/*
 * libtraceevent 1.7.1 and 1.8.4 recurse for each bracket and each operator, and 100,000 of either
 * overflow a stack of 8 MiB. The deepest real formats have about 30 levels.
 */
#define MOST_NESTING 128
#define MOST_OPEN_TOKENS 4096

static size_t literal_size(struct span text)
{
	for (size_t i = 1; i < text.size; i++) {
		if (text.data[i] == text.data[0])
			return i + 1;
		i += text.data[i] == '\\';
	}
	return 1; /* a lone quote */
}

struct span take_token(struct span *text)
{
	struct span token;

	text_skip_blanks(text);
	token = (struct span){ text->data, 0 };
	if (!text->size)
		return token;
	if (text->data[0] == '"' || text->data[0] == '\'')
		token.size = literal_size(*text);
	else if (span_starts_with(*text, "->", 2))
		token.size = 2;
	else
		while (token.size < text->size && is_word_char(text->data[token.size]))
			token.size++;
	token.size = MAX(token.size, 1);
	span_advance(text, token.size);
	return token;
}

struct span peek_token(struct span text)
{
	return take_token(&text);
}

bool take_tokens(struct span *text, const char *wanted)
{
	struct span rest = *text;

	for (struct span due = span_of(wanted); due.size;) {
		struct span expected = take_token(&due), token = take_token(&rest);

		if (token.size != expected.size ||
		    !span_starts_with(token, (const char *)expected.data, expected.size))
			return false;
	}
	*text = rest;
	return true;
}

bool is_char(struct span token, const char *choices)
{
	return token.size == 1 && strchr(choices, token.data[0]);
}

bool is_digit(struct span token)
{
	return token.size && token.data[0] >= '0' && token.data[0] <= '9';
}

bool has_char(struct span text, const char *choices)
{
	while (text.size)
		if (is_char(take_token(&text), choices))
			return true;
	return false;
}

struct span take_modifiers(struct span *string)
{
	struct span modifiers = { string->data, 0 };

	while (modifiers.size < string->size &&
	       strchr("-+ #0123456789.*hlLzZtj", string->data[modifiers.size]))
		modifiers.size++;
	span_advance(string, modifiers.size);
	return modifiers;
}

struct span take_argument(struct span *text)
{
	struct span argument = { text->data, 0 };

	for (int depth = 0; text->size; argument.size = (size_t)(text->data - argument.data)) {
		struct span token = take_token(text);

		depth += is_char(token, "([{") - is_char(token, ")]}");
		if (depth < 0 || (depth == 0 && is_char(token, ",")))
			break;
	}
	return argument;
}

/* Takes the rest of a cast, if the parenthesis just taken began one. */
static bool take_cast(struct span *text)
{
	struct span rest = *text, token = take_token(&rest);

	if (!token.size || !is_word_char(token.data[0]) || is_digit(token))
		return false;
	while (token.size &&
	       ((is_word_char(token.data[0]) && !is_digit(token)) || is_char(token, "*")))
		token = take_token(&rest);
	if (!is_char(token, ")"))
		return false;
	token = peek_token(rest);
	if (!token.size || !(is_word_char(token.data[0]) || is_char(token, "(")))
		return false;
	*text = rest;
	return true;
}

struct span take_operand(struct span *text)
{
	struct span token;

	do {
		token = take_token(text);
		if (is_char(token, "("))
			take_cast(text);
	} while (is_char(token, "("));
	return token;
}

struct field *field_named(const field_array *fields, struct span name)
{
	for (size_t i = 0; i < fields->count; i++)
		if (span_equals(name, fields->items[i].name))
			return &fields->items[i];
	return NULL;
}

struct field *take_field(const field_array *fields, struct span token, struct span *text)
{
	if (!span_equals(token, "REC") || !span_equals(peek_token(*text), "->"))
		return NULL;
	take_token(text);
	return field_named(fields, take_token(text));
}

const char *check_nesting(struct span text)
{
	static const char openers[] = "([{", closers[] = ")]}";
	size_t tokens_before[MOST_NESTING + 1] = { 0 }, tokens = 0, depth = 0;
	char due[MOST_NESTING + 1] = "";

	while (text.size) {
		struct span token = take_token(&text);
		const char *opener;
		char first;

		if (!token.size)
			break;
		first = (char)token.data[0];
		if (first < ' ' || first > '~')
			return "it holds bytes that are not text";
		if ((first == '"' || first == '\'') && token.size == 1)
			return "a string in it never ends";
		opener = strchr(openers, first);
		if (++tokens > MOST_OPEN_TOKENS || (opener && depth == MOST_NESTING))
			return "it nests too deeply";
		if (opener) {
			due[++depth] = closers[opener - openers];
			tokens_before[depth] = tokens;
		} else if (first == ',') {
			tokens = tokens_before[depth];
		} else if (strchr(closers, first)) {
			if (due[depth] != first)
				return "its brackets do not match";
			tokens = tokens_before[depth--];
		}
	}
	return depth ? "it is cut off inside brackets" : NULL;
}

/* The types that have the same size in every kernel, each list separated by blanks. */
static const struct {
	uint32_t size;
	const char *names;
} fixed_types[] = {
	{ 1, "char bool _Bool u8 s8 __u8 __s8 uint8_t int8_t u_int8_t u_char" },
	{ 2, "short u16 s16 __u16 __s16 __le16 __be16 uint16_t int16_t u_int16_t ushort umode_t" },
	{ 4, "int u32 s32 __u32 __s32 __le32 __be32 uint32_t int32_t u_int32_t uint" },
	{ 4, "enum pid_t uid_t gid_t dev_t gfp_t" },
	{ 8, "u64 s64 __u64 __s64 __le64 __be64 uint64_t int64_t u_int64_t" },
	{ 8, "loff_t ktime_t time64_t" },
};

static bool is_among(struct span word, const char *names)
{
	for (struct span rest = span_of(names); rest.size;) {
		struct span name = text_take_word(&rest);

		if (name.size == word.size && memcmp(name.data, word.data, word.size) == 0)
			return true;
	}
	return false;
}

static uint32_t fixed_size(struct span word)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixed_types); i++)
		if (is_among(word, fixed_types[i].names))
			return fixed_types[i].size;
	return 0;
}

struct c_type c_type_named(struct span name, unsigned int long_size)
{
	struct span words = text_take_until(&name, '['), base = span_of(""), word;
	struct c_type type = { 0 };
	bool is_unsigned = false;
	unsigned int longs = 0;

	while ((word = take_token(&words)).size) {
		if (is_char(word, "*"))
			type.is_pointer = true;
		else if (span_equals(word, "unsigned"))
			is_unsigned = true;
		else if (span_equals(word, "long"))
			longs++;
		else if (!base.size &&
			 !is_among(word, "const volatile signed __data_loc __rel_loc"))
			base = word;
	}
	type.is_long =
		type.is_pointer || longs == 1 || is_among(base, "size_t ssize_t ulong uintptr_t");
	type.is_char = span_equals(base, "char") && !is_unsigned && !type.is_pointer;
	if (type.is_long)
		type.size = long_size;
	else if (longs)
		type.size = 8;
	else
		type.size = fixed_size(base.size ? base : span_of("int"));
	return type;
}
