/* The traps of Kubernetes events, each as a short watch stream or table. */
#include "tests/support/testing.h"

#define WEB "web-5d567cc74c-x2k9p"
#define APP "spec.containers{app}"
#define PULLED "Successfully pulled image \\\"app:1\\\""

/* Times are seconds after 09:00. An `object` is a pod unless it has a `kind`. */
struct row {
	int first;
	const char *object, *path, *reason, *message;
	int count, last;
	const char *kind, *object_uid, *name;
};

static const char *
or_else(const char *text, const char *otherwise)
{
	return text ? text : otherwise;
}

static const char *
stream_of(struct arena *arena, const struct row *row)
{
	const char *text = "";

	for (; row->object; row++) {
		int last = MAX(row->first, row->last);

		text = arena_printf(
			arena,
			"%s{\"involvedObject\":{\"kind\":\"%s\",\"namespace\":\"shop\",\"name\":\"%"
			"s\","
			"\"uid\":\"%s\",\"fieldPath\":\"%s\"},\"metadata\":{\"name\":\"%s\"},"
			"\"reason\":\"%s\",\"message\":\"%s\",\"source\":{\"host\":\"node-7\"},"
			"\"count\":%d,\"firstTimestamp\":\"2026-03-02T%02d:%02d:%02dZ\","
			"\"lastTimestamp\":\"2026-03-02T%02d:%02d:%02dZ\"}\n",
			text, or_else(row->kind, "Pod"), row->object, or_else(row->object_uid, ""),
			row->path, or_else(row->name, ""), row->reason, or_else(row->message, ""),
			row->count, 9 + row->first / 3600, row->first / 60 % 60, row->first % 60,
			9 + last / 3600, last / 60 % 60, last % 60);
	}
	return text;
}

#define RUN_OF(...) read_run(*state, stream_of(*state, (struct row[]){__VA_ARGS__, {0}}))

static void
keys_have_no_generated_parts(void **state)
{
	static const char *const names[][2] = {
		{WEB, "shop/web/pod#1"},
		{"agent-b4xh7", "shop/agent/pod#1"},
		{"backup-29301120-q8zzt", "shop/backup/pod#1"},
		{"db-2", "shop/db/db-2"},
		{"proxy-https", "shop/proxy-https/pod#1"},
		{"etcd-node-7", "shop/etcd/pod#1"},
		{"installer-10-retry-1-node-7", "shop/installer/pod#1"},
		{"a-very-long-name-for-a-deployment-that-is-cut-short-5d567cx2k9p",
	         "shop/a-very-long-name-for-a-deployment-that-is-cut-short/pod#1"},
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		assert_true(
			step_named(RUN_OF({0, names[i][0], APP, "Started"}), names[i][1])->group);
}

static void
pull_times_come_from_the_message(void **state)
{
	static const struct {
		const char *message;
		msec duration, wait;
	} forms[] = {
		{PULLED, 90 * SECOND, MSEC_UNKNOWN},
		{PULLED " in 1m29.5s", 89500, MSEC_UNKNOWN},
		{PULLED " in 457ms (1m29.457s including waiting)", 457, 89 * SECOND},
	};

	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
		const struct step *pull =
			step_named(RUN_OF({0, WEB, APP, "Pulling"},
		                          {90, WEB, APP, "Pulled", forms[i].message}),
		                   "shop/web/pod#1/pull:app");

		assert_int_equal(pull->duration, forms[i].duration);
		assert_int_equal(pull->wait, forms[i].wait);
	}
}

static void
a_reused_name_is_another_pod(void **state)
{
	const struct run *run = RUN_OF({1, "db-0", APP, "Created", .object_uid = "b"},
	                               {4, "db-0", APP, "Started", .object_uid = "b"},
	                               {0, "db-0", APP, "Created", .object_uid = "a"},
	                               {1, "db-0", APP, "Started", .object_uid = "a"});

	assert_int_equal(step_named(run, "shop/db/db-0/start:app")->duration, SECOND);
	assert_int_equal(step_named(run, "shop/db/db-0#2/start:app")->duration, 3 * SECOND);
}

