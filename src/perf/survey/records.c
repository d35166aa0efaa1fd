// SPDX-License-Identifier: MIT
#include "perf/survey/records.h"

#include "base/warning.h"
#include "perf/file/walk.h"
#include "perf/records/stored_symbols.h"

static int survey_map(struct survey *survey, const struct record *record)
{
	struct symbols *symbols = survey->source->symbols;
	struct mmap_record map;

	if (mmap_decode(survey->ctx, &survey->file->attrs, record, survey->file->big_endian, &map) <
	    0)
		return -1;
	if (map.is_kernel)
		return mmap_describe_kernel(survey->ctx, &map, &symbols->image);
	return map.is_user_code ? task_log_add_map(&survey->tasks, &map) : 0;
}

static int survey_build_ids(struct survey *survey, struct span entries)
{
	struct cursor cursor = cursor_over(entries, survey->file->big_endian);
	struct symbols *symbols = survey->source->symbols;

	while (cursor.rest.size && !cursor.overrun) {
		struct build_id_entry entry = build_id_take_entry(&cursor);

		if (!entry.id.size)
			continue;
		if (strcmp(entry.path, KERNEL_NAME) == 0)
			symbols->image.build_id = entry.id;
		else if (survey->tasks.symbols &&
			 dsos_add_build_id(symbols->dsos, entry.path, &entry.id) < 0)
			return -1;
	}
	return 0;
}

static int count_switch(struct survey *survey, const struct switch_record *record)
{
	struct replay_plan *plan = survey->plan;

	survey->switch_records++;
	plan->files[survey->index].switches_are_cpu_wide |= record->is_cpu_wide;
	if (sightings_add(survey->ctx, &plan->history.sightings, survey->tasks.run, record->ids,
			  record->time, true) < 0)
		return -1;
	return plan->loss.pending.count ? loss_precedes(&plan->loss, record->cpu, record->time) : 0;
}

/* An exec and an exit also tell who runs, so they are put in order like the switch records. */
static int survey_who_runs(struct survey *survey, const struct record *record)
{
	struct replay_plan *plan = survey->plan;
	struct switch_record decoded;
	struct cpu_times *times;
	struct item item;
	int status;

	if (!survey->file->attrs.has_switches)
		return 0;
	status = switch_decode(survey->ctx, &survey->file->attrs, record, survey->file->big_endian,
			       &decoded);
	if (status < 0)
		return -1;
	if (!status || !survey->source->options->switches) {
		survey->tally->switches_left_out +=
			record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
		return 0;
	}
	if (decoded.kind <= SWITCH_OUT_PREEMPTED && count_switch(survey, &decoded) < 0)
		return -1;
	switch_chain_follow_record(&survey->chain, &decoded);
	times = &survey->switch_times[decoded.cpu];
	times->first_time = times->last_time ? MIN(times->first_time, decoded.time) : decoded.time;
	times->last_time = MAX(times->last_time, decoded.time);
	if (decoded.cpu != NO_CPU)
		survey->trace->cpu_count = MAX(survey->trace->cpu_count, decoded.cpu + 1);
	else if (lanes_note(survey->ctx, &plan->lanes, decoded.ids.tid, decoded.time, false) < 0)
		return -1;
	item = switch_as_item(&decoded, survey->index);
	return order_in_step(&plan->order, &item)
		       ? 0
		       : order_put_aside(survey->ctx, &plan->order, item);
}

static int survey_task(struct survey *survey, const struct record *record)
{
	struct task_record task;
	int status = task_decode(survey->ctx, &survey->file->attrs, record,
				 survey->file->big_endian, &task);

	if (status < 0 || (status > 0 && task_log_add_task(&survey->tasks, &task) < 0))
		return -1;
	return survey_who_runs(survey, record);
}

/*
 * THROTTLE: u64 time, id, stream_id. Since Linux 6.16 the whole group of that event is stopped
 * with it, and simpleperf does not record which events it grouped.
 */
static void survey_throttle(struct survey *survey, struct cursor body)
{
	const struct attrs *attrs = &survey->file->attrs;
	const struct sample_id *sid;

	cursor_u64(&body); /* time */
	sid = attrs_find_id(attrs, cursor_u64(&body));
	if (!sid || attrs->all.items[sid->attr].skip == SKIP_NONE || survey->file->has_groups ||
	    survey->file->is_simpleperf)
		survey->tally->throttles++;
}

