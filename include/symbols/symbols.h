// SPDX-License-Identifier: MIT
/* All that turns an address into a name. The reader adds what the recording says. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "symbols/kernel_image.h"
#include "symbols/maps.h"

/* Zeroed, it is empty. */
struct symbols {
	struct kernel_image image;
	struct ksyms kernel;
	struct maps maps;
};

void symbols_free(struct symbols *symbols);

#endif
