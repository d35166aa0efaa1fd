// SPDX-License-Identifier: MIT
/*
 * Readers name an address after the nearest symbol below it, however far, except that the highest
 * symbol matches only itself. So the table ends in a stop, and an address that no symbol covers
 * gets an entry of its own, named as readers print an unknown address.
 */
#include "tracedat/symbol_table.h"

#include <inttypes.h>

static void put_stop(struct buffer *out, uint64_t address)
{
	buffer_printf(out, "%016" PRIx64 " t [unknown]\n", address);
}

static void put_stray(struct buffer *out, uint64_t address)
{
	buffer_printf(out, "%016" PRIx64 " t 0x%" PRIx64 "\n", address, address);
}

static void put_symbol(struct buffer *out, const struct symbols *symbols,
		       const struct symbol *symbol)
{
	buffer_printf(out, "%016" PRIx64 " %c %s", symbol->address, symbol->type,
		      symbols_text(symbols, symbol->name));
	if (symbol->module != NO_INDEX)
		buffer_printf(out, "\t[%s]", symbols_text(symbols, symbol->module));
	buffer_put_text(out, "\n");
}

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void symbol_table_put(struct buffer *out, struct symbols *symbols)
{
	/* Where the uncovered addresses are not all known, every gap is closed by a stop instead.
	 */
	bool close_gaps = symbols->all_used || symbols->too_many_strays;
	size_t strays = close_gaps ? 0 : symbols->strays.count, stray = 0;
	const struct symbol *last = NULL;

	array_sort(&symbols->strays, by_value);
	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct symbol *symbol = &symbols->all.items[i];

		if (!symbol->used && !symbols->all_used)
			continue;
		for (; stray < strays && symbols->strays.items[stray] < symbol->address; stray++)
			if (last)
				put_stray(out, symbols->strays.items[stray]);
		if (close_gaps && last && last->end != symbol->address)
			put_stop(out, last->end);
		/* preemptirq's events print _stext plus an offset, and readers look that name up.
		 */
		if (symbols->all_used && symbol->address == symbols->stext)
			buffer_printf(out, "%016" PRIx64 " T _stext\n", symbols->stext);
		put_symbol(out, symbols, symbol);
		last = symbol;
	}
	if (!last)
		return;
	if (stray == strays)
		put_stop(out, last->end);
	for (; stray < strays; stray++)
		put_stray(out, symbols->strays.items[stray]);
}
