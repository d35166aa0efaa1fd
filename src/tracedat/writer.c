// SPDX-License-Identifier: MIT
#include "tracedat/writer.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/warning.h"
#include "tracedat/events/perf.h"
#include "tracedat/events/stacks.h"
#include "tracedat/events/switches.h"
#include "tracedat/file/container.h"

struct tracedat {
	struct writer writer;
	const struct writer_setup *setup;
	const struct trace *trace;
	struct stored_formats formats;
	struct used_symbols symbols;
	struct cpu_buffers buffers;
	struct draft draft;
	struct container container;
	struct added_events added;
	struct stack_events stacks;
	struct perf_events perf;
	struct switch_events switches;
};

static struct tracedat *tracedat_of(struct writer *writer)
{
	return container_of(writer, struct tracedat, writer);
}

static int write_recorded(struct tracedat *dat, const struct event *event)
{
	if (!dat->added.draft)
		return cpu_buffers_add(&dat->buffers, event->cpu, event->time, event->payload);
	return draft_add(&dat->draft, (struct draft_place){ event->time, event->cpu, false },
			 event->payload, NULL);
}

static int write_detail(struct tracedat *dat, const struct event *event)
{
	dat->writer.outcome.wanted_kernel_symbols |=
		event->detail->kernel.depth || event->detail->in_kernel;
	return stack_events_write(&dat->stacks, event) < 0
		       ? -1
		       : perf_events_write_counters(&dat->perf, event);
}

/*
 * Rows of the outgoing thread that follow a switch put it back on KernelShark's CPU plot. trace-cmd
 * needs them there, so one more row follows. --stack-rows is for KernelShark, and puts them first.
 */
static int write_switch_with_detail(struct tracedat *dat, const struct event *event)
{
	const struct event_detail *detail = event->detail;

	if (dat->setup->options->stack_rows)
		return write_detail(dat, event) < 0 ? -1 : write_recorded(dat, event);
	if (write_recorded(dat, event) < 0)
		return -1;
	if (!detail->kernel.depth && !detail->user.depth && !detail->counter_count)
		return 0;
	return write_detail(dat, event) < 0 ? -1 : perf_events_write_running(&dat->perf, event);
}

static NO_INLINE int write_any_tracepoint(struct tracedat *dat, const struct event *event)
{
	const struct format *format = event->type->format;

	if (dat->formats.has_divisors &&
	    formats_check_event(&dat->formats, &dat->writer, dat->setup, event) < 0)
		return -1;
	dat->writer.outcome.wanted_kernel_symbols |= format->symbol_need != SYMBOLS_NOT_NEEDED;
	if (format->symbol_need && used_symbols_add_fields(dat->setup->ctx, &dat->symbols, event,
							   dat->trace->big_endian) < 0)
		return -1;
	if (event->detail && format->role == ROLE_SWITCH)
		return write_switch_with_detail(dat, event);
	if (write_recorded(dat, event) < 0)
		return -1;
	return event->detail ? write_detail(dat, event) : 0;
}

static int write_tracepoint(struct writer *writer, const struct event *event)
{
	struct tracedat *dat = tracedat_of(writer);

	if (unlikely(!FAST_PATHS || event->detail || dat->added.draft ||
		     event->type->format->symbol_need))
		return write_any_tracepoint(dat, event);
	return cpu_buffers_add(&dat->buffers, event->cpu, event->time, event->payload);
}

static int write_sample(struct writer *writer, const struct event *event)
{
	struct tracedat *dat = tracedat_of(writer);

	return perf_events_write_sample(&dat->perf, event) < 0 ? -1 : write_detail(dat, event);
}

static int write_switch(struct writer *writer, const struct context_switch *change)
{
	return switch_events_write(&tracedat_of(writer)->switches, change);
}

static int write_gap(struct writer *writer, const struct gap *gap)
{
	return perf_events_write_gap(&tracedat_of(writer)->perf, gap);
}

