// SPDX-License-Identifier: MIT
/* What the survey does for each record that is no sample. */
#include "perf/records/build_id.h"
#include "perf/records/switch.h"
#include "perf/survey/state.h"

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
	return tasks_note_map(survey->ctx, &survey->found->tasks, symbols->dsos, &map);
}

int survey_build_ids(struct survey *survey, struct span entries)
{
	struct cursor cursor = cursor_over(entries, survey->file->big_endian);
	struct symbols *symbols = survey->source->symbols;

	while (cursor.rest.size && !cursor.overrun) {
		struct build_id_entry entry = build_id_take_entry(&cursor);

		if (!entry.id.size)
			continue;
		if (strcmp(entry.path, KERNEL_NAME) == 0)
			symbols->image.build_id = entry.id;
		else if (survey->needs_maps &&
			 dsos_add_build_id(symbols->dsos, entry.path, &entry.id) < 0)
			return -1;
	}
	return 0;
}

static int count_switch(struct survey *survey, const struct switch_record *record)
{
	struct file_findings *own = &survey->found->files[survey->index];
	struct findings *found = survey->found;

	own->switch_records++;
	own->switches_are_cpu_wide |= record->is_cpu_wide;
	if (tasks_note_thread(survey->ctx, &found->tasks, record->perf_pid, record->perf_tid,
			      record->time, true) < 0)
		return -1;
	return found->loss.pending.count ? loss_precedes(&found->loss, record->cpu, record->time)
					 : 0;
}

/* An exec and an exit also tell who runs, so they are put in order like the switch records. */
static int survey_who_runs(struct survey *survey, const struct record *record)
{
	struct findings *found = survey->found;
	struct switch_record decoded;
	struct cpu_span *span;
	struct item item;
	int status;

	if (!survey->file->attrs.has_switches)
		return 0;
	status = switch_decode(survey->ctx, &survey->file->attrs, record, survey->file->big_endian,
			       &decoded);
	if (status < 0)
		return -1;
	if (!status || !survey->source->options->switches) {
		found->switches_left_out +=
			record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
		return 0;
	}
	if (decoded.kind <= SWITCH_OUT_PREEMPTED && count_switch(survey, &decoded) < 0)
		return -1;
	switch_chain_follow_record(&survey->chain, &decoded);
	span = &survey->switch_spans[decoded.cpu];
	span->first_time = span->last_time ? MIN(span->first_time, decoded.time) : decoded.time;
	span->last_time = MAX(span->last_time, decoded.time);
	if (decoded.cpu != NO_CPU)
		survey->trace->cpu_count = MAX(survey->trace->cpu_count, decoded.cpu + 1);
	else if (lanes_note(survey->ctx, &found->lanes, decoded.perf_tid, decoded.time, false) < 0)
		return -1;
	item = switch_as_item(&decoded, survey->index);
	return order_in_step(&found->order, &item)
		       ? 0
		       : order_put_aside(survey->ctx, &found->order, item);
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
		survey->found->throttles++;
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
		survey->found->record_types |= BIT(type);
	else if (type == RECORD_AUXTRACE)
		survey->found->has_aux_data = true;
	else if (!is_simpleperf_record(type) &&
		 (type < RECORD_FIRST_OF_TOOL || type > RECORD_LAST_KNOWN_OF_TOOL))
		add_warning(survey->ctx, WARNING_UNKNOWN_RECORDS,
			    "records of unknown type, such as %" PRIu32 ", were passed over", type);
}

int survey_side_band(struct survey *survey, struct record record)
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
	case RECORD_EXIT:
		return tasks_read(ctx, &found->tasks, survey->trace, attrs, &record) < 0
			       ? -1
			       : survey_who_runs(survey, &record);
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
		return loss_read(&found->loss, attrs, &record);
	case RECORD_THROTTLE:
		survey_throttle(survey, body);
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
		note_type(survey, record.type);
		return 0;
	}
}