/* THREAD_MAP: u64 nr; { u64 pid; char comm[16] }[nr]. The pid is -1 for all threads. */
static void read_thread_map(struct perf_file *file, struct cursor body)
{
	uint64_t count = cursor_u64(&body);
	uint32_t first = (uint32_t)cursor_u64(&body);

	if (count && !body.overrun)
		file->target = first == UINT32_MAX ? TARGET_CPUS : TARGET_TASKS;
}

static void note_type(struct survey *survey, uint32_t type)
{
	if (type <= RECORD_LAST_KNOWN_OF_KERNEL)
		survey->tally->record_types |= BIT(type);
	else if (type == RECORD_AUXTRACE)
		survey->tally->has_aux_data = true;
	else if (!is_simpleperf_record(type) &&
		 (type < RECORD_FIRST_OF_TOOL || type > RECORD_LAST_KNOWN_OF_TOOL))
		add_warning(survey->ctx, WARNING_UNKNOWN_RECORDS,
			    "records of unknown type, such as %" PRIu32
			    ", were passed over; if they matter, `perf report -D` shows them",
			    type);
}

static NO_INLINE int survey_side_band(struct survey *survey, struct record record)
{
	struct cursor body = record_body(&record, survey->file->big_endian);
	struct attrs *attrs = &survey->file->attrs;
	struct replay_plan *plan = survey->plan;
	struct context *ctx = survey->ctx;

	switch (record.type) {
	case RECORD_FINISHED_ROUND:
		survey->saw_round = true;
		survey->digest_at_last_round = survey->digest;
		return 0;
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
		return survey_task(survey, &record);
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		return survey_who_runs(survey, &record);
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return survey_map(survey, &record);
	case RECORD_KSYMBOL:
		return ksymbol_read(ctx, body, &survey->source->symbols->image);
	case RECORD_BUILD_ID:
		return survey_build_ids(survey, record.bytes);
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		survey->chain.has_loss = true;
		return loss_read(&plan->loss, attrs, &record);
	case RECORD_THROTTLE:
		survey_throttle(survey, body);
		return 0;
	case RECORD_CALLCHAIN_DEFERRED:
		return survey->source->options->stacks
			       ? callchains_defer(ctx, &plan->callchains, attrs, body)
			       : 0;
	case RECORD_ID_INDEX:
		return attrs_read_id_index(ctx, attrs, body);
	case RECORD_THREAD_MAP:
		read_thread_map(survey->file, body);
		return 0;
	default:
		note_type(survey, record.type);
		return 0;
	}
}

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

static HOT_INLINE void take_name(struct payload_id *id, const struct field *field,
				 const struct sample *sample, bool big_endian)
{
	struct span name;

	if (field && field_bytes(field, sample->payload, big_endian, &name))
		payload_id_take_name(id, name, sample->time);
}

/* A switch or a wake-up also tells of a second thread, and of names. */
static HOT_INLINE int see_payload_threads(struct survey *survey, const struct sample *sample,
					  bool big_endian)
{
	struct sightings *sightings = &survey->plan->history.sightings;
	const struct format *format = sample->attr->format;
	struct payload_id *id =
		sightings_add_pair(survey->ctx, sightings, sample_payload_tid(sample, big_endian),
				   sample_current_ids(sample, big_endian), sample->time);
	uint64_t subject;

	if (!id)
		return -1;
	if (format->role == ROLE_OTHER ||
	    !field_number(format->subject_tid, sample->payload, big_endian, &subject))
		return 0;
	take_name(id, format->current_name, sample, big_endian);
	id = sightings_payload_id(survey->ctx, sightings, (int32_t)subject);
	if (!id)
		return -1;
	if (format->role == ROLE_SWITCH)
		sightings->recent = id;
	take_name(id, format->subject_name, sample, big_endian);
	return 0;
}

static HOT_INLINE int survey_tracepoint(struct survey *survey, const struct sample *sample,
					bool in_step, bool big_endian)
{
	const struct format *format = sample->attr->format;

	if (unlikely(sample->attr->format_is_borrowed) &&
	    check_borrowed(survey, format, sample->payload) < 0)
		return -1;
	if (format->role == ROLE_SWITCH)
		switch_chain_follow(&survey->chain, sample, in_step, big_endian);
	return see_payload_threads(survey, sample, big_endian);
}

/* `stored` is what stands for the sample if it is put aside. */
static HOT_INLINE int survey_converted(struct survey *survey, const struct sample *sample,
				       struct span stored, bool big_endian)
{
	struct cpu_stats *stats = &survey->stats[sample->cpu];
	struct item item = sample_as_item(sample, survey->index);
	struct replay_plan *plan = survey->plan;
	bool in_step;