static int write_loss(struct writer *writer, const struct loss *loss)
{
	struct tracedat *dat = tracedat_of(writer);

	if (!dat->added.draft)
		cpu_buffers_add_loss(&dat->buffers, loss->cpu, loss->count);
	else if (draft_add_loss(&dat->draft, loss->cpu, loss->count) < 0)
		return -1;
	return loss->is_at_end ? perf_events_write_lost(&dat->perf, loss) : 0;
}

static void advise_on_scheduling(struct context *ctx, const struct selection *selection)
{
	const struct event_type *switches = selection_find(selection, "sched", "sched_switch");

	if (switches && selection->trace->lacks_switches)
		add_warning(
			ctx, WARNING_SWITCH_PER_TASK,
			"sched_switch was recorded per task or filtered, so KernelShark's bars and "
			"boxes can be false; %s",
			trace_cure_for_switches(selection->trace));
	/* For latency, KernelShark takes waking, or else wakeup_new, or else wakeup. */
	if (selection_find(selection, "sched", "sched_wakeup") &&
	    selection_find(selection, "sched", "sched_wakeup_new") &&
	    !selection_find(selection, "sched", "sched_waking"))
		add_warning(
			ctx, WARNING_NO_WAKING,
			"with sched_wakeup_new but no sched_waking, KernelShark draws no latency "
			"for ordinary wake-ups; %s",
			selection->filter->patterns.count ? "filter sched_wakeup_new out too"
							  : "add --event '!sched_wakeup_new'");
}

static void advise_on_name(struct context *ctx, const struct output *output)
{
	if (!output_is_stream(output) && !text_ends_with(output->name, ".dat"))
		add_warning(ctx, WARNING_OUTPUT_NAME,
			    "KernelShark opens only names that end in .dat; rename the trace "
			    "to " PATH_TO_FIT ".dat",
			    output->name);
}

static bool has_rows(const struct stored_format *format)
{
	return format && format->written;
}

/* Once the extents are sized. */
static int begin_file(struct tracedat *dat, bool symbols_are_known)
{
	uint64_t pages_start;

	if (container_begin(dat->setup->ctx, &dat->container, symbols_are_known, &pages_start) < 0)
		return -1;
	return extents_plan(&dat->buffers.extents, pages_start);
}

static int write_draft(struct tracedat *dat)
{
	stack_events_count_frames(&dat->stacks);
	/* The draft needs their memory. */
	stack_events_free(&dat->stacks);
	frame_texts_free(&dat->perf.places);
	if (dat->added.has_unknown_thread || trace_has_gaps(dat->trace))
		dat->container.sources.unknown_tid = unknown_row_tid(&dat->added);
	draft_size_extents(&dat->draft);
	if (begin_file(dat, true) < 0 || draft_play(&dat->draft, unknown_row_tid(&dat->added)) < 0)
		return -1;
	draft_free(&dat->draft);
	return 0;
}

static int finish(struct writer *writer)
{
	struct tracedat *dat = tracedat_of(writer);

	if ((dat->added.draft && write_draft(dat) < 0) || cpu_buffers_finish(&dat->buffers) < 0 ||
	    container_write(dat->setup->ctx, &dat->container) < 0)
		return -1;
	advise_on_scheduling(dat->setup->ctx, dat->setup->selection);
	advise_on_name(dat->setup->ctx, dat->setup->output);
	if (!dat->setup->options->stack_rows &&
	    (has_rows(dat->stacks.kernel_stack) || has_rows(dat->stacks.user_stack)))
		writer->outcome.hint =
			"these stacks suit trace-cmd; to see them in KernelShark, add "
			"--kernelshark";
	for (size_t i = 0; i < dat->formats.all.count; i++)
		if (writer_count_added(writer, dat->setup, dat->formats.all.items[i]->name,
				       dat->formats.all.items[i]->written) < 0)
			return -1;
	return 0;
}

