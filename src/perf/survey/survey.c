// SPDX-License-Identifier: MIT
#include "perf/survey/survey.h"

#include <stdlib.h>

#include "perf/file/open.h"
#include "perf/file/walk.h"
#include "perf/records/build_id.h"
#include "perf/survey/switch_chain.h"
#include "perf/survey/threads.h"

struct survey {
	struct context *ctx;
	const struct source *source;
	struct perf_file *file;
	struct trace *trace;
	struct findings *found;
	bool needs_maps;
	uint64_t digest;
	struct payload_threads seen_threads;
	struct switch_chain switches;
	uint64_t digest_at_last_round;
	bool saw_round;
};

static int check_borrowed(const struct survey *survey, const struct format *format,
			  struct span payload)
{
	if (format->flaw || format_fits(format, payload, survey->file->big_endian))
		return 0;
	return fail(survey->ctx, ERROR_WRONG_FORMATS,
		    "the formats from %s do not fit: there event %u is %s:%s, which cannot have a "
		    "payload of %zu bytes; take them from the boot that made the recording",
		    survey->source->options->formats_from, format->id, format->system, format->name,
		    payload.size);
}

static HOT_INLINE int survey_tracepoint(struct survey *survey, const struct sample *sample,
					bool in_step, bool big_endian)
{
	const struct format *format = sample->attr->format;

	if (unlikely(sample->attr->format_is_borrowed) &&
	    check_borrowed(survey, format, sample->payload) < 0)
		return -1;
	if (format->role == ROLE_SWITCH)
		switch_chain_follow(&survey->switches, sample, in_step, big_endian);
	return payload_threads_note(survey->ctx, &survey->seen_threads, sample, big_endian);
}

static HOT_INLINE int survey_converted(struct survey *survey, const struct sample *sample,
				       bool big_endian)
{
	struct cpu_stats *stats = &survey->trace->cpu_stats[sample->cpu];
	struct item item = sample_as_item(sample, 0);
	struct findings *found = survey->found;
	bool in_step;

	sample->attr->samples++;
	survey->digest = sample_digest(survey->digest, sample);
	if (unlikely(!stats->events))
		survey->trace->cpu_count = MAX(survey->trace->cpu_count, sample->cpu + 1);
	cpu_stats_count(stats, sample->time, sample->payload.size);
	if (unlikely(found->loss.pending.count) &&
	    loss_precedes(survey->ctx, &found->loss, survey->trace, &found->order, sample->cpu,
			  sample->time) < 0)
		return -1;
	in_step = order_in_step(&found->order, &item);
	if (unlikely(!in_step) && order_put_aside(survey->ctx, &found->order, item) < 0)
		return -1;
	return sample->attr->format ? survey_tracepoint(survey, sample, in_step, big_endian) : 0;
}

static NO_INLINE int survey_any_sample(struct survey *survey, struct span bytes)
{
	bool big_endian = survey->file->big_endian;
	struct findings *found = survey->found;
	struct sample sample;
	int skip = sample_decode(survey->ctx, &survey->file->attrs, bytes, big_endian, &sample);

	if (skip < 0)
		return -1;
	if (skip != SKIP_NONE) {
		found->samples[skip]++;
		return 0;
	}
	if (sample.callchain.size && !survey->source->options->stacks)
		found->callchains_left_out++;
	else if (sample.callchain.size &&
		 callchains_measure(survey->ctx, &found->callchains, &sample, big_endian) < 0)
		return -1;
	return survey_converted(survey, &sample, big_endian);
}

static int survey_map(struct survey *survey, const struct record *record)
{
	struct symbols *symbols = survey->source->symbols;
	struct mmap_record map;

	if (mmap_decode(survey->ctx, &survey->file->attrs, record, survey->file->big_endian, &map) <
	    0)
		return -1;
	if (map.is_kernel)
		return mmap_describe_kernel(survey->ctx, &map, &symbols->image);
	if (!map.is_user_code || !survey->needs_maps)
		return 0;
	return tasks_note_map(survey->ctx, &survey->found->tasks, survey->trace, &symbols->maps,
			      &map);
}

static void survey_build_ids(struct survey *survey, struct span entries)
{
	struct cursor cursor = cursor_over(entries, survey->file->big_endian);

	while (cursor.rest.size && !cursor.overrun) {
		struct build_id_entry entry = build_id_take_entry(&cursor);

		if (strcmp(entry.path, KERNEL_NAME) == 0)
			survey->source->symbols->image.build_id = entry.id;
	}
}

/* THREAD_MAP: u64 nr; { u64 pid; char comm[16] }[nr]. The pid is -1 for all threads. */
static void read_thread_map(struct perf_file *file, struct cursor body)
{
	uint64_t count = cursor_u64(&body);
	uint32_t first = (uint32_t)cursor_u64(&body);

	if (count && !body.overrun)
		file->target = first == UINT32_MAX ? TARGET_CPUS : TARGET_TASKS;
}

static bool is_known(uint32_t type)
{
	return type <= RECORD_LAST_KNOWN_OF_KERNEL || is_simpleperf_record(type) ||
	       (type >= RECORD_FIRST_OF_TOOL && type <= RECORD_LAST_KNOWN_OF_TOOL);
}

