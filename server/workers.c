#include "server/workers.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/log.h"
#include "server/marking.h"
#include "server/turns.h"

enum {
	LIGHT_READERS = 2,
	HEAVY_READERS = 3,
	/* One for each processor, up to this: the writer could not keep up with more. */
	MOST_PREPARERS = 4,
	MOST_HEAVY_PREPARERS = 2,
	MOST_THREADS = MOST_PREPARERS + MOST_HEAVY_PREPARERS + 1 + LIGHT_READERS + HEAVY_READERS,
	/* Bounds how long the first job of a transaction waits for the last. */
	JOBS_PER_COMMIT = 32,
};

enum job_lane {
	LANE_PREPARE,
	LANE_PREPARE_HEAVY,
	LANE_WRITE,
	LANE_READ,
	LANE_READ_HEAVY,
	LANE_COUNT
};

struct queue {
	struct job *first;
	struct job *last;
};

struct worker {
	struct workers *workers;
	enum job_lane lane;
	struct store *store;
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
	struct worker threads[MOST_THREADS];
	size_t thread_count;
	struct track_cache *cache;
	struct event *finished_event;
	struct watcher *watchers;
	struct job_counts counts;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t has_work[LANE_COUNT];
	struct queue waiting[LANE_COUNT];
	struct turns turns;
	size_t unfinished; /* jobs */
	bool stopping;
	struct queue finished;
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

/* With the lock held. */
static void
enter_lane(struct workers *workers, enum job_lane lane, struct job *job)
{
	push(&workers->waiting[lane], job);
	pthread_cond_signal(&workers->has_work[lane]);
}

static enum job_lane
running_lane(const struct job *job)
{
	return job->access == STORE_WRITE ? LANE_WRITE : job->heavy ? LANE_READ_HEAVY : LANE_READ;
}

static enum job_lane
first_lane(const struct job *job)
{
	return !job->prepare ? running_lane(job) : job->heavy ? LANE_PREPARE_HEAVY : LANE_PREPARE;
}

static bool
prepares(const struct worker *worker)
{
	return worker->lane == LANE_PREPARE || worker->lane == LANE_PREPARE_HEAVY;
}

/* A run is judged against the one before, so a second would be judged in vain. */
static size_t
share_of_series(const struct job *job)
{
	return job->access == STORE_WRITE ? 1 : HEAVY_READERS - 1;
}

/* With the lock held. */
static void
admit(struct workers *workers, struct job *job)
{
	workers->unfinished++;
	if (turns_join(&workers->turns, job, share_of_series(job)))
		enter_lane(workers, first_lane(job), job);
}

static void
run_job(struct worker *worker, struct job *job)
{
	job->call = (struct call){.arena = job->arena,
	                          .store = worker->store,
	                          .cache = worker->workers->cache,
	                          .writes = worker->lane == LANE_WRITE,
	                          .settings = worker->workers->settings,
	                          .now = msec_now()};
	job->prepare_again = false;
	if (prepares(worker))
		job->failed = job->prepare(job, &job->call, &job->err) < 0;
	else
		job->failed = job->run(job, &job->call, &job->err) < 0;
}

static void
read_alone(struct worker *worker, struct job *job)
{
	job->failed = store_begin(worker->store, STORE_READ, &job->err) < 0;
	if (!job->failed)
		run_job(worker, job);
	store_rollback(worker->store);
}

/* Fails only if the whole transaction is lost. */
static int
write_part(struct worker *worker, struct job *job, struct err *err)
{
	if (store_begin_part(worker->store, err) < 0)
		return -1;
	run_job(worker, job);
	if (store_end_part(worker->store, !job->failed, err) == 0)
		return 0;
	if (job->failed)
		*err = job->err; /* a full disk ends the transaction, and says so here */
	return -1;
}

static int
begin_batch(struct store *store, const struct queue *batch, struct err *err)
{
	const char *names[JOBS_PER_COMMIT];
	text_list series = {names};

	for (const struct job *job = batch->first; job; job = job->next) {
		if (!job->within)
			return store_begin(store, STORE_WRITE, err);
		names[series.count++] = job->within;
	}
	return store_begin_within(store, &series, err);
}

static void
write_batch(struct worker *worker, const struct queue *batch)
{
	struct err err;
	int result = begin_batch(worker->store, batch, &err);

	for (struct job *job = batch->first; job && result == 0; job = job->next)
		result = write_part(worker, job, &err);
	if (result == 0 && store_commit(worker->store, &err) == 0)
		return;
	store_rollback(worker->store);
	for (struct job *job = batch->first; job; job = job->next) {
		job->failed = true;
		job->err = err;
	}
}

/* With the lock held. A job can go back to an earlier lane, so all threads stop together. */
static bool
is_over(const struct workers *workers)
{
	return workers->stopping && workers->unfinished == 0;
}

/* With the lock held. */
static void
wake_if_over(struct workers *workers)
{
	for (enum job_lane lane = 0; is_over(workers) && lane < LANE_COUNT; lane++)
		pthread_cond_broadcast(&workers->has_work[lane]);
}

/* With the lock held. */
static void
finish(struct workers *workers, struct job *job)
{
	struct job *next = turns_leave(&workers->turns, job, share_of_series(job));

	if (next)
		enter_lane(workers, first_lane(next), next);
	push(&workers->finished, job);
	event_active(workers->finished_event, 0, 0);
	workers->unfinished--;
	wake_if_over(workers);
}

/* With the lock held. Marks go first: they outdate what was prepared before they were known. */
static void
hand_on(struct worker *worker, struct job *job)
{
	struct workers *workers = worker->workers;

	if (job->call.damage.count > 0)
		admit(workers, marking_job(&job->call.damage));
	job->call.damage = (damage_list){0};
	if (!job->failed && prepares(worker))
		enter_lane(workers, running_lane(job), job);
	else if (!job->failed && job->prepare_again)
		enter_lane(workers, first_lane(job), job);
	else
		finish(workers, job);
}

static void *
work(void *context)
{
	struct worker *worker = context;
	struct workers *workers = worker->workers;
	struct queue *waiting = &workers->waiting[worker->lane];
	int batch_size = worker->lane == LANE_WRITE ? JOBS_PER_COMMIT : 1;

	pthread_mutex_lock(&workers->lock);
	while (!is_over(workers)) {
		struct queue batch = {0};

		if (!waiting->first) {
			pthread_cond_wait(&workers->has_work[worker->lane], &workers->lock);
			continue;
		}
		for (int i = 0; i < batch_size && waiting->first; i++)
			push(&batch, pop(waiting));
		pthread_mutex_unlock(&workers->lock);
		if (worker->lane == LANE_WRITE)
			write_batch(worker, &batch);
		else
			read_alone(worker, batch.first);
		pthread_mutex_lock(&workers->lock);
		while (batch.first)
			hand_on(worker, pop(&batch));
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
start_worker(struct workers *workers, enum job_lane lane, const char *database, struct err *err)
{
	struct worker *worker = &workers->threads[workers->thread_count++];
	int status;

	worker->workers = workers;
	worker->lane = lane;
	if (store_open(database, &worker->store, err) < 0)
		return -1;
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
	long processors = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	const long threads[LANE_COUNT] = {
		[LANE_PREPARE] = MIN(processors, MOST_PREPARERS),
		[LANE_PREPARE_HEAVY] = MIN(processors, MOST_HEAVY_PREPARERS),
		[LANE_WRITE] = 1,
		[LANE_READ] = LIGHT_READERS,
		[LANE_READ_HEAVY] = HEAVY_READERS,
	};

	workers->settings = settings;
	workers->cache = track_cache_open((size_t)settings->series_memory_mib * MIB(1));
	workers->finished_event = must_have(event_new(loop, -1, 0, report_finished, workers));
	pthread_mutex_init(&workers->lock, NULL);
	for (enum job_lane lane = 0; lane < LANE_COUNT; lane++)
		pthread_cond_init(&workers->has_work[lane], NULL);
	for (enum job_lane lane = 0; lane < LANE_COUNT; lane++) {
		for (long i = 0; i < threads[lane]; i++) {
			if (start_worker(workers, lane, settings->database, err) < 0) {
				workers_stop(workers);
				return -1;
			}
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
	wake_if_over(workers);
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < workers->thread_count; i++) {
		if (workers->threads[i].started)
			pthread_join(workers->threads[i].thread, NULL);
		store_close(workers->threads[i].store);
	}
	track_cache_close(workers->cache);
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
	admit(workers, job);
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
