// SPDX-License-Identifier: MIT
/* The kinds of output. */
#ifndef CONVERT_WRITERS_H
#define CONVERT_WRITERS_H

#include "trace/writer.h"

/* The first is the default, and the last is NULL. */
extern const struct writer_type *const writer_types[];

/* NULL if there is none of that name. */
const struct writer_type *writer_type_named(const char *name);
const struct writer_type *writer_type_for_output(const char *path);
/* The first that takes the option. */
const struct writer_type *writer_type_taking(enum writer_option option);

#endif
