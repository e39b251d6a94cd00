/* The store's promises. On SQLite, or in a schema of the PostgreSQL that LAPWING_TEST_DB names. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/alerts.h"
#include "store/bodies.h"
#include "store/db.h"
#include "store/history.h"
#include "tests/support/database.h"
#include "tests/support/testing.h"

#define BIG ((int64_t)1 << 53)
#define OK(call) expect_success(t, call)
#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, open_stores, close_stores)

struct test {
	struct arena *arena;
	struct test_database database;
	struct store *one, *other; /* as two servers have them */
	_Atomic bool committed;
	struct err err;
};

static void
expect_success(const struct test *t, int result)
{
	if (result < 0)
		fail_msg("%s", t->err.text);
}

static int
open_stores(void **state)
{
	struct arena *arena = arena_open();
	struct test *t = *state = ARENA_NEW(arena, struct test);

	t->arena = arena;
	t->database = test_database_create(arena, "test_store");
	OK(store_open(t->database.location, &t->one, &t->err));
	OK(store_open(t->database.location, &t->other, &t->err));
	return 0;
}

static int
close_stores(void **state)
{
	struct test *t = *state;

	store_close(t->one);
	store_close(t->other);
	test_database_remove(t->database);
	arena_close(t->arena);
	return 0;
}

static struct series_record
series_of(struct test *t, struct store *store)
{
	struct series_record series;

	OK(store_find_or_add_series(store, t->arena, "shop", &series, &t->err));
	return series;
}

static int
add_run(struct test *t, const char *uid, msec duration, struct str body)
{
	struct series_record series = series_of(t, t->one);
	struct run_record record = {.uid = uid,
	                            .reason = "it's \"naïve\" \\ $1",
	                            .counts = true,
	                            .summary = {.number = series.last_number + 1,
	                                        .received_at = BIG + 1,
	                                        .started_at = MSEC_UNKNOWN,
	                                        .duration = duration,
	                                        .branch = "",
	                                        .in_baseline = true}};

	return store_add_run(t->one, t->arena, &series, &record, body, &t->err);
}

static void
commit_runs(struct test *t, int count)
{
	OK(store_begin(t->one, STORE_WRITE, &t->err));
	for (int i = 0; i < count; i++)
		OK(add_run(t, arena_printf(t->arena, "%d", (int)series_of(t, t->one).last_number),
		           1000, str_of("body")));
	OK(store_commit(t->one, &t->err));
}

static void
add_alert(struct test *t)
{
	struct series_record series = series_of(t, t->one);
	struct alert alert = {.reason = "slow", .cost = MSEC_UNKNOWN};

	*VEC_PUSH(t->arena, &alert.entries) = (struct alert_entry){0, ACTION_OPENED};
	OK(store_save_alert(t->one, t->arena, &series, &alert, &t->err));
	OK(store_add_entry(t->one, &alert, &t->err));
	OK(store_add_event(t->one, &alert, &t->err));
}

static struct event_page
events_after(struct test *t, int64_t cursor)
{
	struct event_page page;

	OK(store_begin(t->other, STORE_READ, &t->err));
	OK(store_list_events(t->other, t->arena, (struct alert_filter){0},
	                     (struct paging){cursor, 10}, &page, &t->err));
	OK(store_commit(t->other, &t->err));
	return page;
}

static void
values_come_back_unchanged(void **state)
{
	struct test *t = *state;
	const struct str bodies[] = {{"\0\xff\\x00'\n", 8}, {NULL, 0}};
	const msec durations[] = {MSEC_UNKNOWN, -BIG - 1};

	for (size_t i = 0; i < COUNT_OF(bodies); i++) {
		struct series_record series = series_of(t, t->one);
		const char *uid = i ? "A" : "a";
		struct run_record *run;
		struct stored_body body;

		OK(add_run(t, uid, durations[i], bodies[i]));
		OK(store_find_run_by_uid(t->other, t->arena, &series, uid, &run, &t->err));
		OK(store_read_body(t->other, t->arena, run->body, &body, &t->err));
		assert_null(body.damage);
		assert_true(str_same(body.bytes, bodies[i]));
		assert_int_equal(run->summary.duration, durations[i]);
		assert_int_equal(run->summary.received_at, BIG + 1);
		assert_string_equal(run->reason, "it's \"naïve\" \\ $1");
		assert_string_equal(run->summary.branch, "");
		assert_null(run->summary.commit);
	}
}

