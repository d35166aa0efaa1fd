// SPDX-License-Identifier: MIT
/* The trace's packets, which gather in memory and are written in large pieces. */
#ifndef PERFETTO_PACKETS_H
#define PERFETTO_PACKETS_H

#include "trace/writer.h"

struct packets {
	const struct writer_setup *setup;
	struct buffer out;
};

/* Starts a TracePacket in `out`, with the machine's id. Give the result to packets_end(). */
size_t packets_begin(struct packets *packets);
/* The same, for a packet that is sorted by its time. */
size_t packets_begin_at(struct packets *packets, uint64_t time);
/* Ends the packet, and writes when enough has gathered. */
MUST_CHECK int packets_end(struct packets *packets, size_t start);
MUST_CHECK int packets_flush(struct packets *packets);

#endif
