// SPDX-License-Identifier: MIT
#include "perf/survey/survey.h"

#include <stdlib.h>

#include "perf/file/open.h"
#include "perf/records/stored_symbols.h"
#include "perf/survey/runs.h"
#include "perf/survey/state.h"
#include "perf/survey/threads.h"

static uint64_t losses_so_far(const struct trace *trace)
{
	uint64_t losses = 0;

	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
		losses += trace->cpu_stats[cpu].losses;
	return losses;
}

static int count_times_recorded(struct context *ctx, const struct attrs *attrs,
				const struct event_types *types)
{
	unsigned int *times = allocate(ctx, types->all.count, sizeof(*times));

	for (size_t i = 0; times && i < attrs->all.count; i++) {
		struct event_type *type = attrs->all.items[i].event_type;

		if (type && type->format && ++times[type->index] > type->times_recorded)
			type->times_recorded = times[type->index];
	}
	free(times);
	return times ? 0 : -1;
}

/* Says how much of each event the file has: all hits, or only some tasks' or CPUs'. */
static void describe_event_types(const struct survey *survey, uint64_t losses)
{
	struct file_findings *own = &survey->found->files[survey->index];
	const struct perf_file *file = survey->file;
	const struct attrs *attrs = &file->attrs;
	bool has_holes = switch_chain_is_broken(&survey->chain, losses, file->command.filters);

	for (size_t i = 0; i < attrs->all.count; i++) {
		const struct attr *attr = &attrs->all.items[i];
		bool is_switch = attr->format && attr->format->role == ROLE_SWITCH, is_partial;
		struct event_type *type = attr->event_type;

		survey->found->samples[SKIP_NONE] += attr->samples;
		if (!type)
			continue;
		is_partial = (attr->target ? attr->target : file->target) == TARGET_TASKS ||
			     (is_switch && has_holes && type->times_recorded == 1) ||
			     (is_switch && own->switch_records && !own->switches_are_cpu_wide);
		type->samples += attr->samples;
		type->is_thinned |= attr_is_thinned(attr);
		type->is_partial |= is_partial;
		own->has_partial_switches |= is_switch && attr->samples && is_partial;
		own->has_all_switches |=
			is_switch && attr->samples && !is_partial && !attr_is_thinned(attr);
	}
	own->adds_switches = own->switch_records && !own->has_all_switches;
	survey->trace->lacks_cpus |=
		attrs->buffers_are_per_cpu && attrs->buffers < file->online_cpus;
}

/* Moves what the file has on a CPU to the trace, and to the file's own findings. */
static int take_cpu(struct survey *survey, uint32_t cpu)
{
	struct file_findings *own = &survey->found->files[survey->index];
	struct cpu_span span =
		own->adds_switches ? survey->switch_spans[cpu] : (struct cpu_span){ 0 };
	struct cpu_stats *stats = &survey->stats[cpu];

	survey->has_cpus |=
		cpu != NO_CPU && (stats->events || survey->switch_spans[cpu].last_time ||
				  loss_at_end(&survey->found->loss, cpu));
	survey->switch_spans[cpu] = (struct cpu_span){ 0 };
	if (stats->events) {
		span.first_time = span.last_time ? MIN(span.first_time, stats->first_time)
						 : stats->first_time;
		span.last_time = MAX(span.last_time, stats->last_time);
	} else if (!span.last_time) {
		return 0;
	}
	span.cpu = cpu;
	own->first_time =
		own->spans.count ? MIN(own->first_time, span.first_time) : span.first_time;
	own->last_time = MAX(own->last_time, span.last_time);
	cpu_stats_add(&survey->trace->cpu_stats[cpu], stats);
	*stats = (struct cpu_stats){ 0 };
	return array_push(survey->ctx, &own->spans, span);
}

