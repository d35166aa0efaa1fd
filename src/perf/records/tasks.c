// SPDX-License-Identifier: MIT
#include "perf/records/tasks.h"

#include <stdlib.h>

#include "base/text.h"
#include "perf/records/sample.h"

#define NOTES_BUDGET MIB(4)

enum note_kind {
	NOTE_NAME,
	NOTE_FORK,
	NOTE_EXIT,
	NOTE_MAP
};

struct note {
	enum note_kind kind;
	bool fresh_memory; /* an exec, or a process whose maps follow in full */
	bool was_found;    /* perf is only describing a task that it found running */
	uint32_t process;
	uint32_t tid;
	uint32_t parent_process;
	uint32_t parent_tid;
	uint32_t name; /* or a map's DSO */
	/* Only a NOTE_MAP is stored with these. */
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
};

static int keep_note(struct context *ctx, struct tasks *tasks, uint64_t time,
		     const struct note *note)
{
	struct span bytes = { (const uint8_t *)note, note->kind == NOTE_MAP
							     ? sizeof(*note)
							     : offsetof(struct note, start) };

	tasks->notes.budget = NOTES_BUDGET;
	return sorter_add(ctx, &tasks->notes,
			  (struct sort_key){ .key = time ? time : tasks->found_at }, bytes);
}

/* COMM: u32 pid, tid; char comm[]. FORK and EXIT: u32 pid, ppid, tid, ptid; u64 time. */
int tasks_read(struct context *ctx, struct tasks *tasks, struct trace *trace,
	       const struct attrs *attrs, const struct record *record)
{
	struct cursor body = record_body(record, trace->big_endian);
	struct span name = { 0 };
	struct trailer trailer;
	struct note note;
	uint64_t time = 0;

	memset(&note, 0, sizeof(note)); /* the padding too may reach a scratch file */
	note.kind = record->type == RECORD_FORK ? NOTE_FORK : NOTE_EXIT;
	if (record->type == RECORD_COMM)
		note.kind = NOTE_NAME;
	note.fresh_memory = record->misc & MISC_EXEC;
	note.process = cursor_u32(&body);
	if (note.kind == NOTE_NAME) {
		note.tid = cursor_u32(&body);
		name = span_of(cursor_string(&body));
	} else {
		note.parent_process = cursor_u32(&body);
		note.tid = cursor_u32(&body);
		note.parent_tid = cursor_u32(&body);
		time = cursor_u64(&body);
	}
	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a task's record is shorter than its fields");
	trailer = trailer_decode(attrs, body);
	if ((int32_t)note.tid <= 0 || misc_is_guest(record->misc) ||
	    (note.kind == NOTE_NAME && trailer.sid && trailer.sid->guest))
		return 0;
	text_skip_blanks(&name);
	if (names_add(ctx, &trace->names, name, &note.name) < 0)
		return -1;
	if (note.kind == NOTE_NAME)
		time = trailer.time;
	note.was_found = !time;
	return keep_note(ctx, tasks, time, &note);
}

int tasks_note_map(struct context *ctx, struct tasks *tasks, struct dsos *dsos,
		   const struct mmap_record *map)
{
	const char *file = map->filename;
	struct note note;

	memset(&note, 0, sizeof(note));
	note.kind = NOTE_MAP;
	note.process = map->pid;
	note.start = map->start;
	note.end = map->end;
	/* For memory that is no file, the kernel gives the address again as the offset. */
	note.file_offset = file[0] == '/' && file[1] != '/' ? map->file_offset : 0;
	if (dsos_add(dsos, file, &map->id, map->time, &note.name) < 0)
		return -1;
	return keep_note(ctx, tasks, map->time, &note);
}

static int add_task(struct context *ctx, struct tasks *tasks, struct task task)
{
	if (tasks->all.count == LIMIT_THREADS)
		return fail_limit(ctx, "threads", LIMIT_THREADS);
	if (array_push(ctx, &tasks->all, task) < 0)
		return -1;
	return timeline_add(ctx, &tasks->by_perf_tid, task.perf_tid, task.born,
			    tasks->all.count - 1);
}

/* The task that now has this id; one is made up if it was there before the records begin. */
static int current_task(struct context *ctx, struct tasks *tasks, uint32_t tid, uint32_t *index)
{
	struct task task = { .perf_tid = tid, .leader = NO_INDEX, .parent = NO_INDEX };

	*index = timeline_latest(&tasks->by_perf_tid, tid);
	if (*index != NO_INDEX || (int32_t)tid <= 0)
		return 0;
	*index = (uint32_t)tasks->all.count;
	return add_task(ctx, tasks, task);
}

