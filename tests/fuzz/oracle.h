// SPDX-License-Identifier: MIT
/* Readers of the output that share no code with the writers. They abort on a malformed file. */
#ifndef FUZZ_ORACLE_H
#define FUZZ_ORACLE_H

#include "base/bytes.h"

#define EVENT_IDS 65536

/* Decodes each CPU's pages with kbuffer. Returns the events, and counts them by their id. */
uint64_t oracle_read_tracedat(struct span file, uint64_t counts[EVENT_IDS]);
/* Returns the ftrace events. */
uint64_t oracle_read_perfetto(struct span file);

#endif
