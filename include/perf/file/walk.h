// SPDX-License-Identifier: MIT
/* Cuts a recording's parts into records, and unpacks those of `perf record -z` on the way. */
#ifndef PERF_FILE_WALK_H
#define PERF_FILE_WALK_H

#include "base/limits.h"
#include "base/readahead.h"
#include "base/unpack.h"
#include "perf/file/file.h"

/*
 * The records inside those of `perf record -z`. All payloads of a run are one zstd stream, which
 * perf flushes but never ends, and inner records straddle the payloads.
 */
struct compressed {
	struct span window; /* unpacked and unread; the caller advances it */
	bool last_was_full;

	struct unpacker *unpacker;
	struct span payload;
	struct buffer plain;
	uint64_t misframed_left; /* bytes that remain of records whose sizes perf got wrong */
	struct error error;      /* met while unpacking, and due once the window is read */
};

struct records {
	struct span *window; /* the file's or the unpacked one, whichever is being read */
	uint64_t taken;
	uint64_t limit;

	struct perf_file *file;
	struct part *part;
	int own_fd; /* of a file that was opened for this walk, or -1 */
	struct readahead ahead;
	struct compressed compressed;
	struct buffer large; /* a record that the window cannot hold */
	/* Of the last record from records_next_slowly(), or of the compressed one around it. */
	uint64_t offset;
	uint64_t last_slow_record; /* `taken`, just after that record */
	uint64_t taken_compressed; /* as it was when the last compressed record was used up */
	bool payload_cut;
	uint64_t last_description; /* `taken`, just after a record that describes the events */
	uint64_t searched;         /* no second recording starts before this offset */
};

/* Call records_close() whatever the result. */
MUST_CHECK int records_open(struct records *records, struct perf_file *file, struct part *part);
MUST_CHECK int records_next_slowly(struct records *records, struct record *record);
/* Takes the pending error for `record`, or with NULL for what follows it: see walk_records(). */
MUST_CHECK int records_stop(struct records *records, const struct record *record);
void records_close(struct records *records);
uint64_t records_total_bytes(const struct perf_file *file);

/* 1 for a record, 0 at the end, or -1. */
static HOT_INLINE int records_next(struct records *records, struct record *record, bool big_endian)
{
	struct span *window = records->window;
	struct record slow;
	int status;

	if (FAST_PATHS && window->size >= RECORD_HEADER_SIZE && records->taken < records->limit) {
		uint32_t type = load32(window->data, big_endian);
		size_t size = record_size(window->data, big_endian);

		if (type - 1 < RECORD_FIRST_OF_TOOL - 1 && size >= RECORD_HEADER_SIZE &&
		    size <= window->size) {
			*record = (struct record){ type,
						   record_misc(window->data, big_endian),
						   { window->data, size } };
			/* The processor cannot guess where the next records start. */
			__builtin_prefetch(window->data + 1024);
			__builtin_prefetch(window->data + 1088);
			if (unlikely(size > 192))
				for (size_t line = 128; line < 384; line += 64)
					__builtin_prefetch(window->data + 1024 + line);
			span_advance(window, size);
			records->taken++;
			return 1;
		}
	}
	status = records_next_slowly(records, &slow);
	*record = slow;
	return status;
}

/* Returns 0 to go on, 1 to end the walk early, or -1. */
typedef int (*visit_fn)(void *user, const struct record *record, bool big_endian);

static HOT_INLINE int walk_part(struct records *records, visit_fn visit, void *user,
				bool big_endian)
{
	struct record record;
	int status;

	while ((status = records_next(records, &record, big_endian)) > 0) {
		status = visit(user, &record, big_endian);
		if (unlikely(status)) {
			struct record culprit = record;

			return status > 0 ? status : records_stop(records, &culprit);
		}
	}
	return status < 0 ? records_stop(records, NULL) : 0;
}

/*
 * Visits every record. Damage, whether in the framing or reported by `visit`, is noted and ends
 * that part, for this walk and all later ones; the walk goes on with the next part.
 *
 * It is inlined with a constant `visit`, once for each byte order: the loop then has neither an
 * indirect call nor a test of the byte order in it.
 */
static HOT_INLINE int walk_records(struct perf_file *file, const char *phase, visit_fn visit,
				   void *user)
{
	int status = 0;

	begin_phase(file->ctx, phase, records_total_bytes(file));
	for (size_t i = 0; status == 0 && i < file->parts.count; i++) {
		struct records records;

		status = records_open(&records, file, &file->parts.items[i]);
		if (status == 0)
			status = file->big_endian ? walk_part(&records, visit, user, true)
						  : walk_part(&records, visit, user, false);
		records_close(&records);
	}
	return MIN(status, 0);
}

#endif
