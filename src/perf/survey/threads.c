// SPDX-License-Identifier: MIT
#include "perf/survey/threads.h"

#include "base/text.h"

/* A viewer cannot be given an empty name: it would drop all the names that follow. */
#define BLANK_NAME "<blank>"
/* A round number above PID_LIMIT, so that a stand-in is no real thread's id and is easy to spot. */
#define FIRST_STAND_IN 5000001

/* In a namespace, only a tracepoint sample of its own tells a task's kernel id. */
static void learn_kernel_ids(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->all.count; i++) {
		struct task *task = &tasks->all.items[i];

		if (!tasks_in_namespace(tasks, task->run))
			task->tid = (int32_t)task->perf_tid;
	}
	for (size_t i = 0; i < tasks->spans.count; i++) {
		const struct thread_span *pair = &tasks->spans.items[i];
		struct task *task;

		if (!pair->tid || !tasks_in_namespace(tasks, pair->run))
			continue;
		task = tasks_at(tasks, pair->run, pair->perf_tid, pair->last_time);
		if (task)
			task->tid = pair->tid;
	}
}

static bool has_added_switches(const struct tasks *tasks, const struct task *task)
{
	const struct thread_span *seen = tasks_followed(tasks, task->run, (int32_t)task->perf_tid);

	return seen && tasks->runs.items[task->run].adds_switches &&
	       (task == tasks_at(tasks, task->run, seen->perf_tid, seen->first_time) ||
		(task->born >= seen->first_time && task->born <= seen->last_time));
}

/* A switch cannot be shown without an id for its thread. */
static void give_stand_in_ids(struct context *ctx, struct tasks *tasks)
{
	int32_t count = 0;

	for (size_t i = 0; i < tasks->all.count; i++) {
		struct task *task = &tasks->all.items[i];

		if (!task->tid && has_added_switches(tasks, task))
			task->tid = FIRST_STAND_IN + count++;
	}
	if (count)
		add_warning(
			ctx, WARNING_STAND_IN_IDS,
			"perf ran in a container, where only a tracepoint sample tells a thread's "
			"kernel id; made-up ids from %d on stand in for %d thread%s with none; "
			"record with `-e sched:sched_switch` as well",
			FIRST_STAND_IN, count, count == 1 ? "" : "s");
}

/* `task` has the kernel id that `earlier` has in another namespace: they may be one thread. */
static void relate_tasks(struct tasks *tasks, struct task *earlier, struct task *task)
{
	uint64_t begins_at = tasks->runs.items[task->run].begins_at;

	if (!task->born && earlier->exited && earlier->exited < begins_at)
		task->born = begins_at;
	if (task->born ? earlier->exited < task->born : earlier->born && earlier->run > task->run)
		return;
	earlier->same_as = (uint32_t)(task - tasks->all.items);
	task->born = earlier->born;
	task->exited = MAX(task->exited, earlier->exited);
	if (task->name == NO_NAME)
		task->name = earlier->name;
}

/* Gives each kernel id its latest task, also if no payload mentions it. */
static int find_latest_holders(struct context *ctx, struct tasks *tasks,
			       struct payload_threads *seen_threads)
{
	for (size_t i = 0; i < tasks->all.count; i++) {
		struct task *task = &tasks->all.items[i], *earlier;
		struct payload_thread *seen;

		if (!task->tid)
			continue;
		seen = payload_threads_get(ctx, seen_threads, task->tid);
		if (!seen)
			return -1;
		earlier = seen->task == NO_INDEX ? task : &tasks->all.items[seen->task];
		if (tasks->runs.items[earlier->run].pid_namespace !=
		    tasks->runs.items[task->run].pid_namespace)
			relate_tasks(tasks, earlier, task);
		seen->task = (uint32_t)i;
	}
	return 0;
}

/* NULL cannot come back, since tasks_play() has made a task for each span. */
static struct task *task_of_span(const struct tasks *tasks, const struct thread_span *span,
				 uint64_t time)
{
	struct task *task = tasks_at(tasks, span->run, span->perf_tid, time);

	while (task->same_as)
		task = &tasks->all.items[task->same_as];
	return task;
}

/* A viewer has one name for each id, which should be that of a task with events. */
static int prefer_holders_with_events(struct context *ctx, const struct tasks *tasks,
				      struct payload_threads *seen_threads)
{
	for (size_t i = 0; i < tasks->spans.count; i++) {
		const struct thread_span *span = &tasks->spans.items[i];
		const struct task *task = task_of_span(tasks, span, span->last_time);
		struct payload_thread *seen =
			payload_threads_get(ctx, seen_threads, span->tid ? span->tid : task->tid);

		if (!seen)
			return -1;
		seen->first_time = MIN(seen->first_time, span->first_time);
		if (span->last_time >= seen->last_time) {
			seen->last_time = span->last_time;
			seen->perf_tid = span->perf_tid;
			seen->task = (uint32_t)(task - tasks->all.items);
		}
	}
	return 0;
}

