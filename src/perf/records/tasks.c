// SPDX-License-Identifier: MIT
#include "perf/records/tasks.h"

#include <stdlib.h>

#include "base/text.h"
#include "perf/records/sample.h"

#define NOTES_BUDGET MIB(4)
/* As many as tasks_scoped_id() has bits for. */
#define MOST_NAMESPACES (UINT32_MAX / PID_LIMIT)
/* The second task that a kernel starts has this id, and so has none in a PID namespace. */
#define KTHREADD_ID 2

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
	uint16_t run;
	uint32_t perf_pid;
	uint32_t perf_tid;
	uint32_t parent_perf_pid;
	uint32_t parent_perf_tid;
	uint32_t name; /* or a map's DSO */
	/* Only a NOTE_MAP is stored with these. */
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
};

int tasks_begin_run(struct context *ctx, struct tasks *tasks, uint16_t run, uint64_t start)
{
	while (tasks->runs.count <= run)
		if (array_push(ctx, &tasks->runs, (struct task_run){ 0 }) < 0)
			return -1;
	/* The tasks of the run before may have exited after its last event. */
	if (run && tasks->last_note_time < start)
		tasks->found_at = MAX(tasks->found_at, tasks->last_note_time + 1);
	tasks->runs.items[run].begins_at = tasks->found_at;
	tasks->run = run;
	return 0;
}

int tasks_enter_namespace(struct context *ctx, struct tasks *tasks)
{
	if (tasks->namespace_count == MOST_NAMESPACES)
		return fail_limit_with(ctx, "runs in containers", MOST_NAMESPACES,
				       "convert them in several batches");
	tasks->runs.items[tasks->run].pid_namespace = ++tasks->namespace_count;
	return 0;
}

static uint64_t span_key(uint16_t run, int32_t perf_tid)
{
	return (uint64_t)run << 32 | (uint32_t)perf_tid;
}

int tasks_note_thread(struct context *ctx, struct tasks *tasks, int32_t perf_pid, int32_t perf_tid,
		      uint64_t time, bool is_switch)
{
	uint64_t key = span_key(tasks->run, perf_tid);
	size_t index = table_get(&tasks->span_index, key);
	struct thread_span *span;

	if (perf_tid <= 0)
		return 0;
	if (index == NO_INDEX) {
		struct thread_span first = { .first_time = UINT64_MAX,
					     .perf_tid = perf_tid,
					     .run = tasks->run };

		index = tasks->spans.count;
		if (tasks->span_index.count == LIMIT_THREADS)
			return fail_limit(ctx, "threads", LIMIT_THREADS);
		if (array_push(ctx, &tasks->spans, first) < 0 ||
		    table_set(ctx, &tasks->span_index, key, index) < 0)
			return -1;
	}
	span = &tasks->spans.items[index];
	if (time < span->first_time) {
		span->first_time = time;
		span->perf_pid = perf_pid;
	}
	span->last_time = MAX(span->last_time, time);
	span->has_switches |= is_switch;
	return 0;
}

const struct thread_span *tasks_followed(const struct tasks *tasks, uint16_t run, int32_t perf_tid)
{
	uint32_t index = table_get(&tasks->span_index, span_key(run, perf_tid));

	return index != NO_INDEX && tasks->spans.items[index].has_switches
		       ? &tasks->spans.items[index]
		       : NULL;
}

static int keep_note(struct context *ctx, struct tasks *tasks, uint64_t time, struct note *note)
{
	struct span bytes = { (const uint8_t *)note, note->kind == NOTE_MAP
							     ? sizeof(*note)
							     : offsetof(struct note, start) };

	note->run = tasks->run;
	tasks->last_note_time = MAX(tasks->last_note_time, time);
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
	note.perf_pid = cursor_u32(&body);
	if (note.kind == NOTE_NAME) {
		note.perf_tid = cursor_u32(&body);
		name = span_of(cursor_string(&body));
	} else {
		note.parent_perf_pid = cursor_u32(&body);
		note.perf_tid = cursor_u32(&body);
		note.parent_perf_tid = cursor_u32(&body);
		time = cursor_u64(&body);
	}
	if (body.overrun)
		return fail(ctx, ERROR_DAMAGED, "a task's record is shorter than its fields");
	trailer = trailer_decode(attrs, body);
	if ((int32_t)note.perf_tid <= 0 || misc_is_guest(record->misc) ||
	    (note.kind == NOTE_NAME && trailer.sid && trailer.sid->guest))
		return 0;
	text_skip_blanks(&name);
	if (intern_name(ctx, &trace->names, name, &note.name) < 0)
		return -1;
	if (note.kind == NOTE_NAME)
		time = trailer.time;
	if (note.perf_tid == KTHREADD_ID &&
	    strcmp(interned_name(&trace->names, note.name), "kthreadd") == 0)
		tasks->runs.items[tasks->run].saw_kernel_threads = true;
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
	note.perf_pid = map->pid;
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
	return timeline_add(ctx, &tasks->by_perf_tid,
			    tasks_scoped_id(tasks, task.run, task.perf_tid), task.born,
			    tasks->all.count - 1);
}