static void
a_name_refines_a_time_only_if_it_agrees(void **state)
{
	const msec nine = stamp_midnight(2026, 3, 2) + 9 * HOUR;
	const char *name =
		arena_printf(*state, "e.%llx", (unsigned long long)(nine + 2250) * 1000000);
	const struct run *run = RUN_OF({0, WEB, APP, "Created", .name = "e.0000000100000000"},
	                               {2, WEB, APP, "Started", .name = name});

	assert_int_equal(run->started_at, nine);
	assert_int_equal(step_named(run, "shop/web/pod#1/start:app")->duration, 2250);
}

static void
a_resent_event_counts_once(void **state)
{
	const struct run *run =
		RUN_OF({0, WEB, "", "FailedScheduling", "full", 1, .name = "e.1"},
	               {0, WEB, "", "FailedScheduling", "full", 3, 20, .name = "e.1"},
	               {30, WEB, "", "Scheduled"});
	const struct step *schedule = step_named(run, "shop/web/pod#1/schedule");

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(schedule->attempts, 4);
	assert_true(schedule->lower_bound);
	assert_int_equal(run->notes.count, 1);
	assert_int_equal(run->notes.items[0].count, 3);
}

static void
a_pull_fails_the_run_unless_it_recovers(void **state)
{
	const struct row pulling = {0, WEB, APP, "Pulling", "", 3, 40};
	const struct row failed = {1, WEB, APP, "Failed", "Failed to pull image: denied", 2, 21};
	const char *key = "shop/web/pod#1/pull:app";
	const struct run *run = RUN_OF(pulling, failed);

	assert_int_equal(run->outcome, RUN_FAILED);
	assert_contains(step_named(run, key)->error, "denied");
	run = RUN_OF(pulling, failed, {45, WEB, APP, "Pulled", PULLED " in 5s"});
	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(step_named(run, key)->attempts, 3);
	assert_int_equal(step_named(run, key)->duration, 45 * SECOND);
	run = RUN_OF(pulling, failed, {60, "web-5d567cc74c-mm2zq", APP, "Started"});
	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(step_named(run, key)->outcome, STEP_CANCELLED);
	assert_int_equal(step_named(run, "shop/web")->outcome, STEP_OK);
	run = RUN_OF(pulling, failed, {5, "web-5d567cc74c-mm2zq", APP, "Started"});
	assert_int_equal(run->outcome, RUN_FAILED);
}

static void
restarts_pair_first_with_first(void **state)
{
	const struct row created = {0, WEB, APP, "Created", "", 3, 99};
	const struct row started = {1, WEB, APP, "Started", "", 3, 100};
	const struct run *run = RUN_OF(created, started, {20, WEB, APP, "BackOff", "", 4, 90});

	assert_int_equal(run->outcome, RUN_OK);
	assert_int_equal(step_named(run, "shop/web/pod#1/start:app")->duration, SECOND);
	run = RUN_OF(created, started, {20, WEB, APP, "BackOff", "", 5, 110});
	assert_int_equal(run->outcome, RUN_FAILED);
}

static void
owners_can_fail(void **state)
{
	const struct row refused = {0,       "web-5d567cc74c",    "", "FailedCreate",
	                            "quota", .kind = "ReplicaSet"};
	struct row created = refused;

	created.first = 9;
	created.reason = "SuccessfulCreate";
	assert_int_equal(step_named(RUN_OF(refused), "shop/web/create")->outcome, STEP_FAILED);
	assert_int_equal(RUN_OF(refused, created, {9, WEB, "", "Scheduled"})->outcome, RUN_OK);
	assert_int_equal(RUN_OF({0, "seed", "", "BackoffLimitExceeded", .kind = "Job"})->outcome,
	                 RUN_FAILED);
}

static void
events_without_steps_are_refused(void **state)
{
	const struct row rows[] = {{0, WEB, APP, "Unhealthy"}, {0}};

	assert_contains(read_error(*state, stream_of(*state, rows)), "events expire");
}

static void
a_table_does_not_time_what_it_cannot_see(void **state)
{
	const struct run *run = read_run(
		*state,
		"LAST SEEN TYPE REASON OBJECT MESSAGE\n"
		"12m Normal Scheduled pod/" WEB " Successfully assigned shop/" WEB " to n\n"
		"50s Normal Pulling pod/" WEB " Pulling image \"r:443/app:1\"\n"
		"40s Warning Failed pod/" WEB " Failed to pull image \"r:443/app:1\": no\n");

	assert_false(msec_known(run->started_at));
	assert_int_equal(run->resolution, MINUTE);
	assert_false(msec_known(step_named(run, "shop/web/pod#1/setup")->duration));
	assert_true(step_named(run, "shop/web/pod#1/pull:app")->lower_bound);
}

