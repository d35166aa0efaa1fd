// SPDX-License-Identifier: MIT
/* Writes a trace as Perfetto's protobuf, front to back. */
#ifndef PERFETTO_WRITER_H
#define PERFETTO_WRITER_H

#include "trace/writer.h"

extern const struct writer_type perfetto_writer;

#endif
