// SPDX-License-Identifier: MIT
/* What one perf.data says of itself. The survey adds its damage, its target and its counts. */
#ifndef PERF_FILE_FILE_H
#define PERF_FILE_FILE_H

#include <inttypes.h>

#include "base/unpack.h"
#include "perf/file/attrs.h"
#include "perf/file/input.h"
#include "trace/trace.h"

#define OTHER_BOOT_REMEDY                                                                       \
	"; convert each on its own, and join them in the viewer, as the recipe for a host and " \
	"its guest shows"

/* Records that follow one another: the data section, or one file of a --threads folder. */
struct part {
	uint32_t data_file; /* the N of data.N, or NO_INDEX for the main file */
	uint64_t start;
	uint64_t end;
	uint64_t whole_records; /* those before its damage; UINT64_MAX if none is known */
};

/* What only perf's own command line tells. */
struct command_line {
	bool is_known;
	bool filters;         /* some event was recorded through a filter or a cgroup */
	bool filters_fields;  /* by --filter, which can keep some of a thread's switches */
	bool sizes_buffers;   /* with -m */
	bool switches_output; /* this is one of several files of one run */
	bool switches_by_size;
	uint64_t switch_period; /* in nanoseconds; 0 unless it switches by time */
};

/* One instant by the wall clock and by the recording's, from `perf record -k`. */
struct clock_data {
	bool is_known;
	uint64_t wall_time;
	uint64_t clock_time;
};

/* Damage need not stop the reading: it is noted, and judged once the survey is done. */
struct damage {
	struct error first;        /* ERROR_NONE in a sound recording */
	const struct part *part;   /* where `first` lies; NULL outside the records */
	bool only_cut_records;     /* as a killed perf leaves them */
	bool is_unfinished;        /* its end is missing, though no record is cut */
	uint64_t second_recording; /* where one that was joined to this file starts, or 0 */
};

enum stream_role {
	STREAM_NONE, /* no compressed record has been met */
	STREAM_BEGINS,
	STREAM_CONTINUES
};

/*
 * With -z, perf runs one zstd stream through all the files of --switch-output. A walk that reaches
 * a file's end hands the stream on to `next`. A file that is handed none has no compressed records
 * to give.
 */
struct stream {
	enum stream_role role;
	struct perf_file *next;
	const struct perf_file *misfit_after; /* it was tried as that file's `next`, and is not */
	bool was_missed;                      /* by the last walk */
	struct unpacker *unpacker;
	struct buffer straddler; /* the start of a record that the file before did not end */
};

struct perf_file {
	struct context *ctx;
	struct input input;
	ARRAY(struct part) parts;
	struct damage damage;
	struct stream stream;
	uint64_t trailing_bytes; /* after the recording's end, other than padding */

	uint64_t start; /* the time of its first sample, by which several files are sorted */
	bool big_endian;
	bool is_pipe;
	bool is_simpleperf;
	bool is_killed; /* perf never came back to finish the header */
	bool is_stat;
	bool has_data_files;
	bool has_groups; /* of events */

	/* These come from the features, or from the records that stand in for them. */
	struct attrs attrs;
	struct machine machine;
	struct command_line command;
	struct clock_data clock;
	uint32_t cpu_count; /* these two are 0 if unknown */
	uint32_t online_cpus;
	enum target target;   /* for attrs that have none of their own */
	uint64_t stated_loss; /* that simpleperf tells of outside its records */
	struct buffer build_ids;
	struct buffer kallsyms;
	struct buffer stored_symbols; /* simpleperf's */
	bool stored_symbols_are_protobuf;
	struct buffer tracing_data;
	uint64_t tracing_data_offset;
};

/* The clock of its times, as ftrace names it. */
const char *perf_file_clock(const struct perf_file *file);
/* Puts the file's name before the pending error, and returns -1. */
int perf_file_blame(const struct perf_file *file);
/* Drops all that was read of the file, and keeps it open. */
void perf_file_forget(struct perf_file *file);
void perf_file_close(struct perf_file *file);

/* Whether it is ERROR_DAMAGED or ERROR_TRUNCATED. */
bool is_damage(const struct error *error);
/* Puts the place before the message of a pending ERROR_DAMAGED or ERROR_TRUNCATED; returns -1. */
int damage_locate(struct perf_file *file, const struct part *part, uint64_t offset);
/*
 * Turns such an error, or that of a second recording or a missing part, into a note and returns 0.
 * Leaves any other error, and returns -1.
 */
MUST_CHECK int damage_note(struct perf_file *file, const struct part *part);
/* Makes it the pending error that another recording starts at `offset`, and returns -1. */
int fail_second_recording(struct perf_file *file, uint64_t offset);
/* Fails so if one starts within that range of the main file, which is open as `fd`. */
MUST_CHECK int refuse_second_recording(struct perf_file *file, int fd, uint64_t start,
				       uint64_t end);
/* The same, for one that could be the cause of damage at `offset`. */
MUST_CHECK int refuse_second_recording_near(struct perf_file *file, int fd, uint64_t offset);

/* Sets a located error, and is -1. */
#define fail_at(file, code, offset, ...) \
	(set_error((file)->ctx, code, __VA_ARGS__), damage_locate(file, NULL, offset), -1)

static inline bool is_damaged(const struct perf_file *file)
{
	return file->damage.first.code != ERROR_NONE;
}

/* Whether it has more damage than a killed perf leaves. */
static inline bool needs_salvage(const struct perf_file *file)
{
	return is_damaged(file) && !(file->is_killed && file->damage.only_cut_records);
}

#endif
