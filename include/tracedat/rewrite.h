// SPDX-License-Identifier: MIT
/* Puts what libtraceevent cannot print, or misprints, into words of the same meaning that it can.
 */
#ifndef TRACEDAT_REWRITE_H
#define TRACEDAT_REWRITE_H

#include "trace/format.h"

/* Appends what follows "print fmt:". Text that needs no rewriting keeps its bytes. */
void rewrite_print_fmt(struct buffer *out, const struct format *format);

#endif
