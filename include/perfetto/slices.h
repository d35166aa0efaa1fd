// SPDX-License-Identifier: MIT
/* Writes matched calls as slices, on the tracks of their threads and CPUs. */
#ifndef PERFETTO_SLICES_H
#define PERFETTO_SLICES_H

#include "perfetto/calls.h"
#include "perfetto/packets.h"

/* `calls` is finished. With `keep_apart`, a thread's slices get a track beside its usual one. */
MUST_CHECK int slices_write(struct packets *packets, const struct tracked_pair *pairs,
			    const struct sorter *calls, bool keep_apart);

#endif
