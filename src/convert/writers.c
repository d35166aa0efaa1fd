// SPDX-License-Identifier: MIT
#include "convert/writers.h"

#include "base/text.h"
#include "perfetto/writer.h"
#include "tracedat/writer.h"

const struct writer_type *const writer_types[] = { &tracedat_writer, &perfetto_writer, NULL };

const struct writer_type *writer_type_named(const char *name)
{
	const struct writer_type *const *type = writer_types;

	while (*type && strcmp((*type)->name, name) != 0)
		type++;
	return *type;
}

const struct writer_type *writer_type_for_output(const char *path)
{
	for (const struct writer_type *const *type = writer_types; *type; type++)
		for (const char *const *suffix = (*type)->suffixes; *suffix; suffix++)
			if (text_ends_with(path, *suffix))
				return *type;
	return writer_types[0];
}

const struct writer_type *writer_type_taking(enum writer_option option)
{
	const struct writer_type *const *type = writer_types;

	while (type[1] && !((*type)->takes & option))
		type++;
	return *type;
}
