// SPDX-License-Identifier: MIT
#include "base/workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/file.h"

/* One thread parses; beyond this many workers it is the bottleneck, and each costs memory. */
#define MOST_WORKERS 11U
#define STACK_BYTES MIB(1)
/* Waking a thread takes about as long as reading one block. */
#define JOBS_WORTH_WAKING 4

struct workers {
	pthread_mutex_t lock;
	pthread_cond_t job_queued;
	pthread_cond_t job_done;
	struct job *queue;
	unsigned int queued;
	bool stopping;
	unsigned int count;
	pthread_t threads[MOST_WORKERS];
};

/* The link that points to `job`; for NULL, the queue's last. The queue is always short. */
static struct job **link_to(struct workers *workers, const struct job *job)
{
	struct job **link = &workers->queue;

	while (*link != job)
		link = &(*link)->next;
	return link;
}

static void dequeue(struct workers *workers, const struct job *job)
{
	*link_to(workers, job) = job->next;
	workers->queued--;
}

/* Called with the lock held, which it drops meanwhile. */
static void perform_queued(struct workers *workers, struct job *job)
{
	dequeue(workers, job);
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&workers->lock);
	job->perform(job);
	pthread_mutex_lock(&workers->lock);
	job->state = JOB_IDLE;
	pthread_cond_signal(&workers->job_done);
}

static void *work(void *pool)
{
	struct workers *workers = pool;

	pthread_mutex_lock(&workers->lock);
	while (!workers->stopping) {
		if (workers->queue)
			perform_queued(workers, workers->queue);
		else
			pthread_cond_wait(&workers->job_queued, &workers->lock);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

static void start_threads(struct workers *workers, unsigned int count)
{
	pthread_attr_t attributes;
	sigset_t all, before;

	if (pthread_attr_init(&attributes) != 0)
		return;
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	/* Signals must reach the main thread, to end its blocking calls. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (workers->count < count &&
	       pthread_create(&workers->threads[workers->count], &attributes, work, workers) == 0)
		workers->count++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
}

struct workers *workers_start(unsigned int count)
{
	struct workers *workers = count ? malloc(sizeof(*workers)) : NULL;

	if (!workers)
		return NULL;
	*workers = (struct workers){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.job_queued = PTHREAD_COND_INITIALIZER,
		.job_done = PTHREAD_COND_INITIALIZER,
	};
	start_threads(workers, MIN(count, MOST_WORKERS));
	return workers;
}

unsigned int workers_count(const struct workers *workers)
{
	return workers ? workers->count : 0;
}

void workers_stop(struct workers *workers)
{
	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_cond_broadcast(&workers->job_queued);
	pthread_mutex_unlock(&workers->lock);
	for (unsigned int i = 0; i < workers->count; i++)
		pthread_join(workers->threads[i], NULL);
	free(workers);
}

void job_ring_init(struct job_ring *ring, struct workers *workers, unsigned int count)
{
	*ring = (struct job_ring){ .workers = workers, .count = MIN(count, JOB_RING_MOST) };
}

void job_ring_submit(struct job_ring *ring, struct job *job, void (*perform)(struct job *job))
{
	struct workers *workers = ring->workers;
	bool worth_waking;

	job->perform = perform;
	job->state = JOB_QUEUED;
	job->next = NULL;
	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	*link_to(workers, NULL) = job;
	worth_waking = ++workers->queued >= JOBS_WORTH_WAKING;
	pthread_mutex_unlock(&workers->lock);
	if (worth_waking)
		pthread_cond_signal(&workers->job_queued);
}

static void wait_for(struct workers *workers, struct job *job)
{
	if (!workers) {
		if (job->state == JOB_QUEUED)
			job->perform(job);
		job->state = JOB_IDLE;
		return;
	}
	pthread_mutex_lock(&workers->lock);
	while (job->state != JOB_IDLE) {
		if (job->state == JOB_QUEUED)
			perform_queued(workers, job);
		else if (workers->queue)
			perform_queued(workers, workers->queue);
		else
			pthread_cond_wait(&workers->job_done, &workers->lock);
	}
	pthread_mutex_unlock(&workers->lock);
}

struct job *job_ring_next(struct job_ring *ring)
{
	struct job *job = &ring->jobs[ring->turn];

	ring->turn = (ring->turn + 1) % ring->count;
	wait_for(ring->workers, job);
	return job;
}

int job_ring_finish(struct job_ring *ring)
{
	int error = 0;

	for (unsigned int i = 0; !error && i < ring->count; i++)
		error = job_ring_next(ring)->error;
	return error;
}

static void cancel(struct workers *workers, struct job *job)
{
	if (!workers) {
		job->state = JOB_IDLE;
		return;
	}
	pthread_mutex_lock(&workers->lock);
	while (job->state == JOB_RUNNING)
		pthread_cond_wait(&workers->job_done, &workers->lock);
	if (job->state == JOB_QUEUED)
		dequeue(workers, job);
	job->state = JOB_IDLE;
	pthread_mutex_unlock(&workers->lock);
}

void job_ring_free(struct job_ring *ring)
{
	for (unsigned int i = 0; i < ring->count; i++) {
		cancel(ring->workers, &ring->jobs[i]);
		buffer_free(&ring->jobs[i].bytes);
	}
}

void job_write(struct job *job)
{
	job->error = write_at(job->fd, job->bytes.data, job->bytes.size, job->offset);
}
