// SPDX-License-Identifier: MIT
#include "tracedat/writer.h"

#include <stdlib.h>

#include "base/text.h"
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
	struct cpu_stats *measured; /* by CPU: what the dry run found, if there was one */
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

static int write_detail(struct tracedat *dat, const struct event *event)
{
	dat->writer.wanted_kernel_symbols |=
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
		return write_detail(dat, event) < 0 ? -1
						    : cpu_buffers_add(&dat->buffers, event->cpu,
								      event->time, event->payload);
	if (cpu_buffers_add(&dat->buffers, event->cpu, event->time, event->payload) < 0)
		return -1;
	if (!detail->kernel.depth && !detail->user.depth && !detail->counter_count)
		return 0;
	return write_detail(dat, event) < 0 ? -1 : perf_events_write_running(&dat->perf, event);
}

static NO_INLINE int write_any_tracepoint(struct tracedat *dat, const struct event *event)
{
	const struct format *format = event->type->format;

	if (dat->buffers.dry_run &&
	    formats_check_event(&dat->formats, &dat->writer, dat->setup, event) < 0)
		return -1;
	dat->writer.wanted_kernel_symbols |= format->symbol_need != SYMBOLS_NOT_NEEDED;
	if (format->symbol_need && used_symbols_add_fields(dat->setup->ctx, &dat->symbols, event,
							   dat->trace->big_endian) < 0)
		return -1;
	if (event->detail && format->role == ROLE_SWITCH)
		return write_switch_with_detail(dat, event);
	if (cpu_buffers_add(&dat->buffers, event->cpu, event->time, event->payload) < 0)
		return -1;
	return event->detail ? write_detail(dat, event) : 0;
}

static int write_tracepoint(struct writer *writer, const struct event *event)
{
	struct tracedat *dat = tracedat_of(writer);

	if (unlikely(!FAST_PATHS || event->detail || dat->buffers.dry_run ||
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

	cpu_buffers_add_loss(&dat->buffers, loss);
	/* The extents have room for this one more event on each CPU, without its being measured. */
	return loss->is_at_end && !dat->buffers.dry_run ? perf_events_write_lost(&dat->perf, loss)
							: 0;
}

static void advise_on_scheduling(struct context *ctx, const struct selection *selection)
{
	const struct event_type *switches = selection_find(selection, "sched", "sched_switch");

	if (switches && selection->trace->lacks_switches)
		add_warning(
			ctx, WARNING_SWITCH_PER_TASK,
			"sched_switch was recorded per task or filtered, so the trace shows tasks "
			"leaving a CPU but not coming back, and KernelShark's bars and boxes can "
			"be false; record with `perf record --switch-events`, or with -a");
	/* For latency, KernelShark takes waking, or else wakeup_new, or else wakeup. */
	if (selection_find(selection, "sched", "sched_wakeup") &&
	    selection_find(selection, "sched", "sched_wakeup_new") &&
	    !selection_find(selection, "sched", "sched_waking"))
		add_warning(
			ctx, WARNING_NO_WAKING,
			"with sched_wakeup_new but no sched_waking, KernelShark draws no latency "
			"for ordinary wake-ups; record with `perf record -e sched:sched_waking`, "
			"or convert with --event '!sched_wakeup_new'");
}

static void advise_on_name(struct context *ctx, const struct output *output)
{
	struct buffer word = { 0 };

	if (output_is_stream(output) || text_ends_with(output->name, ".dat"))
		return;
	buffer_put_shell_word(&word, output->name);
	add_warning(ctx, WARNING_OUTPUT_NAME,
		    "KernelShark opens only names that end in .dat; rename it with `mv %s %s.dat`",
		    buffer_text(&word), buffer_text(&word));
	buffer_free(&word);
}

static bool has_rows(const struct stored_format *format)
{
	return format && format->written;
}

static int finish(struct writer *writer)
{
	struct tracedat *dat = tracedat_of(writer);

	if (stack_events_count_frames(&dat->stacks) < 0 || cpu_buffers_finish(&dat->buffers) < 0 ||
	    container_write(dat->setup->ctx, &dat->container) < 0)
		return -1;
	advise_on_scheduling(dat->setup->ctx, dat->setup->selection);
	advise_on_name(dat->setup->ctx, dat->setup->output);
	if (!dat->setup->options->stack_rows &&
	    (has_rows(dat->stacks.kernel_stack) || has_rows(dat->stacks.user_stack)))
		writer->hint = "these stacks suit trace-cmd; to see them in KernelShark, add "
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
	free(dat->measured);
	free(writer->added.items);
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

/* `stats` are of the events that will be written, or unless they `are_exact`, of more. */
static int begin_file(struct tracedat *dat, const struct cpu_stats *stats, bool are_exact)
{
	const struct trace *trace = dat->trace;
	struct extents *extents = &dat->buffers.extents;
	uint64_t pages_start;
	size_t largest = 0;

	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		largest = MAX(largest, stats[cpu].largest_payload);
	extents->layout = (struct page_layout){ page_size_for(largest), trace->long_size,
						trace->big_endian, dat->setup->time_shift };
	extents->stats = stats;
	extents->stats_are_exact = are_exact;
	if (container_begin(dat->setup->ctx, &dat->container,
			    dat->measured || !may_use_symbols(dat), &pages_start) < 0)
		return -1;
	return extents_plan(extents, pages_start);
}

static int end_dry_run(struct writer *writer)
{
	struct tracedat *dat = tracedat_of(writer);

	memset(dat->buffers.cpus, 0, dat->trace->cpu_count * sizeof(*dat->buffers.cpus));
	for (size_t i = 0; i < dat->formats.all.count; i++)
		dat->formats.all.items[i]->written = 0;
	dat->buffers.dry_run = NULL;
	writer->end_dry_run = NULL;
	if (dat->added.has_unknown_thread || trace_has_gaps(dat->trace))
		dat->container.sources.unknown_tid = row_tid(&dat->added, UNKNOWN_THREAD);
	/* The counts of frames start afresh with the next pass. */
	if (stack_events_count_frames(&dat->stacks) < 0)
		return -1;
	return begin_file(dat, dat->measured, true);
}

/*
 * The page size and each CPU's place in the file depend on the events, and the survey has not seen
 * those that are added. Nor has it looked for payloads that a format would divide by zero.
 */
static bool needs_dry_run(const struct tracedat *dat)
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

	dat->buffers.cpus = allocate(ctx, trace->cpu_count, sizeof(struct cpu_buffer));
	if (!dat->buffers.cpus ||
	    formats_store_recorded(&dat->formats, &dat->writer, dat->setup) < 0 ||
	    perf_events_declare_samples(&dat->perf, &dat->added) < 0 ||
	    stack_events_declare(&dat->stacks, &dat->added, &dat->symbols) < 0 ||
	    perf_events_declare_others(&dat->perf) < 0 ||
	    switch_events_declare(&dat->switches, &dat->added) < 0)
		return -1;
	if (!needs_dry_run(dat))
		return begin_file(dat, trace->kept_stats ? trace->kept_stats : trace->cpu_stats,
				  !filter_picks_threads(dat->setup->selection->filter));
	dat->writer.end_dry_run = end_dry_run;
	dat->buffers.dry_run = dat->measured =
		allocate(ctx, trace->cpu_count, sizeof(*dat->measured));
	return dat->measured ? 0 : -1;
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
		.has_loss = trace->lost != 0,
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
