// SPDX-License-Identifier: MIT
/* Writes a trace as trace-cmd's trace.dat. */
#ifndef TRACEDAT_WRITER_H
#define TRACEDAT_WRITER_H

#include "trace/writer.h"

extern const struct writer_type tracedat_writer;

#endif
