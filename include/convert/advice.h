// SPDX-License-Identifier: MIT
/* Warnings for a trace that is right and will still mislead. */
#ifndef CONVERT_ADVICE_H
#define CONVERT_ADVICE_H

#include "convert/convert.h"

/* Once all events are written. */
void give_advice(const struct conversion *conversion);

#endif