static void
lists_take_any_64_bit_position(void **state)
{
	struct test *t = *state;
	struct series_record series = series_of(t, t->one);
	struct run_page page;

	commit_runs(t, 5);
	OK(store_list_runs(t->one, t->arena, &series, (struct paging){1, 2}, &page, &t->err));
	assert_int_equal(page.runs.items[0].number, 2);
	assert_int_equal(page.next, 3);
	OK(store_list_runs(t->one, t->arena, &series, (struct paging){0, 2, true}, &page, &t->err));
	assert_int_equal(page.runs.items[0].number, 4);
	OK(store_list_runs(t->one, t->arena, &series, (struct paging){INT64_MAX, 2}, &page,
	                   &t->err));
	assert_int_equal(page.runs.count, 0);
}

static void
filters_follow_pins_and_exclusions(void **state)
{
	static const size_t expected[] = {[RUNS_ALL] = 4, [RUNS_WHOLE] = 3, [RUNS_PINNED] = 1};
	body_list bodies;
	struct test *t = *state;
	struct series_record series = series_of(t, t->one);
	record_list runs;

	commit_runs(t, 4);
	OK(store_latest_runs(t->one, t->arena, &series, RUNS_ALL, 0, 9, &runs, &t->err));
	OK(store_set_pinned(t->one, &runs.items[0], &t->err));
	OK(store_set_pinned(t->one, &runs.items[1], &t->err));
	OK(store_set_excluded(t->one, &runs.items[1], true, &t->err));
	for (enum run_filter filter = 0; filter < COUNT_OF(expected); filter++) {
		OK(store_latest_runs(t->one, t->arena, &series, filter, 0, 9, &runs, &t->err));
		assert_int_equal(runs.count, expected[filter]);
	}
	OK(store_list_bodies(t->one, t->arena, &series, (struct body_filter){0, 0, 4, 9}, &bodies,
	                     &t->err));
	assert_int_equal(bodies.count, 2);
	assert_int_equal(bodies.items[0].body.number, 1);
	assert_int_equal(bodies.items[1].body.number, 3);
}

static void
a_failed_part_is_undone_alone(void **state)
{
	struct test *t = *state;
	const char *const uids[] = {"a", "a", "b"};

	OK(store_begin(t->one, STORE_WRITE, &t->err));
	for (size_t i = 0; i < COUNT_OF(uids); i++) {
		OK(store_begin_part(t->one, &t->err));
		assert_int_equal(add_run(t, uids[i], 1, str_of("x")), i == 1 ? -1 : 0);
		OK(store_end_part(t->one, i != 1, &t->err));
	}
	OK(store_commit(t->one, &t->err));
	assert_int_equal(series_of(t, t->other).last_number, 2);
}

static void
a_commit_succeeds_only_if_it_stored(void **state)
{
	struct test *t = *state;
	bool committed;

	OK(store_begin(t->one, STORE_WRITE, &t->err));
	OK(add_run(t, "a", 1, str_of("x")));
	assert_int_equal(add_run(t, "a", 1, str_of("x")), -1);
	committed = store_commit(t->one, &t->err) == 0;
	assert_int_equal(series_of(t, t->other).last_number, committed);
}

static void
a_reader_sees_one_moment(void **state)
{
	struct test *t = *state;

	commit_runs(t, 1);
	OK(store_begin(t->other, STORE_READ, &t->err));
	assert_int_equal(series_of(t, t->other).last_number, 1);
	commit_runs(t, 1);
	assert_int_equal(series_of(t, t->other).last_number, 1);
	OK(store_commit(t->other, &t->err));
	assert_int_equal(series_of(t, t->other).last_number, 2);
}

static void
a_second_writer_gives_up_and_can_try_again(void **state)
{
	struct test *t = *state;

	OK(store_begin(t->other, STORE_WRITE, &t->err));
	assert_int_equal(store_begin(t->one, STORE_WRITE, &t->err), -1);
	assert_int_equal(t->err.kind, ERR_UNAVAILABLE);
	assert_contains(t->err.text, "locked");
	store_rollback(t->other);
	commit_runs(t, 1);
}

static int
begin_within(struct test *t, struct store *store, const char *one, const char *other)
{
	return store_begin_within(store, &(text_list){(const char *[]){one, other}, 2}, &t->err);
}

static void
a_writer_within_series_keeps_out_those_that_may_change_them(void **state)
{
	struct test *t = *state;

	OK(begin_within(t, t->other, "a", "b"));
	if (!store_is_file(t->database.location)) {
		OK(begin_within(t, t->one, "shop", "c"));
		OK(add_run(t, "1", 1000, str_of("body")));
		OK(store_commit(t->one, &t->err));
		assert_int_equal(store_begin(t->one, STORE_WRITE, &t->err), -1);
	}
	assert_int_equal(begin_within(t, t->one, "c", "b"), -1);
	assert_contains(t->err.text, "locked");
	store_rollback(t->other);
	OK(begin_within(t, t->one, "c", "b"));
	store_rollback(t->one);
}

