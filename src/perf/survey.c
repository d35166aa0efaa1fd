// SPDX-License-Identifier: MIT
#include "perf/survey.h"

#include <stdlib.h>

#include "perf/coverage.h"
#include "perf/describe.h"
#include "perf/mappings.h"
#include "perf/records.h"
#include "perf/threads.h"

struct survey {
	struct recording *rec;
	struct cpu_census *census;
	uint64_t digest;
	struct switch_chain switches;
	uint64_t digest_at_last_round;
	bool saw_round;
};

static int check_borrowed(struct recording *rec, const struct attr *attr, struct span payload)
{
	const struct format *format = attr->format;

	if (format->fields_unknown || format_fits(format, payload, rec->big_endian))
		return 0;
	return fail(rec->ctx, ERROR_WRONG_FORMATS,
		    "the formats from %s do not fit: there event %u is %s:%s, which cannot have a "
		    "payload of %zu bytes; take them from the boot that made the recording",
		    rec->options.formats_from, format->id, format->system, format->name,
		    payload.size);
}

static HOT_INLINE int survey_tracepoint(struct survey *survey, const struct sample *sample,
					bool in_step, bool big_endian)
{
	struct recording *rec = survey->rec;
	struct format *format = sample->attr->format;

	if (unlikely(sample->attr->format_is_borrowed) &&
	    check_borrowed(rec, sample->attr, sample->payload) < 0)
		return -1;
	if (unlikely(format->has_divisors))
		format_check_divisors(format, sample->payload, big_endian);
	if (format->role == ROLE_SWITCH)
		switch_chain_follow(&survey->switches, sample, in_step, big_endian);
	return sightings_note(rec->ctx, &rec->sightings, sample, big_endian);
}

static HOT_INLINE int survey_converted(struct survey *survey, const struct sample *sample,
				       bool big_endian)
{
	struct recording *rec = survey->rec;
	struct cpu_census *census = &survey->census[sample->cpu];
	struct attr *attr = sample->attr;
	bool in_step;

	attr->samples++;
	survey->digest = sample_digest(survey->digest, sample);
	if (unlikely(!census->events))
		rec->trace->cpu_count = MAX(rec->trace->cpu_count, sample->cpu + 1);
	census_count(census, sample->time, sample->payload.size);
	if (unlikely(rec->loss.pending.count) &&
	    loss_precedes(rec->ctx, &rec->loss, rec->trace, &rec->order, sample->cpu,
			  sample->time) < 0)
		return -1;
	in_step = !attr->backward && order_in_step(&rec->order, sample->cpu, sample->time);
	if (unlikely(!in_step) &&
	    order_put_aside(rec->ctx, &rec->order, sample->cpu, sample->time,
			    attr->backward ? TIE_REVERSED : TIE_AS_READ, sample->used) < 0)
		return -1;
	if (!sample->payload.size || !attr->format)
		return 0;
	return survey_tracepoint(survey, sample, in_step, big_endian);
}

static NO_INLINE int survey_any_sample(struct survey *survey, struct span bytes)
{
	struct recording *rec = survey->rec;
	struct sample sample;
	int fate = sample_decode(rec->ctx, &rec->attrs, bytes, rec->big_endian, &sample);

	if (fate < 0)
		return -1;
	if (fate != FATE_CONVERTED) {
		rec->fates[fate]++;
		return 0;
	}
	if (sample.callchain.size && !rec->options.stacks)
		rec->callchains_left_out++;
	else if (sample.callchain.size &&
		 callchains_measure(rec->ctx, &rec->callchains, &sample, rec->big_endian) < 0)
		return -1;
	return survey_converted(survey, &sample, rec->big_endian);
}

static void read_thread_map(struct recording *rec, struct cursor body)
{
	uint64_t count = cursor_u64(&body);
	uint32_t first = (uint32_t)cursor_u64(&body);

	if (count && !body.overrun)
		rec->reach = first == UINT32_MAX ? REACH_WHOLE_CPUS : REACH_TASKS;
}