static NO_INLINE int survey_other(struct survey *survey, struct record record)
{
	struct cursor body = record_body(&record, survey->file->big_endian);
	struct attrs *attrs = &survey->file->attrs;
	struct findings *found = survey->found;
	struct context *ctx = survey->ctx;

	switch (record.type) {
	case RECORD_FINISHED_ROUND:
		survey->saw_round = true;
		survey->digest_at_last_round = survey->digest;
		return 0;
	case RECORD_COMM:
	case RECORD_FORK:
		return tasks_read(ctx, &found->tasks, survey->trace, attrs, &record);
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return survey_map(survey, &record);
	case RECORD_KSYMBOL:
		return ksymbol_read(ctx, body, &survey->source->symbols->image);
	case RECORD_BUILD_ID:
		survey_build_ids(survey, record.bytes);
		return 0;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		return loss_read(ctx, &found->loss, survey->trace, &found->order, attrs, &record);
	case RECORD_THROTTLE:
		found->throttles++;
		return 0;
	case RECORD_CALLCHAIN_DEFERRED:
		return survey->source->options->stacks
			       ? callchains_defer(ctx, &found->callchains, attrs, body)
			       : 0;
	case RECORD_ID_INDEX:
		return attrs_read_id_index(ctx, attrs, body);
	case RECORD_THREAD_MAP:
		read_thread_map(survey->file, body);
		return 0;
	default:
		if (!is_known(record.type))
			add_warning(ctx, WARNING_UNKNOWN_RECORDS,
				    "records of unknown type, such as %" PRIu32
				    ", were passed over",
				    record.type);
		return 0;
	}
}

static HOT_INLINE int visit(void *user, const struct record *record, bool big_endian)
{
	struct survey *survey = user;
	struct sample sample;

	if (unlikely(record->type != RECORD_SAMPLE))
		return survey_other(survey, *record);
	if (!sample_decode_plain(&survey->file->attrs.plain, record->bytes, big_endian, &sample))
		return survey_any_sample(survey, record->bytes);
	return survey_converted(survey, &sample, big_endian);
}

/* Says how much of each event the recording has: all hits, or only some tasks' or CPUs'. */
static void describe_event_types(const struct survey *survey)
{
	const struct perf_file *file = survey->file;
	const struct attrs *attrs = &file->attrs;
	uint64_t losses = 0;
	bool has_holes;

	for (uint32_t cpu = 0; cpu < survey->trace->cpu_count; cpu++)
		losses += survey->trace->cpu_stats[cpu].losses;
	has_holes = switch_chain_is_broken(&survey->switches, losses, file->command.filters);
	for (size_t i = 0; i < attrs->all.count; i++) {
		const struct attr *attr = &attrs->all.items[i];
		struct event_type *type = attr->event_type;

		survey->found->samples[SKIP_NONE] += attr->samples;
		if (!type)
			continue;
		type->samples += attr->samples;
		type->is_thinned |= attr_is_thinned(attr);
		type->is_partial |= (attr->target ? attr->target : file->target) == TARGET_TASKS ||
				    (attr->format && attr->format->role == ROLE_SWITCH &&
				     has_holes && type->times_recorded == 1);
	}
	survey->trace->lacks_cpus =
		attrs->buffers_are_per_cpu && attrs->buffers < file->online_cpus;
}

static int conclude(struct survey *survey)
{
	struct findings *found = survey->found;
	struct perf_file *file = survey->file;
	struct context *ctx = survey->ctx;
	struct trace *trace = survey->trace;

	/* `perf record` closes every round of reading its buffers, the last one too. */
	if (file->is_pipe && file->command.is_known && survey->saw_round &&
	    survey->digest_at_last_round != survey->digest)
		file->damage.is_unfinished = true;
	found->digest = survey->digest;
	if (loss_settle(ctx, &found->loss, trace, &found->order) < 0 ||
	    perf_file_check_data_files(file) < 0)
		return -1;
	describe_event_types(survey);
	if (order_finish(ctx, &found->order) < 0 ||
	    callchains_finish(ctx, &found->callchains) < 0 ||
	    tasks_play(ctx, &found->tasks,
		       survey->needs_maps ? &survey->source->symbols->maps : NULL) < 0)
		return -1;
	trace->deepest_kernel_stack = found->callchains.deepest_kernel;
	trace->deepest_user_stack = found->callchains.deepest_user;
	return threads_build(ctx, trace, &found->tasks, &survey->seen_threads,
			     trace->lost || file->attrs.has_backward);
}

static bool has_user_addresses(const struct attrs *attrs, bool stacks)
{
	for (size_t i = 0; i < attrs->all.count; i++) {
		const struct attr *attr = &attrs->all.items[i];

		if (attr->skip == SKIP_NONE && (attr->type != TYPE_TRACEPOINT ||
						(stacks && (attr->sample_type & SAMPLE_CALLCHAIN))))
			return true;
	}
	return false;
}

int survey_records(const struct source *source, struct findings *found)
{
	struct survey survey = {
		.ctx = source->ctx,
		.source = source,
		.file = source->file,
		.trace = source->trace,
		.found = found,
		.needs_maps = has_user_addresses(&source->file->attrs, source->options->stacks),
		.switches.next_tids = allocate(source->ctx, LIMIT_CPUS, sizeof(int32_t)),
	};
	int status = survey.switches.next_tids ? order_init(source->ctx, &found->order) : -1;

	found->loss.restated = source->file->stated_loss;
	survey_build_ids(&survey, buffer_span(&source->file->build_ids));
	if (status == 0)
		status = walk_records(source->file, "surveying", visit, &survey);
	if (status == 0)
		status = conclude(&survey);
	free(survey.switches.next_tids);
	payload_threads_free(&survey.seen_threads);
	return status;
}

void findings_free(struct findings *found)
{
	order_free(&found->order);
	tasks_free(&found->tasks);
	callchains_free(&found->callchains);
	loss_free(&found->loss);
}