static void
other_tables_show_first_times(void **state)
{
	static const char *const tables[] = {
		"LAST SEEN TYPE REASON OBJECT MESSAGE\n"
		"9s (x2 over 50s) Normal Created Pod/" WEB " Created container: app\n"
		"8s (x2 over 47s) Normal Started Pod/" WEB " Started container app\n",
		"LASTSEEN FIRSTSEEN COUNT NAME KIND SUBOBJECT TYPE REASON SOURCE MESSAGE\n"
		"9s 50s 2 " WEB " Pod " APP " Normal Created kubelet, n Created container\n"
		"8s 47s 2 " WEB " Pod " APP " Normal Started kubelet, n Started container\n",
	};

	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++)
		assert_int_equal(
			step_named(read_run(*state, tables[i]), "web/pod#1/start:app")->duration,
			3 * SECOND);
	assert_int_equal(
		read_log(*state, arena_printf(*state, "%s%s", tables[0], tables[0])).runs.count, 2);
}

static void
an_event_before_the_scheduling_ends_no_setup(void **state)
{
	const struct run *run = RUN_OF({1, WEB, APP, "Failed"}, {10, WEB, "", "Scheduled"},
	                               {12, WEB, APP, "Started"});

	assert_false(msec_known(step_named(run, "shop/web/pod#1/setup")->duration));
}

static void
only_the_deployed_pods_make_the_wall_time(void **state)
{
	const struct row created = {9000, WEB, APP, "Created"},
			 started = {9008, WEB, APP, "Started"};

	assert_int_equal(
		RUN_OF({0, "etcd", APP, "FailedProbe", "", 9, 9030}, created, started)->duration,
		8 * SECOND);
	assert_int_equal(RUN_OF(created, started, {9200, WEB, APP, "FailedProbe"})->duration,
	                 8 * SECOND);
	assert_int_equal(
		RUN_OF(created, started, {9010, WEB, APP, "FailedProbe", "", 2, 9015})->duration,
		15 * SECOND);
	assert_int_equal(RUN_OF(created, {9008, WEB, APP, "Started", "", 2, 20000})->duration,
	                 8 * SECOND);
	assert_int_equal(RUN_OF({0, WEB, APP, "Pulling"}, {5000, WEB, APP, "Pulled", PULLED},
	                        {5001, WEB, APP, "Started"})
	                         ->duration,
	                 5001 * SECOND);
}

static void
rollouts_far_apart_are_separate_runs(void **state)
{
	static const struct {
		int later;
		const char *pod;
		size_t runs, warnings;
	} cases[] = {{7200, "db-0", 2, 0},
	             {900, "web-6f7d8c9b44-mm2zq", 2, 0},
	             {900, "db-0", 1, 1},
	             {20, "web-6f7d8c9b44-mm2zq", 2, 0},
	             {300, "web-5d567cc74c-mm2zq", 1, 0}};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct row rows[] = {{0, WEB, APP, "Created"},
		                           {5, WEB, APP, "Started"},
		                           {cases[i].later, cases[i].pod, APP, "Created"},
		                           {cases[i].later + 7, cases[i].pod, APP, "Started"},
		                           {0}};
		const char *text = stream_of(*state, rows);

		assert_int_equal(read_log(*state, text).runs.count, cases[i].runs);
		if (cases[i].runs == 1)
			assert_int_equal(read_run(*state, text)->warnings.count, cases[i].warnings);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(keys_have_no_generated_parts),
		ARENA_TEST(pull_times_come_from_the_message),
		ARENA_TEST(a_reused_name_is_another_pod),
		ARENA_TEST(a_name_refines_a_time_only_if_it_agrees),
		ARENA_TEST(a_resent_event_counts_once),
		ARENA_TEST(a_pull_fails_the_run_unless_it_recovers),
		ARENA_TEST(restarts_pair_first_with_first),
		ARENA_TEST(owners_can_fail),
		ARENA_TEST(only_the_deployed_pods_make_the_wall_time),
		ARENA_TEST(rollouts_far_apart_are_separate_runs),
		ARENA_TEST(an_event_before_the_scheduling_ends_no_setup),
		ARENA_TEST(events_without_steps_are_refused),
		ARENA_TEST(a_table_does_not_time_what_it_cannot_see),
		ARENA_TEST(other_tables_show_first_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