static int warn_of_reused_ids(struct context *ctx, const struct tasks *tasks,
			      struct payload_threads *seen_threads)
{
	for (size_t i = 0; i < tasks->spans.count; i++) {
		const struct thread_span *span = &tasks->spans.items[i];
		int32_t tid =
			span->tid ? span->tid : task_of_span(tasks, span, span->first_time)->tid;
		const struct payload_thread *seen = payload_threads_get(ctx, seen_threads, tid);
		const struct task *last;

		if (!seen)
			return -1;
		if (seen->tid <= 0 || seen->task == NO_INDEX)
			continue;
		last = &tasks->all.items[seen->task];
		if (last->born > span->first_time &&
		    last->name != task_of_span(tasks, span, span->first_time)->name)
			add_warning(ctx, WARNING_THREAD_ID_REUSED,
				    "thread ids were used again during the recording, such as %d; "
				    "each shows under the name of its last holder",
				    seen->tid);
	}
	return 0;
}

static int32_t tid_of(const struct tasks *tasks, uint32_t index)
{
	return index == NO_INDEX ? 0 : tasks->all.items[index].tid;
}

/* perf's name for a kworker or an Android app is the kernel's and more, and stays. */
static bool was_renamed_unseen(const struct trace *trace, const struct task *task,
			       const struct payload_thread *seen, struct span name)
{
	struct span known = span_of(interned_name(&trace->names, task->name));

	return name.size && seen->name_time > MAX(task->born, task->named_at) &&
	       !memmem(known.data, known.size, name.data, name.size);
}

static struct thread describe_task(const struct tasks *tasks, struct task *task, int32_t tid)
{
	int32_t leader = tid_of(tasks, task->leader);

	task->is_listed = true;
	return (struct thread){
		.tid = tid,
		.process = leader ? leader : tid,
		.parent = tid_of(tasks, task->parent),
		.name = task->name,
		.born = task->born,
		.exited = task->exited,
		.alive_at = task->born,
	};
}

static int add_thread(struct context *ctx, struct trace *trace, const struct tasks *tasks,
		      const struct payload_thread *seen, bool records_missing)
{
	struct task *task = seen->task == NO_INDEX ? NULL : &tasks->all.items[seen->task];
	struct thread thread = task ? describe_task(tasks, task, seen->tid)
				    : (struct thread){ .tid = seen->tid, .process = seen->tid };
	struct span name = { (const uint8_t *)seen->name, strnlen(seen->name, COMM_SIZE) };

	thread.names_its_id = true;
	if (task && task->born && seen->perf_tid && seen->first_time > task->born)
		thread.alive_at = seen->first_time;
	else if (task && task->born)
		thread.alive_at = MAX(seen->name_time, task->born);
	text_skip_blanks(&name);
	if (task && records_missing && was_renamed_unseen(trace, task, seen, name))
		thread.name = NO_NAME;
	if (!name.size && task && task->has_name)
		name = span_of(BLANK_NAME);
	if (thread.name == NO_NAME && intern_name(ctx, &trace->names, name, &thread.name) < 0)
		return -1;
	return array_push(ctx, &trace->threads, thread);
}

/* Lists the tasks that shared an id with another, and the names that all had before their last. */
static int add_history(struct context *ctx, struct trace *trace, struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->all.count; i++) {
		struct task *task = &tasks->all.items[i];

		if (!task->is_listed && !task->same_as && task->tid > 0 &&
		    array_push(ctx, &trace->threads, describe_task(tasks, task, task->tid)) < 0)
			return -1;
	}
	for (size_t i = 0; i < tasks->renames.count; i++) {
		const struct task_rename *rename = &tasks->renames.items[i];

		if (array_push(ctx, &trace->former_names,
			       (struct former_name){ rename->time, tid_of(tasks, rename->task),
						     rename->former_name }) < 0)
			return -1;
	}
	return 0;
}

static int by_tid_and_birth(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	if (a->tid != b->tid)
		return COMPARE(a->tid, b->tid);
	return a->born != b->born ? COMPARE(a->born, b->born)
				  : COMPARE(a->names_its_id, b->names_its_id);
}

int threads_build(struct context *ctx, struct trace *trace, struct tasks *tasks,
		  struct payload_threads *seen_threads, bool records_missing)
{
	learn_kernel_ids(tasks);
	give_stand_in_ids(ctx, tasks);
	if (find_latest_holders(ctx, tasks, seen_threads) < 0 ||
	    prefer_holders_with_events(ctx, tasks, seen_threads) < 0 ||
	    warn_of_reused_ids(ctx, tasks, seen_threads) < 0)
		return -1;
	tasks_trim(tasks);
	for (size_t i = 0; i < seen_threads->all.count; i++)
		if (seen_threads->all.items[i].tid > 0 &&
		    add_thread(ctx, trace, tasks, &seen_threads->all.items[i], records_missing) < 0)
			return -1;
	if (add_history(ctx, trace, tasks) < 0)
		return -1;
	array_sort(&trace->threads, by_tid_and_birth);
	return 0;
}
