// SPDX-License-Identifier: MIT
#include "tracedat/writer.h"

#include <stdlib.h>

#include "tracedat/advice.h"
#include "tracedat/perf_events.h"
#include "tracedat/stack_events.h"

static struct tracedat *tracedat_of(struct writer *writer)
{
	return container_of(writer, struct tracedat, writer);
}

static NO_INLINE int write_any_tracepoint(struct tracedat *dat, const struct event *event)
{
	/* After a switch, a stack would put the outgoing thread back on KernelShark's CPU plot. */
	bool stacks_lead = event->type->format->role == ROLE_SWITCH;

	if (event->type->format->symbol_need &&
	    used_symbols_add_fields(dat->setup->ctx, &dat->symbols, event, dat->trace->big_endian) <
		    0)
		return -1;
	if (event->detail && stacks_lead && stack_events_write(dat, event) < 0)
		return -1;
	if (cpu_buffers_add(&dat->buffers, event->cpu, event->time, event->payload) < 0)
		return -1;
	return event->detail && !stacks_lead ? stack_events_write(dat, event) : 0;
}

static int write_tracepoint(struct writer *writer, const struct event *event)
{
	struct tracedat *dat = tracedat_of(writer);

	if (dat->lost)
		dat->buffers.cpus[event->cpu].running =
			thread_running_after(event, dat->trace->big_endian);
	if (unlikely(!FAST_PATHS || event->detail || event->type->format->symbol_need))
		return write_any_tracepoint(dat, event);
	return cpu_buffers_add(&dat->buffers, event->cpu, event->time, event->payload);
}

static int write_sample(struct writer *writer, const struct event *event)
{
	struct tracedat *dat = tracedat_of(writer);

	dat->buffers.cpus[event->cpu].running = event->tid;
	return sample_event_write(dat, event) < 0 ? -1 : stack_events_write(dat, event);
}

static int note_loss(struct writer *writer, const struct loss *loss)
{
	struct cpu_buffer *buffer = &tracedat_of(writer)->buffers.cpus[loss->cpu];

	buffer->lost = add_saturating(buffer->lost, loss->count);
	buffer->lost_at = loss->time;
	return 0;
}

static int count_added_events(struct tracedat *dat)
{
	for (size_t i = 0; i < dat->formats.all.count; i++) {
		const struct stored_format *format = dat->formats.all.items[i];

		if (format->written &&
		    array_push(dat->setup->ctx, &dat->writer.added,
			       (struct added_count){ format->name, format->written }) < 0)
			return -1;
	}
	return 0;
}

static int finish(struct writer *writer)
{
	struct tracedat *dat = tracedat_of(writer);

	for (uint32_t cpu = 0; cpu < dat->trace->cpu_count; cpu++)
		if (dat->buffers.cpus[cpu].lost && lost_event_write(dat, cpu) < 0)
			return -1;
	if (cpu_buffers_finish(&dat->buffers) < 0 ||
	    container_write(dat->setup->ctx, &dat->container) < 0)
		return -1;
	writer->wanted_kernel_symbols |= dat->symbols.any_wanted;
	tracedat_advise(dat->setup);
	return count_added_events(dat);
}

static void free_writer(struct writer *writer)
{
	struct tracedat *dat = tracedat_of(writer);

	container_free(&dat->container);
	cpu_buffers_free(&dat->buffers);
	used_symbols_free(&dat->symbols);
	formats_free(&dat->formats);
	free(writer->added.items);
	free(dat);
}

static bool survey_counted_all(const struct tracedat *dat)
{
	for (size_t i = 0; i < dat->trace->types.all.count; i++)
		if (!dat->trace->types.all.items[i]->format)
			return false;
	return !filter_is_set(dat->setup->selection->filter) && !dat->kernel_stack &&
	       !dat->user_stack;
}

static int begin_file(struct writer *writer)
{
	struct tracedat *dat = tracedat_of(writer);
	const struct trace *trace = dat->trace;
	struct extents *extents = &dat->buffers.extents;
	size_t largest = dat->largest_added_payload;
	uint64_t pages_start;

	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		largest = MAX(largest, trace->cpu_stats[cpu].largest_payload);
	extents->layout =
		(struct page_layout){ page_size_for(largest), trace->long_size, trace->big_endian };
	extents->stats = trace->cpu_stats;
	extents->stats_are_exact = survey_counted_all(dat);
	writer->tracepoint = write_tracepoint;
	writer->sample = write_sample;
	writer->loss = note_loss;
	if (container_begin(dat->setup->ctx, &dat->container, &pages_start) < 0)
		return -1;
	return extents_plan(extents, pages_start);
}

static int look_at_event(struct writer *writer, const struct event *event)
{
	struct tracedat *dat = tracedat_of(writer);

	return formats_check_event(&dat->formats, writer, dat->setup, event);
}

static int look_at_loss(struct writer *writer, const struct loss *loss)
{
	(void)writer;
	(void)loss;
	return 0;
}

static int prepare(struct tracedat *dat)
{
	dat->buffers.cpus =
		allocate(dat->setup->ctx, dat->trace->cpu_count, sizeof(struct cpu_buffer));
	if (!dat->buffers.cpus ||
	    formats_store_recorded(&dat->formats, &dat->writer, dat->setup) < 0 ||
	    sample_events_declare(dat) < 0 || stack_events_declare(dat) < 0 ||
	    lost_event_declare(dat) < 0)
		return -1;
	if (!dat->formats.has_divisors)
		return begin_file(&dat->writer);
	dat->writer.tracepoint = dat->writer.sample = look_at_event;
	dat->writer.loss = look_at_loss;
	dat->writer.end_dry_run = begin_file;
	return 0;
}

static struct writer *open_writer(const struct writer_setup *setup)
{
	struct tracedat *dat = allocate(setup->ctx, 1, sizeof(*dat));
	const struct trace *trace = setup->trace;

	if (!dat)
		return NULL;
	dat->writer = (struct writer){ .finish = finish, .free = free_writer };
	dat->setup = setup;
	dat->trace = trace;
	dat->symbols = (struct used_symbols){ .symbols = &setup->symbols->kernel,
					      .long_size = trace->long_size };
	dat->buffers.payload.big_endian = trace->big_endian;
	dat->buffers.extents = (struct extents){
		.ctx = setup->ctx,
		.output = setup->output,
		.cpu_count = trace->cpu_count,
		.has_loss = trace->lost != 0,
		.compression = setup->options->compression,
	};
	dat->container = (struct container){
		.sources = { trace, setup->clock, &dat->formats, &dat->symbols },
		.extents = &dat->buffers.extents,
		.version = setup->options->file_version,
	};
	if (prepare(dat) == 0)
		return &dat->writer;
	free_writer(&dat->writer);
	return NULL;
}

const struct writer_type tracedat_writer = {
	.name = "tracedat",
	.title = "trace.dat",
	.suffixes = (const char *const[]){ ".dat", NULL },
	.takes = TAKES_SAMPLES | TAKES_COMPRESSION | TAKES_FILE_VERSION,
	.takes_stacks = true,
	.open = open_writer,
};