static bool is_known(uint32_t type)
{
	return type <= RECORD_LAST_KNOWN_OF_KERNEL || is_simpleperf_record(type) ||
	       (type >= RECORD_FIRST_OF_TOOL && type <= RECORD_LAST_KNOWN_OF_TOOL);
}

static NO_INLINE int survey_other(struct survey *survey, struct record record)
{
	struct recording *rec = survey->rec;
	struct context *ctx = rec->ctx;
	struct cursor body = record_body(&record, rec->big_endian);

	switch (record.type) {
	case RECORD_FINISHED_ROUND:
		survey->saw_round = true;
		survey->digest_at_last_round = survey->digest;
		return 0;
	case RECORD_COMM:
	case RECORD_FORK:
		return tasks_read(ctx, &rec->tasks, rec->trace, &rec->attrs, &record);
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return mappings_read_map(rec, &record);
	case RECORD_KSYMBOL:
		return mappings_read_ksymbol(rec, &record);
	case RECORD_BUILD_ID:
		body = cursor_over(record.bytes, rec->big_endian);
		mappings_take_build_id(rec, &body);
		return 0;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		return loss_read(ctx, &rec->loss, rec->trace, &rec->order, &rec->attrs, &record);
	case RECORD_THROTTLE:
		rec->throttles++;
		return 0;
	case RECORD_CALLCHAIN_DEFERRED:
		return rec->options.stacks
			       ? callchains_defer(ctx, &rec->callchains, &rec->attrs, body)
			       : 0;
	case RECORD_ID_INDEX:
		return attrs_read_id_index(ctx, &rec->attrs, body);
	case RECORD_THREAD_MAP:
		read_thread_map(rec, body);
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
	if (!sample_decode_plain(&survey->rec->attrs.plain, record->bytes, big_endian, &sample))
		return survey_any_sample(survey, record->bytes);
	return survey_converted(survey, &sample, big_endian);
}

static int conclude(const struct survey *survey)
{
	struct recording *rec = survey->rec;
	struct context *ctx = rec->ctx;
	struct trace *trace = rec->trace;

	/* `perf record` closes every round of reading its buffers, the last one too. */
	if (rec->is_pipe && rec->command.is_known && survey->saw_round &&
	    survey->digest_at_last_round != survey->digest)
		rec->is_unfinished = true;
	rec->digest = survey->digest;
	if (loss_settle(ctx, &rec->loss, trace, &rec->order) < 0 ||
	    describe_check_data_files(rec) < 0)
		return -1;
	for (size_t i = 0; i < rec->attrs.all.count; i++)
		rec->fates[FATE_CONVERTED] += rec->attrs.all.items[i].samples;
	coverage_describe(rec, &survey->switches);
	if (order_rewind(ctx, &rec->order, trace->cpu_count) < 0 ||
	    callchains_finish(ctx, &rec->callchains) < 0 ||
	    tasks_play(ctx, &rec->tasks, trace, rec->needs_maps) < 0 ||
	    threads_build(ctx, trace, &rec->tasks, &rec->sightings,
			  trace->lost || rec->attrs.has_backward) < 0)
		return -1;
	sightings_free(&rec->sightings);
	trace->deepest_kernel_stack = rec->callchains.deepest_kernel;
	trace->deepest_user_stack = rec->callchains.deepest_user;
	return 0;
}

int survey_records(struct recording *rec)
{
	struct survey survey = { .rec = rec, .census = rec->trace->census };
	int status = order_init(rec->ctx, &rec->order);

	if (status == 0 &&
	    !(survey.switches.next_tids = allocate(rec->ctx, LIMIT_CPUS, sizeof(int32_t))))
		status = -1;
	if (status == 0)
		status = walk_records(rec, "surveying", visit, &survey);
	if (status == 0)
		status = conclude(&survey);
	free(survey.switches.next_tids);
	return status;
}
