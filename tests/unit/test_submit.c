/* A ruling that was made outside the write lock, and the tracks in memory behind it. */
#include "proto/run.h"
#include "server/rpc/rpc.h"
#include "server/service/access.h"
#include "server/service/history.h"
#include "server/service/state.h"
#include "server/service/submit.h"
#include "store/tokens.h"
#include "tests/support/database.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

#define OK(call) expect_success(t, call)
#define SERVICE_TEST(test) cmocka_unit_test_setup_teardown(test, open_service, close_service)
#define USUAL "a:0+100 b:100+100"
#define SLOW "a:0+100 b:100+300"

/* Two servers on one database. */
struct test {
	struct call call;
	struct call other;
	struct settings settings;
	struct test_database database;
	int submitted;
	struct err err;
};

static void
expect_success(const struct test *t, int result)
{
	if (result < 0)
		fail_msg("%s", t->err.text);
}

static void
start_server(struct test *t, struct arena *arena, struct call *call)
{
	*call = (struct call){arena, .cache = track_cache_open(MIB(16)), .settings = &t->settings};
	OK(store_open(t->database.location, &call->store, &t->err));
	OK(service_authenticate(call, NULL, &t->err));
}

static int
open_service(void **state)
{
	struct arena *arena = arena_open();
	struct test *t = *state = ARENA_NEW(arena, struct test);

	t->database = test_database_create(arena, "test_submit");
	t->settings.thresholds = (struct thresholds){10, 5 * SECOND};
	start_server(t, arena, &t->call);
	start_server(t, arena, &t->other);
	return 0;
}

