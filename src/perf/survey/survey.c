// SPDX-License-Identifier: MIT
#include "perf/survey/survey.h"

#include <stdlib.h>

#include "base/warning.h"
#include "perf/file/open.h"
#include "perf/survey/records.h"
#include "perf/survey/stream.h"
#include "threads/list.h"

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
	struct coverage *own = &survey->coverage[survey->index];
	const struct perf_file *file = survey->file;
	const struct attrs *attrs = &file->attrs;
	bool has_holes = switch_chain_is_broken(&survey->chain, losses, file->command.filters);

	for (size_t i = 0; i < attrs->all.count; i++) {
		const struct attr *attr = &attrs->all.items[i];
		bool is_switch = attr->format && attr->format->role == ROLE_SWITCH, is_partial;
		struct event_type *type = attr->event_type;

		survey->tally->samples[SKIP_NONE] += attr->samples;
		if (!type)
			continue;
		is_partial =
			(attr->target ? attr->target : file->target) == TARGET_TASKS ||
			(is_switch && has_holes && type->times_recorded == 1) ||
			(is_switch && survey->switch_records && !own->plan->switches_are_cpu_wide);
		type->samples += attr->samples;
		type->is_thinned |= attr_is_thinned(attr);
		type->is_partial |= is_partial;
		own->has_partial_switches |= is_switch && attr->samples && is_partial;
		own->has_filtered_switches |=
			is_switch && attr->samples &&
			(attr_is_thinned(attr) || (has_holes && file->command.filters_fields));
		own->has_all_switches |=
			is_switch && attr->samples && !is_partial && !attr_is_thinned(attr);
	}
	/* A thread that stays on its CPU throughout has samples, and no switch record. */
	own->plan->adds_switches = !own->has_all_switches &&
				   (survey->switch_records ||
				    (attrs->has_switches && survey->source->options->switches &&
				     attrs_samples(attrs) && !survey->tally->switches_left_out));
	survey->trace->lacks_cpus |=
		attrs->buffers_are_per_cpu && attrs->buffers < file->online_cpus;
}

/* Moves what the file has on a CPU to the trace, and to the file's coverage. */
static int take_cpu(struct survey *survey, uint32_t cpu)
{
	struct coverage *own = &survey->coverage[survey->index];
	struct cpu_times times =
		own->plan->adds_switches ? survey->switch_times[cpu] : (struct cpu_times){ 0 };
	struct cpu_stats *stats = &survey->stats[cpu];

	survey->has_cpus |=
		cpu != NO_CPU && (stats->events || survey->switch_times[cpu].last_time ||
				  loss_at_end(&survey->plan->loss, cpu));
	survey->switch_times[cpu] = (struct cpu_times){ 0 };
	if (stats->events) {
		times.first_time = times.last_time ? MIN(times.first_time, stats->first_time)
						   : stats->first_time;
		times.last_time = MAX(times.last_time, stats->last_time);
	} else if (!times.last_time) {
		return 0;
	}
	times.cpu = cpu;
	own->first_time =
		own->cpus.count ? MIN(own->first_time, times.first_time) : times.first_time;
	own->last_time = MAX(own->last_time, times.last_time);
	cpu_stats_add(&survey->trace->cpu_stats[cpu], stats);
	*stats = (struct cpu_stats){ 0 };
	return array_push(survey->ctx, &own->cpus, times);
}

static int conclude_file(struct survey *survey, uint64_t losses)
{
	struct coverage *own = &survey->coverage[survey->index];
	uint64_t overwritten_until = overwrite_finish(&survey->overwrite, survey->stats);
	struct perf_file *file = survey->file;
	struct trace *trace = survey->trace;
	bool lacks_part;

	/* `perf record` closes every round of reading its buffers, the last one too. */
	if (file->is_pipe && file->command.is_known && survey->saw_round &&
	    survey->digest_at_last_round != survey->digest)
		file->damage.is_unfinished = true;
	if (stream_note_if_missed(file) < 0 || perf_file_check_data_files(file) < 0 ||
	    count_times_recorded(survey->ctx, &file->attrs, &trace->types) < 0)
		return -1;
	describe_event_types(survey, losses);
	own->plan->digest = survey->digest;
	lacks_part = own->has_all_switches ? survey->chain.holes_at_start
					   : survey->chain.record_holes_at_start;
	own->follows_missing_part = overwritten_until || lacks_part;
	if (lacks_part && !overwritten_until && own->plan->run != survey->index)
		add_warning(survey->ctx, WARNING_PART_MISSING,
			    "a part of the run seems to be missing before " PATH_TO_FIT
			    ", so the trace has "
			    "a gap there; give all the parts",
			    file->input.name);
	trace->overwritten_until = MAX(trace->overwritten_until, overwritten_until);
	trace->is_cut |= is_damaged(file) || file->is_killed || file->damage.is_unfinished;
	for (uint32_t cpu = 0; cpu <= NO_CPU; cpu = next_queue(cpu, trace->cpu_count))
		if (take_cpu(survey, cpu) < 0)
			return -1;
	if (own->cpus.count)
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
	struct replay_plan *plan = survey->plan;
	struct file_plan *own = &plan->files[index];
	bool is_last = index + 1 == source->file_count;

	survey->file = file;
	survey->index = index;
	survey->digest = survey->switch_records = 0;
	survey->saw_round = false;
	survey->chain = (struct switch_chain){ .cpus = survey->chain.cpus, .file = index };
	survey->coverage[index].plan = own;
	own->run = runs_continues(source, index) ? own[-1].run : index;
	if (own->run == index)
		loss_begin_run(&plan->loss, index);
	plan->loss.all.restated = add_saturating(plan->loss.all.restated, file->stated_loss);
	if (task_log_begin_file(&survey->tasks, index, own->run, file->start,
				survey->trace->last_time) < 0 ||
	    survey_walk(survey) < 0 || runs_check_kernel(source, index, &kernel_before) < 0 ||
	    conclude_file(survey, losses_so_far(survey->trace) - losses +
					  (plan->loss.pending.count != 0)) < 0)
		return -1;
	plan->history.runs.items[own->run].adds_switches |= own->adds_switches;
	if (!is_last && runs_continues(source, index + 1))
		return 0;
	if (history_end_run(&plan->history, own->run) < 0)
		return -1;
	return loss_end_run(&plan->loss, is_last, add_saturating(survey->trace->last_time, 2));
}

