#include "server/workers.h"

#include <pthread.h>
#include <stdlib.h>

#include "server/log.h"

enum {
	READERS = 2,
	THREADS = 1 + READERS,
	/* Bounds how long the first job of a transaction waits for the last. */
	JOBS_PER_COMMIT = 32,
};

#define WRITER_CACHE_BYTES MIB(64)
#define READER_CACHE_BYTES MIB(8)

struct queue {
	struct job *first;
	struct job *last;
};

struct worker {
	struct workers *workers;
	enum store_access access;
	struct store *store;
	struct run_cache *cache;
	pthread_t thread;
	bool started;
};

struct watcher {
	void (*changed)(void *context);
	void *context;
	struct watcher *next;
};

struct workers {
	_Atomic(const struct settings *) settings;
	struct worker threads[THREADS];
	struct event *finished_event;
	struct watcher *watchers;
	struct job_counts counts;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t has_work[2];
	struct queue waiting[2]; /* for each store_access */
	struct queue finished;
	bool stopping;
};

static void
push(struct queue *queue, struct job *job)
{
	job->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = job;
	queue->last = job;
}

static struct job *
pop(struct queue *queue)
{
	struct job *job = queue->first;

	if (job)
		queue->first = job->next;
	return job;
}

/* Fails only if the whole transaction is lost. */
static int
run_job(struct worker *worker, struct job *job, struct err *err)
{
	job->call = (struct call){.arena = job->arena,
	                          .store = worker->store,
	                          .cache = worker->cache,
	                          .settings = worker->workers->settings,
	                          .now = msec_now()};
	if (store_begin_part(worker->store, err) < 0)
		return -1;
	job->failed = job->run(job, &job->call, &job->err) < 0;
	run_cache_trim(worker->cache);
	if (store_end_part(worker->store, !job->failed, err) == 0)
		return 0;
	if (job->failed)
		*err = job->err; /* a full disk ends the transaction, and says so here */
	return -1;
}

static void
run_batch(struct worker *worker, const struct queue *batch)
{
	struct err err;
	int result = store_begin(worker->store, worker->access, &err);

	for (struct job *job = batch->first; job && result == 0; job = job->next)
		result = run_job(worker, job, &err);
	if (result == 0 && store_commit(worker->store, &err) == 0)
		return;
	store_rollback(worker->store);
	for (struct job *job = batch->first; job; job = job->next) {
		job->failed = true;
		job->err = err;
	}
}

static void *
work(void *context)
{
	struct worker *worker = context;
	struct workers *workers = worker->workers;
	struct queue *waiting = &workers->waiting[worker->access];
	int batch_size = worker->access == STORE_WRITE ? JOBS_PER_COMMIT : 1;

	pthread_mutex_lock(&workers->lock);
	while (waiting->first || !workers->stopping) {
		struct queue batch = {0};

		if (!waiting->first) {
			pthread_cond_wait(&workers->has_work[worker->access], &workers->lock);
			continue;
		}
		for (int i = 0; i < batch_size && waiting->first; i++)
			push(&batch, pop(waiting));
		pthread_mutex_unlock(&workers->lock);
		run_batch(worker, &batch);
		pthread_mutex_lock(&workers->lock);
		while (batch.first)
			push(&workers->finished, pop(&batch));
		event_active(workers->finished_event, 0, 0);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

static void
report_finished(evutil_socket_t fd, short what, void *context)
{
	struct workers *workers = context;
	bool alerts_changed = false;
	struct queue finished;
	struct job *job;

	pthread_mutex_lock(&workers->lock);
	finished = workers->finished;
	workers->finished = (struct queue){0};
	pthread_mutex_unlock(&workers->lock);
	while ((job = pop(&finished))) {
		workers->counts.denied += job->failed && job->err.kind == ERR_DENIED;
		if (!job->failed) {
			workers->counts.done[job->access]++;
			VEC_EACH(line, &job->call.log)
				log_line(LOG_AT_INFO, "%s", *line);
			alerts_changed |= job->call.alerts_changed;
		} else if (job->err.kind == ERR_UNAVAILABLE || job->err.kind == ERR_INTERNAL) {
			workers->counts.store_errors++;
			log_line(LOG_AT_ERROR, "%s", job->err.text);
		}
		job->done(job);
	}
	for (struct watcher *each = workers->watchers; alerts_changed && each; each = each->next)
		each->changed(each->context);
}

static int
start_worker(struct workers *workers, struct worker *worker, const char *database, struct err *err)
{
	bool writes = worker == &workers->threads[0];
	int status;

	worker->workers = workers;
	worker->access = writes ? STORE_WRITE : STORE_READ;
	if (store_open(database, &worker->store, err) < 0)
		return -1;
	worker->cache = run_cache_open(writes ? WRITER_CACHE_BYTES : READER_CACHE_BYTES);
	status = pthread_create(&worker->thread, NULL, work, worker);
	worker->started = status == 0;
	return status ? err_set(err, ERR_INTERNAL, "cannot start a thread: %s", strerror(status))
	              : 0;
}

int
workers_start(struct event_base *loop, const struct settings *settings, struct workers **out,
              struct err *err)
{
	struct workers *workers = must_calloc(1, sizeof(*workers));

	workers->settings = settings;
	workers->finished_event = must_have(event_new(loop, -1, 0, report_finished, workers));
	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->has_work[STORE_READ], NULL);
	pthread_cond_init(&workers->has_work[STORE_WRITE], NULL);
	for (size_t i = 0; i < THREADS; i++) {
		if (start_worker(workers, &workers->threads[i], settings->database, err) < 0) {
			workers_stop(workers);
			return -1;
		}
	}
	*out = workers;
	return 0;
}

void
workers_stop(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_cond_broadcast(&workers->has_work[STORE_READ]);
	pthread_cond_broadcast(&workers->has_work[STORE_WRITE]);
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < THREADS; i++) {
		struct worker *worker = &workers->threads[i];

		if (worker->started)
			pthread_join(worker->thread, NULL);
		if (worker->cache)
			run_cache_close(worker->cache);
		store_close(worker->store);
	}
	while (workers->watchers) {
		struct watcher *watcher = workers->watchers;

		workers->watchers = watcher->next;
		free(watcher);
	}
	report_finished(-1, 0, workers);
	event_free(workers->finished_event);
	free(workers);
}

void
workers_queue(struct workers *workers, struct job *job)
{
	pthread_mutex_lock(&workers->lock);
	push(&workers->waiting[job->access], job);
	pthread_cond_signal(&workers->has_work[job->access]);
	pthread_mutex_unlock(&workers->lock);
}

void
workers_watch_alerts(struct workers *workers, void (*changed)(void *context), void *context)
{
	struct watcher *watcher = must_calloc(1, sizeof(*watcher));

	*watcher = (struct watcher){changed, context, workers->watchers};
	workers->watchers = watcher;
}

void
workers_use_settings(struct workers *workers, const struct settings *settings)
{
	workers->settings = settings;
}

struct job_counts
workers_counts(const struct workers *workers)
{
	return workers->counts;
}
