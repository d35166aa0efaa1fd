// SPDX-License-Identifier: MIT
/* Tracks that belong to no thread or CPU, and the slices and values on them. */
#ifndef PERFETTO_TRACKS_H
#define PERFETTO_TRACKS_H

#include "perfetto/packets.h"

/* Perfetto shows the tracks for slices that have one name as one, stacked where they overlap. */
MUST_CHECK int tracks_declare(struct packets *packets, uint64_t uuid, const char *name,
			      bool is_counter);
MUST_CHECK int tracks_begin_slice(struct packets *packets, uint64_t uuid, uint64_t time,
				  const char *category, const char *name);
MUST_CHECK int tracks_end_slice(struct packets *packets, uint64_t uuid, uint64_t time);
MUST_CHECK int tracks_mark_instant(struct packets *packets, uint64_t uuid, uint64_t time,
				   const char *category, const char *name);
MUST_CHECK int tracks_set_counter(struct packets *packets, uint64_t uuid, uint64_t time,
				  uint64_t value);

#endif
