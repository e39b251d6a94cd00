/* Which jobs can hold up which. A blocked job stands for one that takes long. */
#include <event2/thread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "server/workers.h"
#include "tests/support/database.h"
#include "tests/support/testing.h"

#define WORKERS_TEST(test) cmocka_unit_test_setup_teardown(test, start, stop)

enum {
	GIVE_UP_SECONDS = 60,
	CROWD = 8, /* more than any lane has threads */
};

struct bench {
	struct arena *arena;
	struct test_database database;
	struct settings settings;
	struct event_base *loop;
	struct workers *workers;
	sem_t gate;
	int done;
};

struct test_job {
	struct job job;
	struct bench *bench;
	bool blocks;
	int outdated; /* how many more times */
	atomic_int begun;
	int place; /* among those that are done, from 1 */
};

static int
start(void **state)
{
	struct arena *arena = arena_open();
	struct bench *bench = *state = ARENA_NEW(arena, struct bench);
	struct err err;

	alarm(GIVE_UP_SECONDS);
	bench->arena = arena;
	bench->database = test_database_create(arena, "test_workers");
	bench->settings.database = bench->database.location;
	bench->loop = must_have(event_base_new());
	sem_init(&bench->gate, 0, 0);
	return workers_start(bench->loop, &bench->settings, &bench->workers, &err);
}

/* Opens the gate, and lets every job finish. */
static void
drain(struct bench *bench)
{
	sem_post(&bench->gate);
	if (bench->workers)
		workers_stop(bench->workers);
	bench->workers = NULL;
}

static int
stop(void **state)
{
	struct bench *bench = *state;

	drain(bench);
	event_base_free(bench->loop);
	test_database_remove(bench->database);
	arena_close(bench->arena);
	return 0;
}

static int
labour(struct job *job, struct call *call, struct err *err)
{
	struct test_job *self = (struct test_job *)job;

	self->begun++;
	if (self->blocks) {
		sem_wait(&self->bench->gate);
		sem_post(&self->bench->gate);
	}
	return 0;
}

static int
record(struct job *job, struct call *call, struct err *err)
{
	job->prepare_again = ((struct test_job *)job)->outdated-- > 0;
	return 0;
}

static void
note_done(struct job *job)
{
	struct test_job *self = (struct test_job *)job;

	self->place = ++self->bench->done;
}

static struct test_job *
queue(struct bench *bench, enum store_access access, struct test_job wanted)
{
	struct test_job *self = arena_copy(bench->arena, &wanted, 1, sizeof(wanted));

	self->bench = bench;
	self->job.access = access;
	self->job.prepare = access == STORE_WRITE ? labour : NULL;
	self->job.run = access == STORE_WRITE ? record : labour;
	self->job.done = note_done;
	workers_queue(bench->workers, &self->job);
	return self;
}

static void
expect_done(struct bench *bench, enum store_access access, const char *series, bool heavy)
{
	const struct test_job *job =
		queue(bench, access, (struct test_job){{.heavy = heavy, .series = series}});

	while (!job->place)
		event_base_loop(bench->loop, EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY);
	assert_false(job->job.failed);
}

static void
heavy_jobs_of_many_series_hold_up_no_light_one(void **state)
{
	struct bench *bench = *state;

	for (int i = 0; i < CROWD; i++) {
		struct test_job heavy = {
			{.heavy = true, .series = arena_printf(bench->arena, "%d", i)},
			.blocks = true};

		queue(bench, STORE_WRITE, heavy);
		queue(bench, STORE_READ, heavy);
	}
	expect_done(bench, STORE_WRITE, "other", false);
	expect_done(bench, STORE_READ, NULL, false);
	assert_int_equal(bench->done, 2);
}

static void
the_pages_of_one_series_hold_up_neither_its_runs_nor_other_pages(void **state)
{
	struct bench *bench = *state;

	for (int i = 0; i < CROWD; i++)
		queue(bench, STORE_READ,
		      (struct test_job){{.heavy = true, .series = "busy"}, .blocks = true});
	expect_done(bench, STORE_WRITE, "busy", true);
	expect_done(bench, STORE_READ, "other", true);
	assert_int_equal(bench->done, 2);
}

static void
the_runs_of_a_series_keep_their_order_even_while_the_server_stops(void **state)
{
	struct bench *bench = *state;
	const struct test_job *jobs[CROWD];

	for (int i = 0; i < CROWD; i++)
		jobs[i] = queue(bench, STORE_WRITE,
		                (struct test_job){{.heavy = i % 2 == 0, .series = "busy"},
		                                  .blocks = i == 0,
		                                  .outdated = i % 3});
	expect_done(bench, STORE_WRITE, "other", false);
	assert_int_equal(jobs[1]->begun, 0);
	drain(bench);
	for (int i = 0; i < CROWD; i++) {
		assert_int_equal(jobs[i]->place, i + 2);
		assert_int_equal(jobs[i]->begun, 1 + i % 3);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		WORKERS_TEST(heavy_jobs_of_many_series_hold_up_no_light_one),
		WORKERS_TEST(the_pages_of_one_series_hold_up_neither_its_runs_nor_other_pages),
		WORKERS_TEST(the_runs_of_a_series_keep_their_order_even_while_the_server_stops),
	};

	evthread_use_pthreads();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
