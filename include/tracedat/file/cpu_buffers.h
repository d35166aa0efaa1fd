// SPDX-License-Identifier: MIT
/* Each CPU's ring buffer, as it is filled: events go into pages, and pages into its extent. */
#ifndef TRACEDAT_FILE_CPU_BUFFERS_H
#define TRACEDAT_FILE_CPU_BUFFERS_H

#include "tracedat/file/extents.h"

struct cpu_buffer {
	struct page page;
	uint64_t lost; /* before the next event, which will carry the marker */
};

struct cpu_buffers {
	struct cpu_buffer *cpus;
	struct extents extents;
};

/* Makes room for an event whose payload has `size` bytes, and sets `*payload` to where they go. */
MUST_CHECK int cpu_buffers_reserve(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				   size_t size, uint8_t **payload);
MUST_CHECK int cpu_buffers_add_any(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				   struct span payload);

static HOT_INLINE int cpu_buffers_add(struct cpu_buffers *buffers, uint32_t cpu, uint64_t time,
				      struct span payload)
{
	struct cpu_buffer *buffer = &buffers->cpus[cpu];

	if (!buffer->lost &&
	    page_add_short(&buffer->page, time, payload, buffers->extents.layout.big_endian))
		return 0;
	return cpu_buffers_add_any(buffers, cpu, time, payload);
}

/* Adds to the loss that the CPU's next event will be marked with. */
void cpu_buffers_add_loss(struct cpu_buffers *buffers, uint32_t cpu, uint64_t count);

/* Closes the last pages, which makes each extent's size final. */
MUST_CHECK int cpu_buffers_finish(struct cpu_buffers *buffers);
void cpu_buffers_free(struct cpu_buffers *buffers);

#endif