static uint32_t latest_task(const struct tasks *tasks, uint16_t run, uint32_t perf_tid)
{
	return timeline_latest(&tasks->by_perf_tid, tasks_scoped_id(tasks, run, perf_tid));
}

/* A task that exited before a run began is not the one that the run means by its id. */
static uint32_t living_task(const struct tasks *tasks, uint16_t run, uint32_t perf_tid)
{
	uint32_t index = latest_task(tasks, run, perf_tid);
	const struct task *task;

	if (index == NO_INDEX)
		return NO_INDEX;
	task = &tasks->all.items[index];
	return task->exited && task->exit_run != run &&
			       task->exited < tasks->runs.items[run].begins_at
		       ? NO_INDEX
		       : index;
}

/* A task whose birth was not recorded must still come after the last holder of its id. */
static uint64_t unseen_birth(const struct tasks *tasks, uint16_t run, uint32_t perf_tid)
{
	return latest_task(tasks, run, perf_tid) == NO_INDEX ? 0 : tasks->runs.items[run].begins_at;
}

/* The task that now has this id; one is made up if it was there before the records begin. */
static int current_task(struct context *ctx, struct tasks *tasks, uint16_t run, uint32_t perf_tid,
			uint32_t *index)
{
	struct task task = {
		.perf_tid = perf_tid, .leader = NO_INDEX, .parent = NO_INDEX, .run = run
	};

	*index = living_task(tasks, run, perf_tid);
	if (*index != NO_INDEX || (int32_t)perf_tid <= 0)
		return 0;
	*index = (uint32_t)tasks->all.count;
	task.born = unseen_birth(tasks, run, perf_tid);
	return add_task(ctx, tasks, task);
}

static int play_name(struct context *ctx, struct tasks *tasks, const struct note *note,
		     uint64_t time)
{
	uint32_t index, leader;
	struct task *task;

	if (current_task(ctx, tasks, note->run, note->perf_pid, &leader) < 0 ||
	    current_task(ctx, tasks, note->run, note->perf_tid, &index) < 0)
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
	struct task task = { .born = note->was_found
					     ? unseen_birth(tasks, note->run, note->perf_tid)
					     : time,
			     .run = note->run,
			     .perf_tid = note->perf_tid,
			     .parent = NO_INDEX };
	uint32_t forker = living_task(tasks, note->run, note->parent_perf_tid);
	uint32_t known = living_task(tasks, note->run, note->perf_tid);

	if (note->perf_tid != note->perf_pid) {
		if (current_task(ctx, tasks, note->run, note->perf_pid, &task.leader) < 0)
			return -1;
	} else if (current_task(ctx, tasks, note->run, note->parent_perf_pid, &task.parent) < 0) {
		return -1;
	}
	/* A task that perf found may have been mentioned already. */
	if (note->was_found && known != NO_INDEX) {
		tasks->all.items[known].parent = task.parent;
		tasks->all.items[known].leader =
			note->perf_tid == note->perf_pid ? known : task.leader;
		return 0;
	}
	if (note->perf_tid == note->perf_pid)
		task.leader = (uint32_t)tasks->all.count;
	if (forker != NO_INDEX) {
		task.name = tasks->all.items[forker].name;
		task.has_name = tasks->all.items[forker].has_name;
	}
	return add_task(ctx, tasks, task);
}

