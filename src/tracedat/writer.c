// SPDX-License-Identifier: MIT
#include "tracedat/writer.h"

#include <stdlib.h>

#include "tracedat/container.h"

struct writer {
	struct sink sink;
	struct page *pages; /* each CPU's open one */
	struct extents extents;
	struct container container;
};

static NO_INLINE int write_any_event(struct writer *writer, const struct event *event)
{
	const struct page_layout *layout = &writer->extents.layout;
	struct page *page = &writer->pages[event->cpu];
	uint8_t *memory;

	if (!event->lost && page_add(page, event, layout->big_endian))
		return 0;
	page_close(page, layout);
	memory = extents_next_page(&writer->extents, event->cpu);
	if (!memory)
		return -1;
	page_open(page, layout, memory, event);
	if (!page_add(page, event, layout->big_endian))
		return fail(writer->extents.ctx, ERROR_INPUT,
			    "it has a larger event than when it was surveyed");
	return 0;
}

static int write_event(struct sink *sink, const struct event *event)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	if (!event->lost &&
	    page_add_short(&writer->pages[event->cpu], event, writer->extents.layout.big_endian))
		return 0;
	return write_any_event(writer, event);
}

static int finish(struct sink *sink)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	for (uint32_t cpu = 0; cpu < writer->extents.trace->cpu_count; cpu++)
		page_close(&writer->pages[cpu], &writer->extents.layout);
	if (extents_finish(&writer->extents) < 0)
		return -1;
	return container_write(writer->extents.ctx, &writer->container);
}

static void free_writer(struct sink *sink)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	container_free(&writer->container);
	extents_free(&writer->extents);
	free(writer->pages);
	free(writer);
}

static struct page_layout choose_layout(const struct trace *trace)
{
	size_t largest = trace->largest_added_payload;

	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		largest = MAX(largest, trace->census[cpu].largest_payload);
	return (struct page_layout){ page_size_for(largest), trace->long_size, trace->big_endian };
}

struct sink *tracedat_writer_new(struct context *ctx, struct trace *trace, struct output *output,
				 const struct tracedat_options *options)
{
	struct writer *writer = allocate(ctx, 1, sizeof(*writer));
	uint64_t pages_start;

	if (!writer)
		return NULL;
	writer->sink = (struct sink){ write_event, finish, free_writer };
	writer->extents = (struct extents){
		.ctx = ctx,
		.output = output,
		.trace = trace,
		.layout = choose_layout(trace),
		.compression = options->compression,
	};
	writer->container = (struct container){
		.trace = trace,
		.extents = &writer->extents,
		.version = options->version,
	};
	writer->pages = allocate(ctx, trace->cpu_count, sizeof(*writer->pages));
	if (writer->pages && container_begin(ctx, &writer->container, &pages_start) == 0 &&
	    extents_plan(&writer->extents, pages_start) == 0)
		return &writer->sink;
	free_writer(&writer->sink);
	return NULL;
}