	sample->attr->samples++;
	survey->digest = sample_digest(survey->digest, sample);
	if (unlikely(!stats->events) && sample->cpu != NO_CPU)
		survey->trace->cpu_count = MAX(survey->trace->cpu_count, sample->cpu + 1);
	cpu_stats_count(stats, sample->time, sample->payload.size);
	if (unlikely(survey->trace->kept_stats) && sample->attr->is_kept &&
	    filter_keeps_instant(survey->source->filter, sample->cpu, sample->time))
		cpu_stats_count(&survey->trace->kept_stats[sample->cpu], sample->time,
				sample->payload.size);
	if (unlikely(plan->loss.pending.count) &&
	    loss_precedes(&plan->loss, sample->cpu, sample->time) < 0)
		return -1;
	in_step = order_in_step(&plan->order, &item);
	item.bytes = stored;
	if (unlikely(!in_step) && order_put_aside(survey->ctx, &plan->order, item) < 0)
		return -1;
	return sample->attr->format ? survey_tracepoint(survey, sample, in_step, big_endian) : 0;
}

/*
 * A counter's changes follow from the order of its buffer, which the replay no longer has for a
 * sample that was put aside. So that is stored with the changes in place of the totals. A backward
 * buffer is all put aside, and its totals are subtracted when they come back in time order.
 */
static int survey_counters(struct survey *survey, const struct sample *sample, struct span values,
			   struct span *stored)
{
	const struct perf_file *file = survey->file;

	if (!survey->source->options->other_samples) {
		survey->tally->counters_left_out++;
		return 0;
	}
	if (sample->attr->backward)
		return 0;
	if (counters_subtract(survey->ctx, &survey->counters, &file->attrs, sample, values,
			      file->big_endian) < 0)
		return -1;
	return counters_rewrite(survey->ctx, &survey->counters, sample, values, file->big_endian,
				stored);
}

static NO_INLINE int survey_any_sample(struct survey *survey, struct span bytes)
{
	bool big_endian = survey->file->big_endian;
	struct replay_plan *plan = survey->plan;
	struct sample_extras extras;
	struct sample sample;
	int skip = sample_decode(survey->ctx, &survey->file->attrs, bytes, big_endian, &sample,
				 &extras);

	if (skip < 0)
		return -1;
	if (skip != SKIP_NONE) {
		survey->tally->samples[skip]++;
		return 0;
	}
	if (!sample.payload.size &&
	    sightings_add(survey->ctx, &plan->history.sightings, survey->tasks.run,
			  sample_current_ids(&sample, big_endian), sample.time, false) < 0)
		return -1;
	bytes = sample.used;
	if (survey->source->options->stacks)
		callchains_note(survey->trace, &sample, &extras);
	else
		survey->tally->callchains_left_out +=
			extras.callchain.size || extras.user_stack.size;
	if (extras.counters.size && survey_counters(survey, &sample, extras.counters, &bytes) < 0)
		return -1;
	if (sample.cpu == NO_CPU &&
	    lanes_note(survey->ctx, &plan->lanes, sample_lane_tid(&sample, big_endian), sample.time,
		       true) < 0)
		return -1;
	return survey_converted(survey, &sample, bytes, big_endian);
}

static HOT_INLINE int visit(void *user, const struct record *record, bool big_endian)
{
	struct survey *survey = user;
	struct sample sample;

	if (unlikely(record->type != RECORD_SAMPLE))
		return survey_side_band(survey, *record);
	if (!sample_decode_plain(&survey->file->attrs.plain, record->bytes, big_endian, &sample))
		return survey_any_sample(survey, record->bytes);
	return survey_converted(survey, &sample, sample.used, big_endian);
}

static int visit_backward(void *user, const struct record *record, bool big_endian)
{
	struct survey *survey = user;

	if (overwrite_note(survey->ctx, &survey->overwrite, &survey->file->attrs, record,
			   big_endian) < 0)
		return -1;
	return record->type == RECORD_SAMPLE ? survey_any_sample(survey, record->bytes)
					     : survey_side_band(survey, *record);
}

int survey_walk(struct survey *survey)
{
	struct dsos *dsos = survey->source->symbols->dsos;
	struct perf_file *file = survey->file;
	int status;

	dsos_begin_input(dsos, file->start, file->input.modified);
	if (survey_build_ids(survey, buffer_span(&file->build_ids)) < 0 ||
	    stored_symbols_read(survey->ctx, file, survey->source->symbols) < 0)
		return -1;
	buffer_free(&file->stored_symbols);
	if (file->attrs.has_backward)
		status = walk_records(file, "surveying", visit_backward, survey);
	else
		status = walk_records(file, "surveying", visit, survey);
	dsos_end_input(dsos);
	return status;
}