static int describe_switches(struct survey *survey)
{
	struct trace *trace = survey->trace;
	bool adds_switches = false;

	for (size_t i = 0; i < survey->source->file_count; i++) {
		const struct coverage *own = &survey->coverage[i];

		adds_switches |= own->plan->adds_switches;
		trace->lacks_switches |= own->has_partial_switches && !own->plan->adds_switches;
		trace->has_filtered_switches |=
			own->has_filtered_switches && !own->plan->adds_switches;
	}
	trace->has_unused_switches =
		survey->tally->switches_left_out && !survey->source->options->switches;
	if (!adds_switches)
		return 0;
	trace->added_switches = event_types_add_switch(survey->ctx, &trace->types);
	return trace->added_switches ? 0 : -1;
}

struct dso_origin survey_origin(const struct source *source)
{
	const struct perf_file *last = source->files[source->file_count - 1];
	const struct clock_data *clock = &last->clock;
	const struct trace *trace = source->trace;

	return (struct dso_origin){
		.host = trace->machine.host,
		.release = trace->machine.release,
		.architecture = trace->machine.architecture,
		.clock = trace->clock,
		.first_time = trace->first_time,
		.last_time = trace->last_time,
		.wall_at_last_time =
			clock->is_known ? clock->wall_time + (trace->last_time - clock->clock_time)
					: 0,
		.modified = last->input.modified,
		.owner = last->input.owner,
	};
}

static int conclude(struct survey *survey)
{
	const struct source *source = survey->source;
	struct replay_plan *plan = survey->plan;
	struct dso_origin origin = survey_origin(source);
	bool records_missing = plan->loss.lost_records || survey->trace->lost;
	struct context *ctx = survey->ctx;

	for (size_t i = 0; i < source->file_count; i++)
		records_missing |= source->files[i]->attrs.has_backward;
	for (uint32_t cpu = 0; survey->trace->kept_stats && cpu < survey->trace->cpu_count; cpu++)
		survey->trace->kept_stats[cpu].losses = survey->trace->cpu_stats[cpu].losses;
	dsos_set_origin(source->symbols->dsos, &origin);
	if (runs_join(source, survey->coverage, &plan->order) < 0)
		return -1;
	if (lanes_lay_out(ctx, &plan->lanes, survey->trace,
			  survey->has_cpus || losses_so_far(survey->trace)) < 0 ||
	    order_finish(ctx, &plan->order) < 0 || callchains_finish(ctx, &plan->callchains) < 0 ||
	    task_log_play(&survey->tasks) < 0 ||
	    threads_list(&plan->history, records_missing) < 0 || describe_switches(survey) < 0)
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

	if (!survey->plan->files || !survey->coverage || !survey->stats || !survey->switch_times ||
	    !survey->chain.cpus || order_init(source->ctx, &survey->plan->order) < 0 ||
	    prepare_to_count_kept(source) < 0)
		return -1;
	for (uint16_t i = 0; i < source->file_count; i++)
		if (survey_file(survey, i) < 0)
			return perf_file_blame(source->files[i]);
	return conclude(survey);
}

int survey_records(const struct source *source, struct replay_plan *plan, struct tally *tally)
{
	struct context *ctx = source->ctx;
	struct survey survey = {
		.ctx = ctx,
		.source = source,
		.trace = source->trace,
		.plan = plan,
		.tally = tally,
		.tasks = { .history = &plan->history,
			   .symbols = has_user_addresses(source) ? source->symbols : NULL },
		.coverage = allocate(ctx, source->file_count, sizeof(*survey.coverage)),
		.stats = allocate(ctx, NO_CPU + 1, sizeof(*survey.stats)),
		.switch_times = allocate(ctx, NO_CPU + 1, sizeof(*survey.switch_times)),
		.chain.cpus = allocate(ctx, NO_CPU + 1, sizeof(struct chain_end)),
	};
	int status;

	*plan = (struct replay_plan){
		.files = allocate(ctx, source->file_count, sizeof(*plan->files)),
		.history = { .ctx = ctx, .threads = &source->trace->threads },
		.loss = { .ctx = ctx, .trace = source->trace, .order = &plan->order },
	};
	status = survey_files(&survey);
	tally->marked_loss = plan->loss.marked;
	tally->unplaced_loss = plan->loss.unplaced;
	tally->filtered_by_bpf = plan->loss.filtered_by_bpf;
	for (size_t i = 0; survey.coverage && i < source->file_count; i++)
		free(survey.coverage[i].cpus.items);
	free(survey.coverage);
	free(survey.stats);
	free(survey.switch_times);
	free(survey.chain.cpus);
	free(survey.overwrite.bytes);
	task_log_free(&survey.tasks);
	counters_free(&survey.counters);
	return status;
}

void replay_plan_free(struct replay_plan *plan)
{
	free(plan->files);
	order_free(&plan->order);
	history_free(&plan->history);
	callchains_free(&plan->callchains);
	loss_free(&plan->loss);
	lanes_free(&plan->lanes);
}