static int conclude_file(struct survey *survey, uint64_t losses)
{
	struct file_findings *own = &survey->found->files[survey->index];
	uint64_t overwritten_until = overwrite_finish(&survey->overwrite, survey->stats);
	struct perf_file *file = survey->file;
	struct trace *trace = survey->trace;
	bool lacks_part;

	/* `perf record` closes every round of reading its buffers, the last one too. */
	if (file->is_pipe && file->command.is_known && survey->saw_round &&
	    survey->digest_at_last_round != survey->digest)
		file->damage.is_unfinished = true;
	if (perf_file_check_data_files(file) < 0 ||
	    count_times_recorded(survey->ctx, &file->attrs, &trace->types) < 0)
		return -1;
	describe_event_types(survey, losses);
	own->digest = survey->digest;
	lacks_part = own->has_all_switches ? survey->chain.holes_at_start
					   : survey->chain.record_holes_at_start;
	own->follows_gap = overwritten_until || lacks_part;
	if (lacks_part && !overwritten_until && own->run != survey->index)
		add_warning(survey->ctx, WARNING_PART_MISSING,
			    "a part of the run seems to be missing before %.300s, so the trace has "
			    "a gap there; give all the parts",
			    file->input.name);
	survey->found->overwritten_until = MAX(survey->found->overwritten_until, overwritten_until);
	for (uint32_t cpu = 0; cpu <= NO_CPU; cpu = next_queue(cpu, trace->cpu_count))
		if (take_cpu(survey, cpu) < 0)
			return -1;
	if (own->spans.count)
		trace->first_time = trace->last_time ? MIN(trace->first_time, own->first_time)
						     : own->first_time;
	trace->last_time = MAX(trace->last_time, own->last_time);
	return 0;
}

static int survey_file(struct survey *survey, uint16_t index)
{
	const struct source *source = survey->source;
	struct kernel_image kernel_before = source->symbols->image;
	struct perf_file *file = source->files[index];
	uint64_t losses = losses_so_far(survey->trace);
	struct findings *found = survey->found;

	survey->file = file;
	survey->index = index;
	survey->digest = 0;
	survey->saw_round = false;
	survey->chain = (struct switch_chain){ .cpus = survey->chain.cpus, .file = index };
	if (!runs_continues(source, index))
		loss_begin_run(&found->loss, index);
	found->files[index].run = found->loss.run;
	found->loss.all.restated = add_saturating(found->loss.all.restated, file->stated_loss);
	/* Each file describes the tasks anew, which must not change what came before it. */
	if (survey->trace->last_time)
		found->tasks.found_at = MIN(add_saturating(survey->trace->last_time, 1),
					    file->start ? file->start : UINT64_MAX);
	if (!runs_continues(source, index) &&
	    tasks_begin_run(survey->ctx, &found->tasks, index, file->start) < 0)
		return -1;
	if (survey_build_ids(survey, buffer_span(&file->build_ids)) < 0 ||
	    stored_symbols_read(survey->ctx, file, source->symbols) < 0 ||
	    survey_walk(survey) < 0 || runs_check_kernel(source, index, &kernel_before) < 0 ||
	    conclude_file(survey, losses_so_far(survey->trace) - losses +
					  (found->loss.pending.count != 0)) < 0)
		return -1;
	buffer_free(&file->stored_symbols);
	found->tasks.runs.items[found->tasks.run].adds_switches |=
		found->files[index].adds_switches;
	if (index + 1 < source->file_count && runs_continues(source, index + 1))
		return 0;
	if (payload_threads_end_run(survey->ctx, &survey->seen_threads, &found->tasks) < 0)
		return -1;
	return loss_end_run(&found->loss, index + 1 == source->file_count,
			    add_saturating(survey->trace->last_time, 2));
}

static int describe_switches(struct survey *survey)
{
	struct trace *trace = survey->trace;
	bool adds_switches = false;

	for (size_t i = 0; i < survey->source->file_count; i++) {
		const struct file_findings *own = &survey->found->files[i];

		adds_switches |= own->adds_switches;
		trace->lacks_switches |= own->has_partial_switches && !own->adds_switches;
	}
	if (!adds_switches)
		return 0;
	trace->has_gaps = true;
	trace->added_switches = event_types_add_switch(survey->ctx, &trace->types);
	return trace->added_switches ? 0 : -1;
}

