/* The traps of Juju's logs. */
#include "parsers/build.h"
#include "tests/support/testing.h"

#define LOCK(time, unit, comment, waited, held)                                                    \
	"2024-03-09 " time " unit-" unit ": uniter (" comment "), waited " waited ", held " held   \
	"\n"
#define INSTALL LOCK("10:01:00", "shop-0", "run install hook", "0s", "1m0s")
#define UNITER(time, message)                                                                      \
	"unit-shop-0: 2024-03-09 " time " INFO juju.worker.uniter " message "\n"
#define STATUS(time, rest) "2024-03-09 " time "Z  " rest "\n"
#define JOIN(arena, ...) join(arena, (const char *const[]){__VA_ARGS__, NULL})

static const char *
join(struct arena *arena, const char *const *lines)
{
	const char *text = "";

	for (; *lines; lines++)
		text = arena_printf(arena, "%s%s", text, *lines);
	return text;
}

static void
the_time_of_an_entry_is_its_end(void **state)
{
	const struct run *run = read_run(
		*state, INSTALL LOCK("11:01:05", "db-0", "run install hook", "59s", "1h0m5s"));
	const struct step *step = step_named(run, "db/install");

	assert_int_equal(step->start, MINUTE);
	assert_int_equal(step->duration, HOUR + 5 * SECOND);
	assert_int_equal(step->wait, 59 * SECOND);
	assert_string_equal(step->lock, step_named(run, "shop/install")->lock);
}

static void
keys_hold_no_counters_ids_or_commands(void **state)
{
	static const struct {
		const char *work, *key;
	} cases[] = {
		{"uniter (run relation-departed (4; unit: db-8/1, departee: shop/0) hook)",
	         "shop/relation-departed:db-8"},
		{"uniter (run relation-joined (9; remote-0123456789abcdef0123456789abcdef/0) hook)",
	         "shop/relation-joined:remote"},
		{"shop/0 uniter (run relation-broken (9) hook)", "shop/relation-broken"},
		{"uniter (run secret-changed (secret:abcdefghij0123456789/2) hook)",
	         "shop/secret-changed"},
		{"uniter (run storage-detaching (logs/7) hook)", "shop/logs-storage-detaching"},
		{"uniter (run action 41)", "shop/action"},
		{"uniter (exec group=g) (run action 41)", "shop/action"},
		{"juju-run (login -p hunter2, waited 1s, held 9s)", "shop/juju-run"},
		{"reboot", "shop/reboot"},
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const char *text =
			JOIN(*state, INSTALL, "2024-03-09 10:02:00 unit-shop-0: ", cases[i].work,
		             ", waited 0s, held 2s\n");

		assert_int_equal(step_named(read_run(*state, text), cases[i].key)->duration,
		                 2 * SECOND);
	}
}

static void
an_execution_group_has_its_own_lock(void **state)
{
	const struct run *run = read_run(
		*state, INSTALL "2024-03-09 10:01:10 machine-0: machine exec command runner "
				"(exec group=backup) (action 3), waited 0s, held 30s\n");

	assert_string_equal(step_named(run, "machine/machine exec command runner")->lock,
	                    "machine lock, group backup");
}

static void
two_idle_hours_end_a_run_but_waiting_is_not_idle(void **state)
{
	const char *text =
		JOIN(*state, INSTALL, LOCK("12:00:59", "shop-0", "run start hook", "0s", "0s"),
	             LOCK("13:00:00", "shop-0", "run update-status hook", "0s", "1s"),
	             LOCK("14:30:00", "shop-0", "run leader-elected hook", "1h0m0s", "0s"),
	             LOCK("16:30:00", "shop-0", "run action 1", "0s", "0s"));
	struct log log = read_log(*state, text);

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(log_default_run(&log), 0);
	assert_int_equal(log.runs.items[0]->duration, 270 * MINUTE);
	assert_true(step_named(log.runs.items[0], "shop/update-status")->background);
	assert_int_equal(log.runs.items[1]->kind, RUN_AUXILIARY);
}

static void
hooks_before_the_first_install_are_another_run(void **state)
{
	struct log log = read_log(
		*state, LOCK("09:30:00", "old-0", "run config-changed hook", "0s", "5s") INSTALL);

	assert_int_equal(log.runs.count, 2);
	assert_int_equal(log.runs.items[log_default_run(&log)]->duration, MINUTE);
}

static void
periodic_hooks_alone_are_no_deployment(void **state)
{
	assert_contains(read_error(*state, LOCK("10:00:00", "shop-0", "run update-status hook",
	                                        "0s", "1s")),
	                "only periodic hooks");
}

static void
a_cut_line_gives_no_number(void **state)
{
	const char *whole = INSTALL LOCK("10:04:00", "shop-0", "run start hook", "0s", "2m26s");

	for (size_t len = strlen(INSTALL) + 1; len < strlen(whole) - 1; len++) {
		const struct run *run =
			read_run(*state, arena_str(*state, (struct str){whole, len}));

		assert_int_equal(run->steps.count, 1);
		assert_int_equal(run->outcome, RUN_INCOMPLETE);
	}
}

static void
damage_and_a_clock_set_back_are_reported(void **state)
{
	const char *text =
		JOIN(*state, INSTALL, LOCK("10:02:00", "shop-0", "run start hook", "0s", "soon"),
	             LOCK("09:01:00", "db-0", "run install hook", "0s", "1s"));
	const struct run *run = read_run(*state, text);

	assert_int_equal(run->warnings.count, 2);
	assert_contains(run->warnings.items[0], "time goes back by 1h");
	assert_contains(run->warnings.items[1], "cannot be read: 1, the first at line 2");
}

