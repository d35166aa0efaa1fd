// SPDX-License-Identifier: MIT
/* The trace's packets, which gather in memory and are written in large pieces. */
#ifndef PERFETTO_PACKETS_H
#define PERFETTO_PACKETS_H

#include "base/workers.h"
#include "trace/writer.h"

struct packets {
	const struct writer_setup *setup;
	struct buffer out;
	uint64_t written;
	struct job_ring writes;
};

void packets_init(struct packets *packets, const struct writer_setup *setup);
/* Starts a TracePacket in `out`, with the machine's id. Give the result to packets_end(). */
size_t packets_begin(struct packets *packets);
/* The same, for a packet that is sorted by its time. */
size_t packets_begin_at(struct packets *packets, uint64_t time);
/* Ends the packet, and writes when enough has gathered. */
MUST_CHECK int packets_end(struct packets *packets, size_t start);
/* Writes what remains. */
MUST_CHECK int packets_finish(struct packets *packets);
void packets_free(struct packets *packets);

#endif
