// SPDX-License-Identifier: MIT
#include "perf/survey/task_log.h"

#define SORT_BUDGET MIB(4)

enum entry_kind {
	ENTRY_TASK,
	ENTRY_MAP
};

struct entry {
	enum entry_kind kind;
	uint16_t run;
	union {
		struct task_change change;
		struct {
			int32_t perf_pid;
			uint32_t dso;
			uint64_t start;
			uint64_t end;
			uint64_t file_offset;
		} map;
	};
};

/* The process that wrote a jitdump. */
struct runtime {
	struct task_log *log;
	uint32_t dso;
	int32_t perf_pid;
	uint16_t run;
};

int task_log_begin_file(struct task_log *log, uint16_t file, uint16_t run, uint64_t start,
			uint64_t end)
{
	/* Each file describes the threads anew, which must not change what came before it. */
	if (end)
		log->found_at = MIN(add_saturating(end, 1), start ? start : UINT64_MAX);
	if (file != run)
		return 0;
	/* The threads of the run before may have exited after its last event. */
	if (run && log->last_time < start)
		log->found_at = MAX(log->found_at, log->last_time + 1);
	log->run = run;
	return history_begin_run(log->history, run, log->found_at);
}

static int add_entry(struct task_log *log, uint64_t time, const struct entry *entry)
{
	log->last_time = MAX(log->last_time, time);
	log->entries.budget = SORT_BUDGET;
	return sorter_add(log->history->ctx, &log->entries,
			  (struct sort_key){ .key = time ? time : log->found_at },
			  (struct span){ (const uint8_t *)entry, sizeof(*entry) });
}

int task_log_add_task(struct task_log *log, const struct task_record *task)
{
	struct history *history = log->history;
	struct entry entry;

	memset(&entry, 0, sizeof(entry)); /* the padding too may reach a scratch file */
	entry.kind = ENTRY_TASK;
	entry.change = task->change;
	entry.change.run = log->run;
	if (intern_name(history->ctx, &history->threads->names, task->name, &entry.change.name) < 0)
		return -1;
	return add_entry(log, task->time, &entry);
}

static int add_map(struct task_log *log, uint16_t run, int32_t perf_pid, const struct map *map)
{
	struct entry entry;

	memset(&entry, 0, sizeof(entry));
	entry.kind = ENTRY_MAP;
	entry.run = run;
	entry.map.perf_pid = perf_pid;
	entry.map.dso = map->dso;
	entry.map.start = map->start;
	entry.map.end = map->end;
	entry.map.file_offset = map->file_offset;
	return add_entry(log, map->since, &entry);
}

/*
 * A runtime maps its jitdump so that perf records the path. Its children have that map too, and in
 * a container it knows itself by another id than perf does.
 */
static int note_jit_dump(struct task_log *log, const struct mmap_record *map, uint32_t dso)
{
	struct runtime *runtime;
	uint32_t handle;
	int is_new = intern(log->history->ctx, &log->jit_dumps,
			    (struct span){ (const uint8_t *)&dso, sizeof(dso) }, sizeof(*runtime),
			    &handle);

	if (is_new < 0)
		return -1;
	runtime = interned_value(&log->jit_dumps, handle);
	if (is_new || map->pid == jit_dump_pid(map->filename))
		*runtime = (struct runtime){ log, dso, (int32_t)map->pid, log->run };
	return 0;
}

int task_log_add_map(struct task_log *log, const struct mmap_record *record)
{
	struct map map = { .start = record->start, .end = record->end, .since = record->time };
	const char *file = record->filename;

	if (!log->symbols)
		return 0;
	/* For memory that is no file, the kernel gives the address again as the offset. */
	map.file_offset = file[0] == '/' && file[1] != '/' ? record->file_offset : 0;
	if (dsos_add(log->symbols->dsos, file, &record->id, record->time, &map.dso) < 0 ||
	    (file[0] == '/' && jit_dump_pid(file) && note_jit_dump(log, record, map.dso) < 0))
		return -1;
	return add_map(log, log->run, (int32_t)record->pid, &map);
}

static int add_load(void *user, const struct map *map)
{
	const struct runtime *runtime = user;

	return add_map(runtime->log, runtime->run, runtime->perf_pid, map);
}

static int add_jit_dumps(struct task_log *log)
{
	for (uint32_t handle = NO_HANDLE; (handle = interner_next(&log->jit_dumps, handle));) {
		struct runtime *runtime = interned_value(&log->jit_dumps, handle);

		if (jit_add_dump(log->symbols->jit, runtime->dso, (uint32_t)runtime->perf_pid,
				 add_load, runtime) < 0)
			return -1;
	}
	return 0;
}

/* An exec empties a process's memory, and a fork copies its parent's. */
static int change_memory(const struct task_log *log, const struct task_change *change,
			 uint64_t time)
{
	uint32_t process = history_scoped_id(log->history, change->run, change->ids.pid);
	uint32_t parent = history_scoped_id(log->history, change->run, change->parent.pid);

	if (!log->symbols || change->was_found || change->kind == TASK_EXITED ||
	    (change->kind == TASK_FORKED && change->ids.tid != change->ids.pid))
		return 0;
	if (change->is_exec)
		return maps_exec(log->symbols->maps, process, time);
	return change->kind == TASK_FORKED ? maps_fork(log->symbols->maps, process, parent, time)
					   : 0;
}

static int play_entry(void *user, struct sort_key key, struct span bytes)
{
	const struct task_log *log = user;
	struct entry entry;

	memcpy(&entry, bytes.data, sizeof(entry));
	if (entry.kind == ENTRY_MAP)
		return maps_add(log->symbols->maps,
				history_scoped_id(log->history, entry.run, entry.map.perf_pid),
				&(struct map){ entry.map.start, entry.map.end,
					       entry.map.file_offset, key.key, entry.map.dso });
	if (history_play(log->history, &entry.change, key.key) < 0)
		return -1;
	return change_memory(log, &entry.change, key.key);
}

int task_log_play(struct task_log *log)
{
	if (add_jit_dumps(log) < 0 ||
	    sorter_drain(log->history->ctx, &log->entries, play_entry, log) < 0)
		return -1;
	if (log->symbols)
		maps_seal(log->symbols->maps);
	return history_seal(log->history);
}

void task_log_free(struct task_log *log)
{
	sorter_free(&log->entries);
	interner_free(&log->jit_dumps);
}
