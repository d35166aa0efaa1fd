// SPDX-License-Identifier: MIT
/* The kallsyms text of a trace.dat: only the symbols that its events refer to. */
#ifndef TRACEDAT_FILE_KALLSYMS_H
#define TRACEDAT_FILE_KALLSYMS_H

#include "symbols/kernel/ksyms.h"
#include "trace/event.h"

/* Zero it and set the first two members. */
struct used_symbols {
	const struct ksyms *symbols;
	unsigned int long_size;

	bool all_used;
	bool *is_used; /* by symbol; NULL until one is */
	/* Addresses that no symbol covers. */
	ARRAY(uint64_t) strays;
	struct table stray_index;
	bool too_many_strays;
};

/* Notes that a viewer will look this address up. */
MUST_CHECK int used_symbols_add(struct context *ctx, struct used_symbols *used, uint64_t address);
/* The same for the fields that a tracepoint's format prints as symbols. */
MUST_CHECK int used_symbols_add_fields(struct context *ctx, struct used_symbols *used,
				       const struct event *event, bool big_endian);
void used_symbols_put(struct buffer *out, struct used_symbols *used);
void used_symbols_free(struct used_symbols *used);

#endif