static void free_writer(struct writer *writer)
{
	struct tracedat *dat = tracedat_of(writer);

	container_free(&dat->container);
	cpu_buffers_free(&dat->buffers);
	used_symbols_free(&dat->symbols);
	stack_events_free(&dat->stacks);
	frame_texts_free(&dat->perf.places);
	formats_free(&dat->formats);
	format_free(dat->switches.own_format);
	buffer_free(&dat->added.payload);
	draft_free(&dat->draft);
	free(writer->outcome.added.items);
	free(dat);
}

static bool may_use_symbols(const struct tracedat *dat)
{
	for (size_t i = 0; dat->symbols.symbols->all.count && i < dat->formats.all.count; i++)
		if (dat->formats.all.items[i]->recorded &&
		    dat->formats.all.items[i]->recorded->symbol_need)
			return true;
	return false;
}

/*
 * The page size and each CPU's place in the file depend on the events, and the survey has not seen
 * those that are added. Nor has it looked for payloads that a format would divide by zero.
 */
static bool needs_draft(const struct tracedat *dat)
{
	for (size_t i = 0; i < dat->formats.all.count; i++)
		if (dat->formats.all.items[i]->is_added &&
		    dat->formats.all.items[i] != dat->perf.lost)
			return true;
	return dat->formats.has_divisors || dat->trace->lane_count;
}

static int prepare(struct tracedat *dat)
{
	struct context *ctx = dat->setup->ctx;
	const struct trace *trace = dat->trace;
	struct extents *extents = &dat->buffers.extents;

	dat->buffers.cpus = allocate(ctx, trace->cpu_count, sizeof(struct cpu_buffer));
	extents->cpus = allocate(ctx, trace->cpu_count, sizeof(struct extent));
	if (!dat->buffers.cpus || !extents->cpus ||
	    formats_store_recorded(&dat->formats, &dat->writer, dat->setup) < 0 ||
	    perf_events_declare_samples(&dat->perf, &dat->added) < 0 ||
	    stack_events_declare(&dat->stacks, &dat->added, &dat->symbols) < 0 ||
	    perf_events_declare_others(&dat->perf) < 0 ||
	    switch_events_declare(&dat->switches, &dat->added) < 0)
		return -1;
	if (needs_draft(dat)) {
		dat->added.draft = &dat->draft;
		return draft_init(ctx, &dat->draft, &dat->buffers);
	}
	extents_size_by_stats(extents, trace->kept_stats ? trace->kept_stats : trace->cpu_stats,
			      !filter_picks_threads(dat->setup->selection->filter),
			      trace->lost != 0);
	return begin_file(dat, !may_use_symbols(dat));
}

static struct writer *open_writer(const struct writer_setup *setup)
{
	struct tracedat *dat = allocate(setup->ctx, 1, sizeof(*dat));
	const struct trace *trace = setup->trace;

	if (!dat)
		return NULL;
	dat->writer = (struct writer){
		.tracepoint = write_tracepoint,
		.sample = write_sample,
		.context_switch = write_switch,
		.gap = write_gap,
		.loss = write_loss,
		.finish = finish,
		.free = free_writer,
		.stack_cache = setup->options->short_stacks ? &dat->stacks.short_stacks.cache
							    : &dat->stacks.frames.cache,
	};
	dat->setup = setup;
	dat->trace = trace;
	dat->symbols = (struct used_symbols){ .symbols = &setup->symbols->kernel,
					      .long_size = trace->long_size };
	dat->added = (struct added_events){ .setup = setup,
					    .formats = &dat->formats,
					    .buffers = &dat->buffers,
					    .payload.big_endian = trace->big_endian };
	dat->buffers.extents = (struct extents){
		.ctx = setup->ctx,
		.output = setup->output,
		.cpu_count = trace->cpu_count,
		.layout = { 0, trace->long_size, trace->big_endian, setup->time_shift },
		.compression = setup->options->compression,
	};
	dat->container = (struct container){
		.sources = { trace, setup->clock, &dat->formats, &dat->symbols, 0 },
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
	.takes = TAKES_STACK_ROWS | TAKES_COMPRESSION | TAKES_FILE_VERSION,
	.open = open_writer,
};
