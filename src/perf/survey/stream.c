// SPDX-License-Identifier: MIT
#include "perf/survey/stream.h"

#include <stdlib.h>
#include <time.h>

#include "base/warning.h"
#include "perf/file/walk.h"
#include "perf/records/task.h"

/* No interrupt delays a thread's event so long behind its next one on the same CPU. */
#define LONGEST_STEP_BACK (NANOSECONDS / 100)
/* For so long, times may still take their upper bytes from the records of the wrong part. */
#define STALE_TIME (NANOSECONDS / 10)
/* A part's name ends in the time at which perf closed it: YYYYmmddHHMMSS, and hundredths. */
#define STAMP_DIGITS 16

struct moment {
	uint64_t time; /* 0 for a record that is neither a sample nor a context switch */
	uint32_t cpu;
	int32_t tid;
};

/* Also takes the file's first time as its `start`. */
static int take_moment(struct perf_file *file, const struct record *record, struct moment *moment)
{
	bool big_endian = file->big_endian;
	struct switch_record decoded;
	struct sample_extras extras;
	struct sample sample;
	int status = 0;

	*moment = (struct moment){ .cpu = NO_CPU };
	if (record->type == RECORD_SAMPLE) {
		status = sample_decode(file->ctx, &file->attrs, record->bytes, big_endian, &sample,
				       &extras);
		if (status == SKIP_NONE)
			*moment = (struct moment){ sample.time, sample.cpu,
						   sample_current_ids(&sample, big_endian).tid };
	} else if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
		status = switch_decode(file->ctx, &file->attrs, record, big_endian, &decoded);
		if (status > 0)
			*moment = (struct moment){ decoded.time, decoded.cpu, decoded.ids.tid };
	}
	if (!file->start)
		file->start = moment->time;
	return MIN(status, 0);
}

static HOT_INLINE int find_start(void *user, const struct record *record, bool big_endian)
{
	struct perf_file *file = user;
	struct moment moment;

	(void)big_endian;
	return take_moment(file, record, &moment) < 0 ? -1 : file->start != 0;
}

int stream_find_start(struct perf_file *file)
{
	return walk_records(file, "scanning", find_start, file);
}

/* When a part's events happened. */
struct rhythm {
	uint64_t first;
	uint64_t last;
	uint64_t opening_silence; /* the longest around the end of the part before */
	uint64_t longest_silence; /* of the others */
};

/*
 * perf's stream has no checksum, and its parts have no numbers. After the wrong part, one may still
 * unpack, to records that borrow bytes from the wrong ones. So all are tried before the survey.
 */
struct trial {
	struct perf_file *file;
	struct moment *last; /* by CPU */
	struct rhythm before;
	struct rhythm own;
};

static void follow_rhythm(struct trial *trial, uint64_t time)
{
	struct rhythm *own = &trial->own;
	uint64_t last = MAX(own->last, trial->before.last);

	if (!own->first)
		own->first = time;
	if (last && time > last) {
		if (last - trial->before.last < STALE_TIME)
			own->opening_silence = MAX(own->opening_silence, time - last);
		else
			own->longest_silence = MAX(own->longest_silence, time - last);
	}
	own->last = MAX(own->last, time);
}

static HOT_INLINE int try_record(void *user, const struct record *record, bool big_endian)
{
	struct trial *trial = user;
	struct perf_file *file = trial->file;
	struct moment now, *last;

	(void)big_endian;
	if (take_moment(file, record, &now) < 0)
		return -1;
	follow_rhythm(trial, now.time);
	if (now.cpu == NO_CPU || file->attrs.has_backward)
		return 0;
	last = &trial->last[now.cpu];
	if (file->stream.role == STREAM_CONTINUES && now.tid > 0 && now.tid == last->tid &&
	    add_saturating(now.time, LONGEST_STEP_BACK) < last->time)
		return fail(file->ctx, ERROR_DAMAGED, "a thread's time goes back");
	*last = now;
	return 0;
}

/* In nanoseconds; 0 if its name does not tell. */
static uint64_t closing_time(const struct perf_file *file)
{
	for (const char *dot = strchr(base_name(file->input.name), '.'); dot;
	     dot = strchr(dot + 1, '.')) {
		struct tm date = { 0 };
		const char *rest = strspn(dot + 1, "0123456789") == STAMP_DIGITS
					   ? strptime(dot + 1, "%Y%m%d%H%M%S", &date)
					   : NULL;

		if (rest)
			return (uint64_t)timegm(&date) * NANOSECONDS +
			       strtoul(rest, NULL, 10) * (NANOSECONDS / 100);
	}
	return 0;
}

/* Whether steady events stop, for about as long as a part lasts, just where two parts meet. */
static bool opens_with_hole(const struct trial *trial, uint64_t period)
{
	const struct rhythm *before = &trial->before;
	uint64_t silence = trial->own.opening_silence;

	return before->longest_silence && before->longest_silence < silence / 10 &&
	       silence >= (period ? period : (before->last - before->first) / 2);
}

