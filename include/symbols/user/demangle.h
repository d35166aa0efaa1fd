// SPDX-License-Identifier: MIT
/* Turns the names in symbol tables and DWARF into text that a person can read and safely print. */
#ifndef SYMBOLS_USER_DEMANGLE_H
#define SYMBOLS_USER_DEMANGLE_H

#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"

#define MOST_NAME_BYTES KIB(1)

/* The names that were asked for so far. Zeroed, it is empty. */
struct demangler {
	struct table by_address;
	ARRAY(char *) names;
	const char *suffix; /* for each of them, or NULL */
};

/*
 * Gives `name` demangled if it is of C++ or Rust, escaped, and cut to MOST_NAME_BYTES. The work is
 * done once for each address, so `name` must neither move nor change until demangler_free(), which
 * also frees the result.
 */
const char *demangle(struct context *ctx, struct demangler *demangler, const char *name);
void demangler_free(struct demangler *demangler);
bool is_rust_symbol(const char *name);

/* An escaped copy of `text`, cut to `most` bytes between two characters. The caller frees it. */
char *copy_escaped(struct context *ctx, const char *text, enum escaping escaping, size_t most);

#endif
