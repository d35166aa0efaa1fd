// SPDX-License-Identifier: MIT
/* The command line. `option_table` drives the parser and --help; a test holds the docs to it. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdio.h>

#include "convert/convert.h"

#define PROGRAM_VERSION "0.1.0"

struct options {
	struct conversion_options conversion;
	ARRAY(const char *) operands;
	const char *summary; /* or NULL */
	ARRAY(const char *) waits;
	bool quiet;
	bool strict;
	bool help;
	bool version;
	/* For each enum writer_option, by its bit: the option that was given for it, or NULL. */
	const struct option_entry *writer_options[WRITER_OPTION_COUNT];
};

struct option_entry {
	const char *name;
	char letter;              /* or 0 */
	bool clears;              /* its flag, in place of setting it */
	enum writer_option needs; /* of the writer; or 0 */
	const char *value_name;   /* NULL for a flag */
	const char *help;
	const char *heading; /* in --help, of the group that starts here; or NULL */
	/* Returns -1 with the error set, or says what is expected of a bad value. */
	int (*take)(struct context *ctx, struct options *options, const char *value);
	size_t flag_offset; /* with no `take`: of the bool in `struct options` that it sets */
};

/* Ends with an entry that has no name. */
extern const struct option_entry option_table[];

/* Fails with ERROR_USAGE on a mistake. Call options_free() whatever the result. */
MUST_CHECK int options_parse(struct context *ctx, struct options *options, int argc, char **argv);
void options_print_help(FILE *out);
void options_free(struct options *options);

#endif