/*
 * A missing part leaves a silence, but so does a program that pauses. Where perf switched by time,
 * the names tell whether there was room for another part. Otherwise it is only a warning.
 */
static bool skips_a_part(const struct trial *trial, const struct perf_file *earlier)
{
	const struct perf_file *file = trial->file;
	uint64_t period = earlier->command.switch_period;
	uint64_t from = closing_time(earlier), to = closing_time(file);
	bool has_hole =
		(period || earlier->command.switches_by_size) && opens_with_hole(trial, period);

	if (period && from && to > from) {
		if (to - from >= 2 * period)
			return MAX(trial->own.opening_silence, trial->own.longest_silence) >=
			       period / 2;
		/* perf is a little late with each part, and the last one is short. */
		if (to - from >= period + period / 2)
			return has_hole;
		has_hole &= to - from >= period + period / 4;
	}
	if (has_hole)
		add_warning(file->ctx, WARNING_PART_MISSING,
			    "a part of the run seems to be missing before " PATH_TO_FIT
			    "; if so, -z makes "
			    "the events from there on false, so give all the parts",
			    file->input.name);
	return false;
}

/* A part is taken after `earlier` only if nothing at all is wrong with its records. */
static int try_part(struct trial *trial, struct perf_file *file, struct perf_file *earlier)
{
	struct part *part = &file->parts.items[0];
	uint64_t whole_records = part->whole_records;
	struct damage damage = file->damage;

	*trial = (struct trial){ .file = file,
				 .last = trial->last,
				 .before = earlier ? trial->own : (struct rhythm){ 0 } };
	file->damage = (struct damage){ 0 };
	file->start = 0;
	if (walk_records(file, "scanning", try_record, trial) < 0)
		return perf_file_blame(file);
	if (earlier && !file->stream.was_missed &&
	    (file->damage.first.code == ERROR_DAMAGED || skips_a_part(trial, earlier))) {
		earlier->stream.next = NULL;
		file->stream.misfit_after = earlier;
		file->start = 0;
	}
	/* The survey will meet any damage again, now that it is known what follows each part. */
	part->whole_records = whole_records;
	file->damage = damage;
	file->damage.is_unfinished = false;
	return 0;
}

/* Nothing in a later part tells its place, but perf's names sort in time. */
static int by_place_in_stream(const void *left, const void *right)
{
	const struct perf_file *a = *(const struct perf_file *const *)left;
	const struct perf_file *b = *(const struct perf_file *const *)right;

	if (a->stream.role != b->stream.role)
		return COMPARE(a->stream.role, b->stream.role);
	if (a->is_killed != b->is_killed)
		return COMPARE(a->is_killed, b->is_killed);
	return strverscmp(base_name(a->input.name), base_name(b->input.name));
}

static int link_sorted(struct trial *trial, struct perf_file **files, size_t count)
{
	struct perf_file *earlier = NULL;

	for (size_t i = 0; i < count; i++) {
		struct perf_file *file = files[i], *next = files[MIN(i + 1, count - 1)];

		if (file->stream.role == STREAM_NONE)
			continue;
		if (next != file && strcmp(file->input.name, next->input.name) == 0)
			return fail(file->ctx, ERROR_OVERLAP,
				    "%.1000s is named twice; name each recording once",
				    file->input.name);
		if (next != file && next->stream.role == STREAM_CONTINUES && file->parts.count == 1)
			file->stream.next = next;
		if (try_part(trial, file, earlier) < 0)
			return -1;
		earlier = file->stream.next ? file : NULL;
	}
	return 0;
}

int stream_link_files(struct perf_file **files, size_t count)
{
	struct trial trial = { 0 };
	bool continues = false;
	int status;

	for (size_t i = 0; i < count; i++)
		continues |= files[i]->stream.role == STREAM_CONTINUES;
	if (!continues)
		return 0;
	sort_items(files, count, sizeof(struct perf_file *), by_place_in_stream);
	trial.last = allocate(files[0]->ctx, NO_CPU, sizeof(*trial.last));
	status = trial.last ? link_sorted(&trial, files, count) : -1;
	free(trial.last);
	return status < 0 ? -1 : 1;
}

int stream_note_if_missed(struct perf_file *file)
{
	const struct perf_file *earlier = file->stream.misfit_after;

	if (!file->stream.was_missed)
		return 0;
	if (earlier)
		set_error(file->ctx, ERROR_PART_MISSING,
			  "it does not fit as the part after %.300s: one is missing between them, "
			  "misnamed or damaged",
			  earlier->input.name);
	else
		set_error(file->ctx, ERROR_PART_MISSING,
			  "this later part of `perf record -z --switch-output` cannot be unpacked "
			  "without all the earlier ones");
	return damage_note(file, &file->parts.items[0]);
}
