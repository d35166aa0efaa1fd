// SPDX-License-Identifier: MIT
#include "symbols/symbols.h"

void symbols_free(struct symbols *symbols)
{
	kernel_image_free(&symbols->image);
	ksyms_free(&symbols->kernel);
	maps_free(&symbols->maps);
}
