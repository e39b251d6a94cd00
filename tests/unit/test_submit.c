/* A ruling that was made outside the write lock, and the cache of runs behind it. */
#include <stdlib.h>
#include <unistd.h>

#include "proto/run.h"
#include "server/service/access.h"
#include "server/service/submit.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

#define OK(call) expect_success(t, call)
#define SERVICE_TEST(test) cmocka_unit_test_setup_teardown(test, open_service, close_service)
#define USUAL "a:0+100 b:100+100"
#define SLOW "a:0+100 b:100+300"

struct test {
	struct call call;
	struct settings settings;
	struct run_cache *cache;
	const char *folder;
	int submitted;
	struct err err;
};

static void
expect_success(const struct test *t, int result)
{
	if (result < 0)
		fail_msg("%s", t->err.text);
}

/* With no budget the cache frees each run on its return, so a sanitizer sees any later use. */
static int
open_service(void **state)
{
	struct arena *arena = arena_open();
	struct test *t = *state = ARENA_NEW(arena, struct test);

	t->folder = must_have(mkdtemp(arena_strdup(arena, "/tmp/lapwing-submit-XXXXXX")));
	t->cache = run_cache_open(0);
	t->settings.thresholds = (struct thresholds){10, 5 * SECOND};
	t->call = (struct call){
		.arena = arena, .loans = loans_open(t->cache), .settings = &t->settings};
	OK(store_open(arena_printf(arena, "%s/db", t->folder), &t->call.store, &t->err));
	OK(service_authenticate(&t->call, NULL, &t->err));
	return 0;
}

static int
close_service(void **state)
{
	struct test *t = *state;

	loans_close(t->call.loans);
	run_cache_close(t->cache);
	store_close(t->call.store);
	unlink(arena_printf(t->call.arena, "%s/db", t->folder));
	rmdir(t->folder);
	arena_close(t->call.arena);
	return 0;
}

static struct str
body_of(struct arena *arena, const struct run *run)
{
	struct str body;
	struct err err;

	assert_int_equal(run_encode(arena, run, &body, &err), 0);
	return body;
}

static struct ruling
judge(struct test *t, const char *series, const char *sketch)
{
	struct arena *arena = t->call.arena, *scratch = arena_open();
	struct submission submission = {series, arena_printf(arena, "%d", ++t->submitted),
	                                body_of(arena, sketch_run(arena, sketch))};
	struct receipt receipt;
	struct ruling ruling;

	OK(service_judge(&t->call, scratch, &submission, &ruling, &receipt, &t->err));
	loans_return(t->call.loans);
	arena_close(scratch);
	return ruling;
}

static void
submit(struct test *t, const char *series, const char *sketch, int times)
{
	while (times-- > 0) {
		struct ruling ruling = judge(t, series, sketch);

		OK(service_record(&t->call, &ruling, &t->err));
	}
}

static bool
holds(struct test *t, const struct ruling *ruling)
{
	bool result;

	OK(service_check_ruling(&t->call, ruling, &result, &t->err));
	return result;
}

static void
only_a_run_of_its_own_series_outdates_a_ruling(void **state)
{
	struct test *t = *state;

	for (int round = 0; round < 2; round++) {
		struct ruling ruling = judge(t, "shop", USUAL);

		submit(t, "mail", USUAL, 1);
		assert_true(holds(t, &ruling));
		submit(t, "shop", "", 1); /* it has no steps, and so takes only a number */
		assert_false(holds(t, &ruling));
	}
}

static void
any_change_of_the_baseline_outdates_a_ruling(void **state)
{
	const enum baseline_action actions[] = {BASELINE_PIN, BASELINE_UNPIN, BASELINE_EXCLUDE};
	struct test *t = *state;
	struct ruling ruling;
	int64_t number = 2;

	submit(t, "shop", USUAL, 4);
	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		number_list numbers = {&number, actions[i] != BASELINE_UNPIN};

		ruling = judge(t, "shop", USUAL);
		OK(service_change_baseline(&t->call, "shop", actions[i], &numbers, &t->err));
		assert_false(holds(t, &ruling));
	}
	ruling = judge(t, "shop", USUAL);
	OK(service_delete_run(&t->call, "shop", 3, &t->err));
	assert_false(holds(t, &ruling));
	ruling = judge(t, "shop", USUAL);
	OK(service_rename_series(&t->call, "shop", "store", &t->err));
	assert_false(holds(t, &ruling));
}

static void
a_change_of_an_alert_outdates_a_ruling(void **state)
{
	struct test *t = *state;
	struct ruling ruling;
	struct alert alert;

	submit(t, "shop", USUAL, 6);
	submit(t, "shop", SLOW, 3);
	ruling = judge(t, "shop", SLOW);
	assert_true(holds(t, &ruling));
	OK(service_change_alert(&t->call, 1, ALERT_ACKNOWLEDGED, NULL, &alert, &t->err));
	assert_string_equal(alert.key, "b");
	assert_false(holds(t, &ruling));
}

static const struct run *
decode(struct arena *arena, struct run_loans *loans, int64_t number, const char *sketch)
{
	struct past_run past = {0};
	struct err err;

	assert_int_equal(loans_decode(loans, (struct body_ref){1, number},
	                              body_of(arena, sketch_run(arena, sketch)), &past, &err),
	                 0);
	return past.run;
}

static void
cached_runs_share_their_keys(void **state)
{
	struct run_cache *cache = run_cache_open(MIB(1));
	struct run_loans *loans = loans_open(cache);
	const struct run *first = decode(*state, loans, 1, "a:0+1 b:1+1"), *again;
	struct err err;

	assert_ptr_equal(step_named(first, "b")->key,
	                 step_named(decode(*state, loans, 2, "b:0+1 a:1+1"), "b")->key);
	loans_return(loans);
	assert_int_equal(loans_borrow(loans, NULL, (struct body_ref){1, 1}, &again, &err), 0);
	assert_ptr_equal(again, first);
	loans_close(loans);
	run_cache_close(cache);
}

static void
ever_new_keys_neither_outgrow_the_cache_nor_evict_a_loan(void **state)
{
	struct run_cache *cache = run_cache_open(KIB(64));
	struct run_loans *keeper = loans_open(cache), *loans = loans_open(cache);
	const struct run *kept = decode(*state, keeper, 1, "kept:0+7");

	for (int number = 2; number < 2000; number++) {
		decode(*state, loans, number, arena_printf(*state, "s%0200d:0+1", number));
		loans_return(loans);
		assert_in_range(run_cache_bytes(cache), 1, KIB(64));
	}
	assert_int_equal(step_named(kept, "kept")->duration, 7 * SECOND);
	loans_close(keeper);
	loans_close(loans);
	run_cache_close(cache);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SERVICE_TEST(only_a_run_of_its_own_series_outdates_a_ruling),
		SERVICE_TEST(any_change_of_the_baseline_outdates_a_ruling),
		SERVICE_TEST(a_change_of_an_alert_outdates_a_ruling),
		ARENA_TEST(cached_runs_share_their_keys),
		ARENA_TEST(ever_new_keys_neither_outgrow_the_cache_nor_evict_a_loan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
