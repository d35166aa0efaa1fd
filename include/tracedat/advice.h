// SPDX-License-Identifier: MIT
/* Warnings for a trace.dat that is right, and will still mislead in KernelShark. */
#ifndef TRACEDAT_ADVICE_H
#define TRACEDAT_ADVICE_H

#include "trace/writer.h"

void tracedat_advise(const struct writer_setup *setup);

#endif