static void
feed_file(struct parse *parse, const struct form *form, void *form_state, const char *name,
          const char *text)
{
	struct line_history history = {0};
	struct buffer scratch = {0};
	struct line line = {.number = 1};

	parse->file = name;
	parse->source = (uint32_t)parse->sources.count;
	*VEC_PUSH(parse->arena, &parse->sources) = name;
	form->begin_file(parse, form_state);
	line_unwrap(&line, str_first(str_of(text), strlen(text) - 1), &history, &scratch);
	form->line(parse, form_state, &line);
	buffer_free(&scratch);
}

static void
machines_merge_into_one_run(void **state)
{
	struct parse parse = {.arena = *state};
	struct run *run = NULL;
	const struct format *format;
	const struct form *form;
	struct err err;
	void *log;

	assert_int_equal(format_find("juju", &format, &err), 0);
	parse.format = format;
	form = format->forms[0];
	log = arena_alloc(*state, 1, form->state_size);
	feed_file(&parse, form, log, "a/machine-lock.log",
	          LOCK("10:05:00", "db-10", "run start hook", "0s", "3s"));
	feed_file(&parse, form, log, "b/machine-lock.log",
	          LOCK("10:02:00", "db-9", "run install hook", "0s", "9s"));
	feed_file(&parse, form, log, "a/machine-lock-2024-03-09T10-04-00.000.log.gz",
	          LOCK("10:01:00", "db-10", "run install hook", "0s", "10s"));
	form->finish(&parse, log);
	assert_int_equal(parse.drafts.count, 1);
	assert_int_equal(build_run(*state, parse.drafts.items[0], &run, &err), 0);
	assert_int_equal(step_named(run, "db/install")->duration, 9 * SECOND);
	assert_int_equal(step_named(run, "db#2/install")->source, 2);
	assert_string_equal(step_named(run, "db#2/install")->lock, "machine lock");
	assert_string_equal(step_named(run, "db#2/start")->lock, "machine lock");
	assert_string_equal(step_named(run, "db/install")->lock, "machine lock #2");
}

static void
a_hook_after_idle_time_has_no_duration(void **state)
{
	const char *text = JOIN(*state, UNITER("10:00:00", "found queued \"install\" hook"),
	                        UNITER("10:00:10", "ran \"install\" hook"),
	                        UNITER("10:05:00", "ran \"update-status\" hook"),
	                        UNITER("10:09:00", "ran \"config-changed\" hook"));
	const struct run *run = read_run(*state, text);

	assert_false(msec_known(step_named(run, "shop/config-changed")->duration));
	assert_false(msec_known(step_named(run, "shop/update-status")->duration));
	assert_int_equal(run->duration, 9 * MINUTE);
}

static void
a_failure_stands_until_its_hook_succeeds(void **state)
{
	const char *text = JOIN(*state, UNITER("10:00:00", "found queued \"install\" hook"),
	                        UNITER("10:00:10", "hook \"install\" failed: exit status 7"),
	                        UNITER("10:00:20", "ran \"upgrade-charm\" hook"));
	const struct run *failed = read_run(*state, text);
	const struct run *retried =
		read_run(*state, JOIN(*state, text, UNITER("10:00:30", "ran \"install\" hook")));

	assert_int_equal(failed->outcome, RUN_FAILED);
	assert_string_equal(step_named(failed, "shop/install")->error, "exit status 7");
	assert_int_equal(retried->outcome, RUN_OK);
	assert_int_equal(step_named(retried, "shop/install")->attempts, 2);
}

static void
a_running_hook_is_unfinished(void **state)
{
	const char *text =
		JOIN(*state, STATUS("10:00:00", "juju-unit  executing  running install hook"),
	             STATUS("10:00:40", "workload  maintenance  fetching"));
	const struct run *run = read_run(*state, text);
	const struct step *step = step_named(run, "unit/install");

	assert_int_equal(run->outcome, RUN_INCOMPLETE);
	assert_int_equal(step->duration, 40 * SECOND);
	assert_true(step->lower_bound);
}

static void
a_repeated_error_row_is_one_failure(void **state)
{
	const char *text =
		JOIN(*state, STATUS("10:00:00", "agent  executing  running install hook"),
	             STATUS("10:00:08", "agent  error  hook failed: \"install\""),
	             STATUS("10:30:00", "agent  error  hook failed: \"install\""));
	const struct run *run = read_run(*state, text);

	assert_int_equal(run->outcome, RUN_FAILED);
	assert_int_equal(step_named(run, "unit/install")->attempts, 1);
	assert_int_equal(run->duration, 8 * SECOND);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(the_time_of_an_entry_is_its_end),
		ARENA_TEST(keys_hold_no_counters_ids_or_commands),
		ARENA_TEST(an_execution_group_has_its_own_lock),
		ARENA_TEST(two_idle_hours_end_a_run_but_waiting_is_not_idle),
		ARENA_TEST(hooks_before_the_first_install_are_another_run),
		ARENA_TEST(periodic_hooks_alone_are_no_deployment),
		ARENA_TEST(a_cut_line_gives_no_number),
		ARENA_TEST(damage_and_a_clock_set_back_are_reported),
		ARENA_TEST(machines_merge_into_one_run),
		ARENA_TEST(a_hook_after_idle_time_has_no_duration),
		ARENA_TEST(a_failure_stands_until_its_hook_succeeds),
		ARENA_TEST(a_running_hook_is_unfinished),
		ARENA_TEST(a_repeated_error_row_is_one_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
