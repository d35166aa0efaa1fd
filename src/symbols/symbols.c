// SPDX-License-Identifier: MIT
#include "symbols/symbols.h"

#include <stdlib.h>

int symbols_init(struct context *ctx, struct symbols *symbols, const struct dso_options *options)
{
	if (options->symfs && strcmp(options->symfs, "auto") != 0 &&
	    strcmp(options->symfs, "none") != 0)
		symbols->symfs = options->symfs;
	symbols->shows_lines = options->source_lines;
	symbols->stack_seed = table_new_seed(symbols);
	symbols->maps = maps_new(ctx);
	symbols->dsos = symbols->maps ? dsos_new(ctx, options) : NULL;
	if (symbols->dsos)
		symbols->jit = jit_new(ctx, symbols->dsos, symbols->maps, options->source_lines);
	return symbols->jit ? 0 : -1;
}

int symbols_reset_counts(struct context *ctx, struct symbols *symbols)
{
	free(symbols->frame_counts);
	symbols->frame_counts =
		allocate(ctx, dsos_count(symbols->dsos) + 1, sizeof(struct frame_count));
	return symbols->frame_counts ? 0 : -1;
}

struct dso_report symbols_describe(const struct symbols *symbols, uint32_t dso)
{
	struct dso_report report = dso_describe(symbols->dsos, dso);

	jit_describe(symbols->jit, dso, &report);
	return report;
}

void symbols_free(struct symbols *symbols)
{
	kernel_image_free(&symbols->image);
	ksyms_free(&symbols->kernel);
	jit_free(symbols->jit);
	maps_free(symbols->maps);
	dsos_free(symbols->dsos);
	free(symbols->frame_counts);
}
