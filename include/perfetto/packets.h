// SPDX-License-Identifier: MIT
/* The trace's packets, which gather in memory and are written in large pieces. */
#ifndef PERFETTO_PACKETS_H
#define PERFETTO_PACKETS_H

#include "base/workers.h"
#include "perfetto/proto.h"
#include "trace/writer.h"

/* The trace processor refuses a file with a tracepoint on a higher CPU. */
#define MOST_FTRACE_CPUS 1024U
/* It aborts at any other mention of a higher CPU. */
#define MOST_CPUS 4096U
/* Perfetto calls every lane a CPU, so a high number shows that it is none. Many start lower. */
#define FIRST_LANE 1000U

/* Perfetto's number for a CPU or a lane. It may be past either limit. */
static inline uint32_t cpu_number(const struct trace *trace, uint32_t cpu)
{
	uint32_t real = trace_real_cpu_count(trace);
	uint32_t first_lane =
		MIN(FIRST_LANE, MOST_FTRACE_CPUS - MIN(trace->lane_count, MOST_FTRACE_CPUS));

	return cpu < real ? cpu : MAX(real, first_lane) + (cpu - real);
}

enum sequence {
	SEQUENCE_CALLS = 1,
	SEQUENCE_TRACKS,
	SEQUENCE_FIRST_SAMPLES /* and one more for each further event */
};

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
/* Says which sequence the open packet is of. */
void packets_put_sequence(struct packets *packets, uint32_t sequence);
/* Ends the packet, and writes when enough has gathered. */
MUST_CHECK int packets_end(struct packets *packets, size_t start);
/* Writes what remains. */
MUST_CHECK int packets_finish(struct packets *packets);
void packets_free(struct packets *packets);

#endif
