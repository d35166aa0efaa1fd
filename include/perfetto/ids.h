// SPDX-License-Identifier: MIT
/*
 * The numbers by which a trace refers to CPUs, packet sequences and tracks. Those of sequences and
 * tracks hold the machine's id, since the traces of several machines are joined with cat.
 */
#ifndef PERFETTO_IDS_H
#define PERFETTO_IDS_H

#include "trace/writer.h"

/* The trace processor refuses a file with a tracepoint on a higher CPU. */
#define MOST_FTRACE_CPUS 1024U
/* It aborts at any other mention of a higher CPU. */
#define MOST_CPUS 4096U
/* Perfetto calls every lane a CPU, so only its number can show that it is none. */
#define FIRST_LANE 1000U

static inline uint32_t real_cpu_count(const struct trace *trace)
{
	return trace->cpu_count - trace->lane_count;
}

/* Perfetto's number for a CPU or a lane. It may be past either limit. */
static inline uint32_t cpu_number(const struct trace *trace, uint32_t cpu)
{
	uint32_t real = real_cpu_count(trace);

	return cpu < real ? cpu : MAX(real, FIRST_LANE) + (cpu - real);
}

enum sequence {
	SEQUENCE_DURATIONS = 1,
	SEQUENCE_TRACKS,
	SEQUENCE_FIRST_SAMPLES /* and one more for each further event */
};

/* The low byte of `sequence`, then two of the machine, then the high byte of `sequence`. */
static inline uint32_t sequence_id(const struct writer_setup *setup, uint32_t sequence)
{
	return (sequence >> 8 << 24 ^ setup->options->machine_id << 8) | (sequence & 0xff);
}

enum track_kind {
	TRACK_DURATIONS = 1,
	TRACK_COUNTER,
	TRACK_PROCESS,
	TRACK_LOSS
};

/* A byte of the kind, four of the machine, and three of the index. */
static inline uint64_t track_uuid(const struct writer_setup *setup, enum track_kind kind,
				  size_t index)
{
	return (uint64_t)kind << 56 | (uint64_t)setup->options->machine_id << 24 | index;
}

#endif
