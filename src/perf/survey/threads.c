// SPDX-License-Identifier: MIT
#include "perf/survey/threads.h"

#include "base/text.h"

/* A viewer cannot be given an empty name: it would drop all the names that follow. */
#define BLANK_NAME "<blank>"

static struct task *task_of(const struct tasks *tasks, const struct payload_thread *seen)
{
	if (seen->perf_tid)
		return tasks_at(tasks, seen->perf_tid, seen->last_time);
	return tasks->in_namespace ? NULL : tasks_at(tasks, seen->tid, UINT64_MAX);
}

static int learn_kernel_ids(struct context *ctx, struct tasks *tasks,
			    struct payload_threads *seen_threads)
{
	tasks->in_namespace = payload_threads_show_namespace(seen_threads);
	for (size_t i = 0; tasks->in_namespace && i < seen_threads->all.count; i++) {
		struct task *task = task_of(tasks, &seen_threads->all.items[i]);

		if (task)
			task->tid = seen_threads->all.items[i].tid;
	}
	/* Outside a namespace, a task is known even if no payload of its own was recorded. */
	for (size_t i = 0; !tasks->in_namespace && i < tasks->all.count; i++) {
		struct task *task = &tasks->all.items[i];

		task->tid = (int32_t)task->perf_tid;
		if (!payload_threads_get(ctx, seen_threads, task->tid))
			return -1;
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
	struct span known = span_of(names_get(&trace->names, task->name));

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
	struct task *task = task_of(tasks, seen);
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
	if (thread.name == NO_NAME && names_add(ctx, &trace->names, name, &thread.name) < 0)
		return -1;
	if (task && task->born > seen->first_time &&
	    tasks_at(tasks, seen->perf_tid, seen->first_time)->name != task->name)
		add_warning(ctx, WARNING_THREAD_ID_REUSED,
			    "thread ids were used again during the recording, such as %d; each "
			    "shows under the name of its last holder",
			    thread.tid);
	return array_push(ctx, &trace->threads, thread);
}

/* Lists the tasks that shared an id with another, and the names that all had before their last. */
static int add_history(struct context *ctx, struct trace *trace, struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->all.count; i++) {
		struct task *task = &tasks->all.items[i];

		if (!task->is_listed && task->tid > 0 &&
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
	if (learn_kernel_ids(ctx, tasks, seen_threads) < 0)
		return -1;
	for (size_t i = 0; i < seen_threads->all.count; i++)
		if (seen_threads->all.items[i].tid > 0 &&
		    add_thread(ctx, trace, tasks, &seen_threads->all.items[i], records_missing) < 0)
			return -1;
	if (add_history(ctx, trace, tasks) < 0)
		return -1;
	array_sort(&trace->threads, by_tid_and_birth);
	return 0;
}
