// SPDX-License-Identifier: MIT
/* The writer that finds where threads waited, and for whom. It writes no file itself. */
#ifndef WAITS_WRITER_H
#define WAITS_WRITER_H

#include "waits/findings.h"

/* Its `finish` completes `findings`, which the caller frees whatever the result. */
struct writer *waits_open(struct findings *findings, const struct writer_setup *setup);

#endif