static int
close_service(void **state)
{
	struct test *t = *state;

	track_cache_close(t->call.cache);
	track_cache_close(t->other.cache);
	store_close(t->call.store);
	store_close(t->other.store);
	test_database_remove(t->database);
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
judge_on(struct test *t, struct call *call, const char *series, const char *sketch)
{
	struct arena *arena = call->arena;
	struct submission submission = {series, arena_printf(arena, "%d", ++t->submitted),
	                                .body = body_of(arena, sketch_run(arena, sketch)),
	                                .waited = MSEC_UNKNOWN};
	struct receipt receipt;
	struct ruling ruling;

	OK(service_judge(call, &submission, &ruling, &receipt, &t->err));
	return ruling;
}

static struct ruling
judge(struct test *t, const char *series, const char *sketch)
{
	return judge_on(t, &t->call, series, sketch);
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
	alert_list changed;

	submit(t, "shop", USUAL, 6);
	submit(t, "shop", SLOW, 3);
	ruling = judge(t, "shop", SLOW);
	assert_true(holds(t, &ruling));
	OK(service_change_alerts(&t->call, &(number_list){&(int64_t){1}, 1, 1}, 0,
	                         ALERT_ACKNOWLEDGED, NULL, NULL, &changed, &t->err));
	assert_string_equal(changed.items->key, "b");
	assert_false(holds(t, &ruling));
}

static struct exchange
prepare_request(struct test *t, const char *secret)
{
	struct arena *arena = t->call.arena;
	struct exchange exchange = {WIRE_NEW(arena, request)};
	Wire__Submit *message = WIRE_NEW(arena, submit);

	message->series = wire_text("shop");
	message->id = wire_text("prepared");
	message->body_case = WIRE__SUBMIT__BODY_RUN;
	message->run = run_to_message(arena, sketch_run(arena, USUAL));
	exchange.request->token = wire_text(secret);
	exchange.request->call_case = WIRE__REQUEST__CALL_SUBMIT;
	exchange.request->submit = message;
	OK(rpc_prepare(&t->call, &exchange, &t->err));
	return exchange;
}

static int64_t
last_number(struct test *t)
{
	struct series_record series;

	OK(store_look_for_series(t->call.store, t->call.arena, "shop", &series, &t->err));
	return series.last_number;
}

static void
a_judged_run_is_not_stored_once_its_caller_may_not_submit(void **state)
{
	struct test *t = *state;
	struct arena *arena = t->call.arena;
	const char *pattern = "*";
	struct token token = {"ci", ROLE_SUBMIT, {&pattern, 1}};
	struct exchange anonymous = prepare_request(t, NULL), revoked;

	OK(store_add_token(t->other.store, arena, &token, token_hash(arena, "secret"), &t->err));
	assert_int_equal(rpc_serve(&t->call, &anonymous, &t->err), -1);
	assert_int_equal(t->err.kind, ERR_DENIED);
	revoked = prepare_request(t, "secret");
	OK(store_revoke_token(t->other.store, arena, "ci", 1, &t->err));
	assert_int_equal(rpc_serve(&t->call, &revoked, &t->err), -1);
	assert_string_equal(t->err.text, "the token 'ci' was revoked");
	assert_int_equal(last_number(t), 0);
}

static void
the_writer_judges_only_a_run_that_is_outdated_again_and_again(void **state)
{
	struct test *t = *state;
	struct exchange exchange = prepare_request(t, NULL);

	for (int others = 1; others <= 3; others++) {
		submit(t, "shop", USUAL, 1);
		OK(rpc_serve(&t->call, &exchange, &t->err));
		assert_int_equal(exchange.outdated, others < 3);
		assert_int_equal(last_number(t), others + !exchange.outdated);
		if (exchange.outdated)
			OK(rpc_prepare(&t->call, &exchange, &t->err));
	}
	assert_int_equal(exchange.response->receipt->number, 4);
}

/* In two parts, around the padding. */
static void
assert_same_column(const struct column *column, const struct column *expected)
{
	assert_memory_equal(column, expected,
	                    offsetof(struct column, naming) + sizeof(column->naming));
	assert_memory_equal(&column->once_unnamed, &expected->once_unnamed,
	                    sizeof(*column) - offsetof(struct column, once_unnamed));
}

static void
assert_same_tracks(const struct tracks *tracks, const struct tracks *expected)
{
	assert_int_equal(tracks->column_count, expected->column_count);
	for (size_t i = 0; i < tracks->column_count; i++)
		assert_same_column(&tracks->columns[i], &expected->columns[i]);
	assert_int_equal(tracks->list.count, expected->list.count);
	VEC_EACH(track, &expected->list) {
		const struct track *same = must_have((void *)tracks_find(tracks, (*track)->key));

		assert_int_equal(same->count, (*track)->count);
		assert_memory_equal(same->readings, (*track)->readings,
		                    same->count * sizeof(struct reading));
	}
}

/* Against tracks that are made from the stored runs alone. */
static void
check_tracks(struct test *t, const struct series_state *state, bool pinned)
{
	const struct tracks *tracks = pinned ? state->series.pinned : state->series.recent;
	struct tracks *expected = tracks_open(state->request.key_version, tracks->kept);
	body_list bodies;

	OK(store_list_bodies(t->call.store, state->arena, state->request.series,
	                     (struct body_filter){RUN_DEPLOYMENT, 0, INT64_MAX, INT32_MAX, pinned},
	                     &bodies, &t->err));
	VEC_EACH(entry, &bodies) {
		struct run *run;

		OK(history_load_body(&t->call, state->arena, entry->body, &run, &t->err));
		tracks_add(expected, observe(state->arena, run, entry->body.number));
	}
	assert_same_tracks(tracks, expected);
	tracks_close(expected);
}

static void
check_state(struct test *t, struct call *call)
{
	struct series_record series;
	struct series_state state;

	OK(history_find_series(call, ROLE_READ, "shop", &series, &t->err));
	OK(state_open_latest(call, &series, RUN_DEPLOYMENT, &state, &t->err));
	check_tracks(t, &state, false);
	assert_int_equal(state.series.pinned != NULL, state.pins.count > 0);
	if (state.series.pinned)
		check_tracks(t, &state, true);
	state_close(&state);
}

/* Returns 1 if it was done. It is refused for a run that is gone, or an alert that has ended. */
static int
meddle(struct test *t, struct call *call, uint64_t *seed, int64_t runs, int64_t alerts)
{
	int64_t number = runs - (int64_t)random_below(seed, (uint64_t)MIN(runs, 20));
	enum baseline_action action =
		(enum baseline_action)random_below(seed, BASELINE_INCLUDE + 1);
	number_list numbers = {&number, action != BASELINE_UNPIN};
	int result;

	switch (random_below(seed, 3)) {
	case 0:
		result = service_change_baseline(call, "shop", action, &numbers, &t->err);
		break;
	case 1:
		result = service_delete_run(call, "shop", number, &t->err);
		break;
	default:
		result = service_change_alerts(call, &(number_list){&(int64_t){alerts}, 1, 1}, 0,
		                               random_below(seed, 3) ? ALERT_ACCEPTED
		                                                     : ALERT_DISMISSED,
		                               NULL, NULL, &(alert_list){0}, &t->err);
	}
	assert_true(result == 0 || t->err.kind != ERR_INTERNAL);
	return result == 0;
}

static void
state_from_the_stored_runs_is_the_live_state_of_both_servers(void **state)
{
	struct test *t = *state;
	int64_t alerts = 0, meddled = 0;
	uint64_t seed = 1;
	int level = 100;

	for (int64_t runs = 1; runs <= 330; runs++) {
		struct call *call = random_below(&seed, 2) ? &t->call : &t->other,
			    restarted = *call;
		int b = level + (int)random_below(&seed, 8);
		const char *sketch = arena_printf(call->arena, "a:0+100 b:100+%d c%d:0+9", b,
		                                  (int)random_below(&seed, 5));
		struct ruling live = judge_on(t, call, "shop", sketch), cold;

		restarted.cache = track_cache_open(0);
		cold = judge_on(t, &restarted, "shop", sketch);
		assert_string_equal(cold.record.reason, live.record.reason);
		assert_int_equal(cold.record.baseline_hash, live.record.baseline_hash);
		assert_int_equal(cold.transition.next.changes.count,
		                 live.transition.next.changes.count);
		VEC_EACH(alert, &live.transition.next.alerts)
			alerts += alert->id < 0;
		/* Some rulings are never stored, as when a transaction is lost. */
		if (random_below(&seed, 10) == 0)
			judge_on(t, call, "shop", SLOW);
		OK(service_record(call, &live, &t->err));
		if (random_below(&seed, runs % 110 < 60 ? 3 : 100) == 0)
			meddled += meddle(t, random_below(&seed, 2) ? &t->call : &t->other, &seed,
			                  runs, alerts);
		if (random_below(&seed, 12) == 0)
			level = 100 + 100 * (int)random_below(&seed, 4);
		if (runs % 7 == 0) {
			check_state(t, call);
			check_state(t, &restarted);
		}
		track_cache_close(restarted.cache);
	}
	assert_true(alerts >= 3 && meddled >= 20);
}

static void
ever_new_steps_and_series_do_not_outgrow_the_cache(void **state)
{
	struct test *t = *state;
	size_t most = 0;

	track_cache_close(t->call.cache);
	t->call.cache = track_cache_open(MIB(1));
	for (int run = 0; run < 120; run++) {
		const char *sketch = "a:0+1";

		for (int step = 0; step < 50; step++)
			sketch = arena_printf(t->call.arena, "%s s%0200d:1+1", sketch,
			                      run * 50 + step);
		submit(t, arena_printf(t->call.arena, "s%d", run % 2 ? run % 16 : 0), sketch, 1);
		most = MAX(most, track_cache_bytes(t->call.cache));
	}
	assert_in_range(most, KIB(512), MIB(1));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SERVICE_TEST(only_a_run_of_its_own_series_outdates_a_ruling),
		SERVICE_TEST(any_change_of_the_baseline_outdates_a_ruling),
		SERVICE_TEST(a_change_of_an_alert_outdates_a_ruling),
		SERVICE_TEST(a_judged_run_is_not_stored_once_its_caller_may_not_submit),
		SERVICE_TEST(the_writer_judges_only_a_run_that_is_outdated_again_and_again),
		SERVICE_TEST(state_from_the_stored_runs_is_the_live_state_of_both_servers),
		SERVICE_TEST(ever_new_steps_and_series_do_not_outgrow_the_cache),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