static void play_exit(struct tasks *tasks, const struct note *note, uint64_t time)
{
	uint32_t index = living_task(tasks, note->run, note->perf_tid);

	if (index == NO_INDEX || note->was_found)
		return;
	tasks->all.items[index].exited = time;
	tasks->all.items[index].exit_run = note->run;
}

static int play_memory(const struct tasks *tasks, struct maps *maps, const struct note *note,
		       uint64_t time)
{
	uint32_t process = tasks_scoped_id(tasks, note->run, note->perf_pid);
	uint32_t parent = tasks_scoped_id(tasks, note->run, note->parent_perf_pid);

	if (note->kind == NOTE_MAP)
		return maps_add(maps, process,
				&(struct map){ note->start, note->end, note->file_offset, time,
					       note->name });
	if (note->was_found || note->kind == NOTE_EXIT ||
	    (note->kind == NOTE_FORK && note->perf_tid != note->perf_pid))
		return 0;
	if (note->fresh_memory)
		return maps_exec(maps, process, time);
	return note->kind == NOTE_FORK ? maps_fork(maps, process, parent, time) : 0;
}

/*
 * An overwritten buffer or a later part of a run may have no record of a thread but its events.
 * These come after all notes, since a child's first sample can be older than its FORK.
 */
static int add_tasks_of_spans(struct context *ctx, struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->spans.count; i++) {
		const struct thread_span *seen = &tasks->spans.items[i];
		uint32_t index;

		if (current_task(ctx, tasks, seen->run, (uint32_t)seen->perf_tid, &index) < 0 ||
		    (latest_task(tasks, seen->run, (uint32_t)seen->perf_pid) == NO_INDEX &&
		     current_task(ctx, tasks, seen->run, (uint32_t)seen->perf_pid, &index) < 0))
			return -1;
	}
	return 0;
}

static void find_leaders_of_spans(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->spans.count; i++) {
		const struct thread_span *seen = &tasks->spans.items[i];
		struct task *task = tasks_at(tasks, seen->run, seen->perf_tid, seen->first_time);
		const struct task *leader =
			tasks_at(tasks, seen->run, seen->perf_pid, seen->first_time);

		if (task && leader && task->leader == NO_INDEX)
			task->leader = (uint32_t)(leader - tasks->all.items);
	}
}

int tasks_play(struct context *ctx, struct tasks *tasks, struct maps *maps)
{
	struct sort_reader reader = { 0 };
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
			status = play_memory(tasks, maps, &note, reader.key.key);
		if (status == 0)
			status = sort_reader_advance(ctx, &reader);
	}
	sort_reader_free(&reader);
	sorter_free(&tasks->notes);
	if (status == 0)
		status = add_tasks_of_spans(ctx, tasks);
	timeline_seal(&tasks->by_perf_tid);
	find_leaders_of_spans(tasks);
	if (maps)
		maps_seal(maps);
	return status;
}

struct task *tasks_at(const struct tasks *tasks, uint16_t run, int32_t perf_tid, uint64_t time)
{
	uint32_t id = tasks_scoped_id(tasks, run, (uint32_t)perf_tid);
	uint32_t latest = timeline_latest(&tasks->by_perf_tid, id), then;

	if (latest == NO_INDEX)
		return NULL;
	if (tasks->all.items[latest].born <= time)
		return &tasks->all.items[latest];
	then = timeline_at(&tasks->by_perf_tid, id, time);
	/* Clocks of two CPUs can put a child's first sample just before its FORK. */
	return &tasks->all.items[then == NO_INDEX ? latest : then];
}

int32_t tasks_kernel_tid(const struct tasks *tasks, uint16_t run, int32_t perf_tid, uint64_t time)
{
	const struct task *task;

	if (!tasks_in_namespace(tasks, run))
		return perf_tid;
	task = tasks_at(tasks, run, perf_tid, time);
	return task && task->tid ? task->tid : -1;
}

void tasks_trim(struct tasks *tasks)
{
	if (tasks->span_index.count)
		return;
	free(tasks->spans.items);
	memset(&tasks->spans, 0, sizeof(tasks->spans));
}

void tasks_free(struct tasks *tasks)
{
	sorter_free(&tasks->notes);
	free(tasks->runs.items);
	free(tasks->spans.items);
	table_free(&tasks->span_index);
	free(tasks->all.items);
	free(tasks->renames.items);
	timeline_free(&tasks->by_perf_tid);
}