static void
a_cursor_passes_no_event_and_never_goes_back(void **state)
{
	struct test *t = *state;
	struct event_page page;

	OK(store_begin(t->one, STORE_WRITE, &t->err));
	add_alert(t);
	page = events_after(t, 0);
	assert_int_equal(page.events.count, 0);
	OK(store_commit(t->one, &t->err));
	page = events_after(t, page.cursor);
	assert_int_equal(page.events.count, 1);

	OK(db_select(t->one, NULL, NULL, &t->err, "DELETE FROM series"));
	assert_int_equal(events_after(t, page.cursor).cursor, page.cursor);
	add_alert(t);
	assert_int_equal(events_after(t, page.cursor).events.count, 1);
}

static void
a_newer_or_foreign_schema_is_refused(void **state)
{
	struct test *t = *state;
	struct store *store;

	OK(DB_EXECUTE(t->one, &t->err, "INSERT INTO lapwing_schema VALUES ($1)", db_int(99)));
	assert_int_equal(store_open(t->database.location, &store, &t->err), -1);
	assert_contains(t->err.text, "version 99 from a newer release");
	OK(t->one->driver->define(t->one, "DROP TABLE lapwing_schema", &t->err));
	assert_int_equal(store_open(t->database.location, &store, &t->err), -1);
	assert_contains(t->err.text, "another program");
}

static void
no_password_is_shown(void **state)
{
	static const char *const cases[][2] = {
		{"/var/lib/a@b.db", "/var/lib/a@b.db"},
		{"postgresql://me:s3cret@db:6432/runs", "postgresql://me@db:6432/runs"},
		{"postgres://db/runs?password=s3cret&sslpassword=s3cret", "postgresql://db/runs"},
		{"postgresql://me:s3%40cret@db/runs", "postgresql://me@db/runs"},
		{"postgresql://me:s3@cret@db/runs", "(a malformed URL)"},
		{"postgresql://me:s3/cret@db/runs", "(a malformed URL)"},
		{"postgresql://me:s3%cret@db/runs", "(a malformed URL)"},
		{"postgresql://db?password=s3@cret", "(a malformed URL)"},
		{"postgresql:/me:s3cret@db/runs", "(a malformed URL)"},
		{"jdbc:postgresql://db/runs?password=s3cret", "(a malformed URL)"},
		{"host=db password=s3cret", "(a malformed URL)"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(store_location_shown(*state, cases[i][0]), cases[i][1]);
}

/* It outlasts the commit, unless that waits for it. */
static void *
read_until_committed(void *context)
{
	struct test *t = context;

	for (int i = 0; i < 10 && !t->committed; i++)
		usleep(10000);
	store_rollback(t->other);
	return NULL;
}

static void
begin_reading(struct test *t)
{
	struct series_record series;

	OK(store_begin(t->other, STORE_READ, &t->err));
	OK(store_look_for_series(t->other, t->arena, "any", &series, &t->err));
}

static void
readers_at_every_commit_do_not_make_the_log_grow_for_ever(void **state)
{
	const char *mebibyte = "INSERT INTO filler VALUES (zeroblob(1048576))";
	struct test *t = *state;
	struct stat log;
	pthread_t reader;

	if (!store_is_file(t->database.location))
		return;
	OK(t->one->driver->define(t->one, "CREATE TABLE filler (bytes BLOB)", &t->err));
	for (int i = 0; i < 36; i++) {
		begin_reading(t);
		t->committed = false;
		assert_int_equal(pthread_create(&reader, NULL, read_until_committed, t), 0);
		OK(db_select(t->one, NULL, NULL, &t->err, mebibyte));
		t->committed = true;
		pthread_join(reader, NULL);
	}
	assert_int_equal(stat(arena_printf(t->arena, "%s-wal", t->database.location), &log), 0);
	assert_in_range(log.st_size, 1, MIB(28));

	begin_reading(t); /* as a backup does: no commit may fail for it */
	for (int i = 0; i < 9; i++)
		OK(db_select(t->one, NULL, NULL, &t->err, mebibyte));
	store_rollback(t->other);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(values_come_back_unchanged),
		STORE_TEST(lists_take_any_64_bit_position),
		STORE_TEST(filters_follow_pins_and_exclusions),
		STORE_TEST(a_failed_part_is_undone_alone),
		STORE_TEST(a_commit_succeeds_only_if_it_stored),
		STORE_TEST(a_reader_sees_one_moment),
		STORE_TEST(a_second_writer_gives_up_and_can_try_again),
		STORE_TEST(a_writer_within_series_keeps_out_those_that_may_change_them),
		STORE_TEST(a_cursor_passes_no_event_and_never_goes_back),
		STORE_TEST(readers_at_every_commit_do_not_make_the_log_grow_for_ever),
		STORE_TEST(a_newer_or_foreign_schema_is_refused),
		ARENA_TEST(no_password_is_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