static int play_name(struct context *ctx, struct tasks *tasks, const struct note *note,
		     uint64_t time)
{
	uint32_t index, leader;
	struct task *task;

	if (current_task(ctx, tasks, note->process, &leader) < 0 ||
	    current_task(ctx, tasks, note->tid, &index) < 0)
		return -1;
	task = &tasks->all.items[index];
	task->leader = leader;
	task->has_name = true;
	task->named_at = time;
	/* An exec in a second thread ends the first, and takes over its id. */
	if (note->fresh_memory)
		task->exited = 0;
	if (note->name == NO_NAME)
		return 0;
	if (tasks->keeps_renames && task->name != NO_NAME && task->name != note->name &&
	    array_push(ctx, &tasks->renames, (struct task_rename){ time, index, task->name }) < 0)
		return -1;
	task->name = note->name;
	return 0;
}

static int play_fork(struct context *ctx, struct tasks *tasks, const struct note *note,
		     uint64_t time)
{
	struct task task = { .born = note->was_found ? 0 : time,
			     .perf_tid = note->tid,
			     .parent = NO_INDEX };
	uint32_t forker = timeline_latest(&tasks->by_perf_tid, note->parent_tid);
	uint32_t known = timeline_latest(&tasks->by_perf_tid, note->tid);

	if (note->tid != note->process) {
		if (current_task(ctx, tasks, note->process, &task.leader) < 0)
			return -1;
	} else if (current_task(ctx, tasks, note->parent_process, &task.parent) < 0) {
		return -1;
	}
	/* A task that perf found may have been mentioned already. */
	if (note->was_found && known != NO_INDEX) {
		tasks->all.items[known].parent = task.parent;
		tasks->all.items[known].leader = note->tid == note->process ? known : task.leader;
		return 0;
	}
	if (note->tid == note->process)
		task.leader = (uint32_t)tasks->all.count;
	if (forker != NO_INDEX) {
		task.name = tasks->all.items[forker].name;
		task.has_name = tasks->all.items[forker].has_name;
	}
	return add_task(ctx, tasks, task);
}

static void play_exit(struct tasks *tasks, const struct note *note, uint64_t time)
{
	uint32_t index = timeline_latest(&tasks->by_perf_tid, note->tid);

	if (index != NO_INDEX && !note->was_found)
		tasks->all.items[index].exited = time;
}

static int play_memory(struct maps *maps, const struct note *note, uint64_t time)
{
	if (note->kind == NOTE_MAP)
		return maps_add(maps, note->process,
				&(struct map){ note->start, note->end, note->file_offset, time,
					       note->name });
	if (note->was_found || note->kind == NOTE_EXIT ||
	    (note->kind == NOTE_FORK && note->tid != note->process))
		return 0;
	if (note->fresh_memory)
		return maps_exec(maps, note->process, time);
	return note->kind == NOTE_FORK ? maps_fork(maps, note->process, note->parent_process, time)
				       : 0;
}

int tasks_play(struct context *ctx, struct tasks *tasks, struct maps *maps)
{
	struct run_reader reader = { 0 };
	int status = sorter_finish(ctx, &tasks->notes);

	if (status == 0)
		status = sorter_seek(ctx, &tasks->notes, (struct sort_key){ 0 }, &reader, KIB(64));
	while (status == 0 && reader.has_item) {
		struct note note = { 0 };

		memcpy(&note, reader.bytes.data, MIN(reader.bytes.size, sizeof(note)));
		if (note.kind == NOTE_NAME)
			status = play_name(ctx, tasks, &note, reader.key.key);
		else if (note.kind == NOTE_FORK)
			status = play_fork(ctx, tasks, &note, reader.key.key);
		else if (note.kind == NOTE_EXIT)
			play_exit(tasks, &note, reader.key.key);
		if (status == 0 && maps)
			status = play_memory(maps, &note, reader.key.key);
		if (status == 0)
			status = run_reader_advance(ctx, &reader);
	}
	run_reader_free(&reader);
	sorter_free(&tasks->notes);
	timeline_seal(&tasks->by_perf_tid);
	if (maps)
		maps_seal(maps);
	return status;
}

struct task *tasks_at(const struct tasks *tasks, int32_t perf_tid, uint64_t time)
{
	uint32_t latest = timeline_latest(&tasks->by_perf_tid, (uint32_t)perf_tid), then;

	if (latest == NO_INDEX)
		return NULL;
	if (tasks->all.items[latest].born <= time)
		return &tasks->all.items[latest];
	then = timeline_at(&tasks->by_perf_tid, (uint32_t)perf_tid, time);
	/* Clocks of two CPUs can put a child's first sample just before its FORK. */
	return &tasks->all.items[then == NO_INDEX ? latest : then];
}

int32_t tasks_kernel_tid(const struct tasks *tasks, int32_t perf_tid, uint64_t time)
{
	const struct task *task;

	if (!tasks->in_namespace)
		return perf_tid;
	task = tasks_at(tasks, perf_tid, time);
	return task && task->tid ? task->tid : -1;
}

void tasks_free(struct tasks *tasks)
{
	sorter_free(&tasks->notes);
	free(tasks->all.items);
	free(tasks->renames.items);
	timeline_free(&tasks->by_perf_tid);
}
