// SPDX-License-Identifier: MIT
/* Rewords what libtraceevent cannot print, or misprints, and keeps its meaning. */
#ifndef TRACEDAT_FORMATS_REWRITE_H
#define TRACEDAT_FORMATS_REWRITE_H

#include "trace/format/format.h"

/* Appends what follows "print fmt:". Text that needs no rewriting keeps its bytes. */
void rewrite_print_fmt(struct buffer *out, const struct format *format);

#endif
