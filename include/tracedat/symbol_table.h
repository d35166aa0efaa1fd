// SPDX-License-Identifier: MIT
/* The kallsyms text of a trace.dat: only the symbols that its events refer to. */
#ifndef TRACEDAT_SYMBOL_TABLE_H
#define TRACEDAT_SYMBOL_TABLE_H

#include "trace/symbols.h"

void symbol_table_put(struct buffer *out, struct symbols *symbols);

#endif