static int conclude(struct survey *survey)
{
	const struct source *source = survey->source;
	struct findings *found = survey->found;
	bool records_missing = found->loss.lost_records || survey->trace->lost;
	struct context *ctx = survey->ctx;

	for (size_t i = 0; i < source->file_count; i++)
		records_missing |= source->files[i]->attrs.has_backward;
	for (uint32_t cpu = 0; survey->trace->kept_stats && cpu < survey->trace->cpu_count; cpu++)
		survey->trace->kept_stats[cpu].losses = survey->trace->cpu_stats[cpu].losses;
	if (runs_join(source, found) < 0)
		return -1;
	if (lanes_lay_out(ctx, &found->lanes, survey->trace,
			  survey->has_cpus || losses_so_far(survey->trace)) < 0 ||
	    order_finish(ctx, &found->order) < 0 ||
	    callchains_finish(ctx, &found->callchains) < 0 ||
	    tasks_play(ctx, &found->tasks, survey->needs_maps ? source->symbols->maps : NULL) < 0 ||
	    threads_build(ctx, survey->trace, &found->tasks, &survey->seen_threads,
			  records_missing) < 0 ||
	    describe_switches(survey) < 0)
		return perf_file_blame(source->files[0]);
	return 0;
}

static bool has_user_addresses(const struct source *source)
{
	for (size_t file = 0; file < source->file_count; file++) {
		const struct attrs *attrs = &source->files[file]->attrs;

		for (const struct attr *attr = attrs->all.items;
		     attr < attrs->all.items + attrs->all.count; attr++)
			if (attr->skip == SKIP_NONE &&
			    (!attr_has_payloads(attr) ||
			     (source->options->stacks &&
			      (attr->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)))))
				return true;
	}
	return false;
}

static int prepare_to_count_kept(const struct source *source)
{
	if (!filter_is_set(source->filter))
		return 0;
	for (size_t file = 0; file < source->file_count; file++) {
		const struct attrs *attrs = &source->files[file]->attrs;

		for (struct attr *attr = attrs->all.items;
		     attr < attrs->all.items + attrs->all.count; attr++)
			attr->is_kept = attr->event_type &&
					filter_keeps_type(source->filter, attr->event_type);
	}
	source->trace->kept_stats = allocate(source->ctx, NO_CPU + 1, sizeof(struct cpu_stats));
	return source->trace->kept_stats ? 0 : -1;
}

static int survey_files(struct survey *survey)
{
	const struct source *source = survey->source;
	struct findings *found = survey->found;

	found->files = allocate(source->ctx, source->file_count, sizeof(*found->files));
	found->loss = (struct lost_events){ .ctx = source->ctx,
					    .trace = source->trace,
					    .order = &found->order };
	found->tasks.keeps_renames = source->filter->comm != NULL;
	if (!found->files || !survey->stats || !survey->switch_spans || !survey->chain.cpus ||
	    order_init(source->ctx, &found->order) < 0 || prepare_to_count_kept(source) < 0)
		return -1;
	for (uint16_t i = 0; i < source->file_count; i++)
		if (survey_file(survey, i) < 0)
			return perf_file_blame(source->files[i]);
	return conclude(survey);
}

int survey_records(const struct source *source, struct findings *found)
{
	struct context *ctx = source->ctx;
	struct survey survey = {
		.ctx = ctx,
		.source = source,
		.trace = source->trace,
		.found = found,
		.needs_maps = has_user_addresses(source),
		.stats = allocate(ctx, NO_CPU + 1, sizeof(*survey.stats)),
		.switch_spans = allocate(ctx, NO_CPU + 1, sizeof(*survey.switch_spans)),
		.chain.cpus = allocate(ctx, NO_CPU + 1, sizeof(struct chain_end)),
	};
	int status = survey_files(&survey);

	free(survey.stats);
	free(survey.switch_spans);
	free(survey.chain.cpus);
	free(survey.overwrite.bytes);
	payload_threads_free(&survey.seen_threads);
	counters_free(&survey.counters);
	return status;
}

void findings_free(struct findings *found, size_t file_count)
{
	for (size_t i = 0; found->files && i < file_count; i++)
		free(found->files[i].spans.items);
	free(found->files);
	order_free(&found->order);
	tasks_free(&found->tasks);
	callchains_free(&found->callchains);
	loss_free(&found->loss);
	lanes_free(&found->lanes);
}
