// SPDX-License-Identifier: MIT
#include "trace/c_types.h"

#include "trace/c_tokens.h"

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
