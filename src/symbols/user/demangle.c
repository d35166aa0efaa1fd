// SPDX-License-Identifier: MIT
#include "symbols/user/demangle.h"

/* Without this, libiberty.h declares a basename() that clashes with glibc's. */
#define HAVE_DECL_BASENAME 1
/* Debian keeps libiberty's headers in a folder of their own. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#include <fnmatch.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_MANGLED_BYTES KIB(4)
#define MOST_PRINTED_BYTES KIB(256)

typedef int demangle_function(const char *name, int options, demangle_callbackref print,
			      void *printout);

struct printout {
	char text[MOST_NAME_BYTES + 8]; /* a little more shows that it must be cut */
	size_t size;                    /* of all that was printed */
	jmp_buf too_long;
};

/* Back references let a short name print without end, and only longjmp() can stop libiberty. */
static void print(const char *text, size_t size, void *opaque)
{
	struct printout *out = opaque;
	const size_t room = sizeof(out->text) - 1;

	if (size && out->size < room)
		memcpy(out->text + out->size, text, MIN(size, room - out->size));
	out->size += size;
	out->text[MIN(out->size, room)] = '\0';
	if (out->size > MOST_PRINTED_BYTES)
		longjmp(out->too_long, 1);
}

/* Without options there are no parameters and no hash, and libiberty limits its recursion. */
static bool call_demangler(demangle_function *function, const char *name, struct printout *out)
{
	out->size = 0;
	if (setjmp(out->too_long))
		return false;
	return function(name, DMGL_NO_OPTS, print, out) && out->size;
}

/*
 * A binder, "G" with a count in base 62 and "_", follows the "F" of a function type or the "D" of a
 * trait object. libiberty counts up to it even where it prints nothing.
 */
static bool has_huge_rust_binder(const char *name)
{
	for (const char *at = strchr(name + 1, 'G'); at; at = strchr(at + 1, 'G')) {
		size_t digits = 0;

		if (at[-1] != 'F' && at[-1] != 'D')
			continue;
		while (at[1 + digits] != '_' && is_word_char(at[1 + digits]))
			digits++;
		if (digits > 2 && at[1 + digits] == '_')
			return true;
	}
	return false;
}

/*
 * libiberty searches the operand of a pack expansion without printing, so print() cannot stop it.
 * With plain operators of the same length in their places, it prints what it would search.
 */
static bool has_huge_pack(const char *name, struct printout *out)
{
	static const char *const swaps[][2] = { { "Dp", "VK" }, { "sp", "ng" }, { "sZ", "ng" } };
	char plain[MOST_MANGLED_BYTES];
	bool has_pack = false;

	memcpy(plain, name, strlen(name) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(swaps); i++) {
		for (char *at = plain; (at = strstr(at, swaps[i][0])); has_pack = true)
			memcpy(at, swaps[i][1], 2);
	}
	return has_pack && !call_demangler(cplus_demangle_v3_callback, plain, out) &&
	       out->size > MOST_PRINTED_BYTES;
}

static bool try_demangling(const char *name, struct printout *out)
{
	if (name[0] != '_' || strnlen(name, MOST_MANGLED_BYTES) == MOST_MANGLED_BYTES)
		return false;
	if (name[1] == 'R')
		return !has_huge_rust_binder(name) &&
		       call_demangler(rust_demangle_callback, name, out);
	if (name[1] != 'Z')
		return false;
	/* Rust's older names are also valid in C++, where they keep their hash and escapes. */
	return call_demangler(rust_demangle_callback, name, out) ||
	       (!has_huge_pack(name, out) && call_demangler(cplus_demangle_v3_callback, name, out));
}

/* Rust's older names end in a hash. */
bool is_rust_symbol(const char *name)
{
	return strncmp(name, "_R", 2) == 0 || fnmatch("_ZN*17h????????????????E*", name, 0) == 0;
}

char *copy_escaped(struct context *ctx, const char *text, enum escaping escaping, size_t most)
{
	char *start = copy_text(ctx, text, strnlen(text, most + 4)), *copy = NULL;
	struct buffer escaped = { 0 };

	if (!start)
		return NULL;
	buffer_put_escaped(&escaped, start, escaping);
	if (escaped.size > most) {
		escaped.size = utf8_size_within(buffer_span(&escaped), most - strlen("..."));
		buffer_put_text(&escaped, "...");
	}
	if (buffer_check(ctx, &escaped) == 0)
		copy = copy_text(ctx, escaped.data, escaped.size);
	buffer_free(&escaped);
	free(start);
	return copy;
}

const char *demangle(struct context *ctx, struct demangler *demangler, const char *name)
{
	uint32_t known = table_get(&demangler->by_address, (uintptr_t)name);
	struct printout out;
	char *shown;

	if (known != NO_INDEX)
		return demangler->names.items[known];
	if (!try_demangling(name, &out))
		snprintf(out.text, sizeof(out.text), "%.*s", (int)sizeof(out.text) - 1, name);
	if (demangler->suffix)
		strncat(out.text, demangler->suffix, sizeof(out.text) - 1 - strlen(out.text));
	shown = copy_escaped(ctx, out.text, ESCAPE_FOR_TERMINAL, MOST_NAME_BYTES);
	if (!shown || array_push(ctx, &demangler->names, shown) < 0) {
		free(shown);
		return NULL;
	}
	if (table_set(ctx, &demangler->by_address, (uintptr_t)name, demangler->names.count - 1) < 0)
		return NULL;
	return shown;
}

void demangler_free(struct demangler *demangler)
{
	for (size_t i = 0; i < demangler->names.count; i++)
		free(demangler->names.items[i]);
	free(demangler->names.items);
	table_free(&demangler->by_address);
}
