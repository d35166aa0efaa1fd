// SPDX-License-Identifier: MIT
/* The survey's walk, and what it does for each sample. */
#include "perf/file/walk.h"
#include "perf/survey/state.h"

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
		switch_chain_follow(&survey->chain, sample, in_step, big_endian);
	return payload_threads_note(survey->ctx, &survey->seen_threads, sample, big_endian);
}

/* `stored` is what stands for the sample if it is put aside. */
static HOT_INLINE int survey_converted(struct survey *survey, const struct sample *sample,
				       struct span stored, bool big_endian)
{
	struct cpu_stats *stats = &survey->stats[sample->cpu];
	struct item item = sample_as_item(sample, survey->index);
	struct findings *found = survey->found;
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
	if (unlikely(found->loss.pending.count) &&
	    loss_precedes(&found->loss, sample->cpu, sample->time) < 0)
		return -1;
	in_step = order_in_step(&found->order, &item);
	item.bytes = stored;
	if (unlikely(!in_step) && order_put_aside(survey->ctx, &found->order, item) < 0)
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
		survey->found->counters_left_out++;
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

/* A sample with a payload tells of its thread through payload_threads_note(). */
static int note_thread(struct survey *survey, const struct sample *sample,
		       const struct sample_extras *extras)
{
	struct perf_ids ids = sample_perf_ids(sample, extras, survey->file->big_endian);

	if (sample->payload.size)
		return 0;
	return tasks_note_thread(survey->ctx, &survey->found->tasks, ids.pid, ids.tid, sample->time,
				 false);
}

static NO_INLINE int survey_any_sample(struct survey *survey, struct span bytes)
{
	bool big_endian = survey->file->big_endian;
	struct findings *found = survey->found;
	struct sample_extras extras;
	struct sample sample;
	int skip = sample_decode(survey->ctx, &survey->file->attrs, bytes, big_endian, &sample,
				 &extras);

	if (skip < 0)
		return -1;
	if (skip != SKIP_NONE) {
		found->samples[skip]++;
		return 0;
	}
	if (note_thread(survey, &sample, &extras) < 0)
		return -1;
	bytes = sample.used;
	if (survey->source->options->stacks)
		callchains_note(survey->trace, &sample, &extras);
	else
		found->callchains_left_out += extras.callchain.size || extras.user_stack.size;
	if (extras.counters.size && survey_counters(survey, &sample, extras.counters, &bytes) < 0)
		return -1;
	if (sample.cpu == NO_CPU &&
	    lanes_note(survey->ctx, &found->lanes, sample_lane_tid(&sample, big_endian),
		       sample.time, true) < 0)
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
	if (survey->file->attrs.has_backward)
		return walk_records(survey->file, "surveying", visit_backward, survey);
	return walk_records(survey->file, "surveying", visit, survey);
}
