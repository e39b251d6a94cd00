/* Verdicts, causes and evidence on small runs, and how they read. */
#include "core/base/text.h"
#include "core/diff/baseline.h"
#include "core/diff/verdict.h"
#include "core/export/renderers.h"
#include "core/report/report.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

static const char usual[] = "net:0+10 db:10+40 cache:10+10 app:50+50";

static struct diff *
diff_of_runs(struct arena *arena, const struct run *before, const struct run *after)
{
	return diff_run(arena, baseline_from_runs(arena, &before, 1), after, DEFAULT_THRESHOLDS);
}

static struct diff *
diff_of(struct arena *arena, const char *before, const char *after)
{
	return diff_of_runs(arena, sketch_run(arena, before), sketch_run(arena, after));
}

/* The verdict and the causes, as "slower: added x +5s, ...". */
static const char *
story(struct arena *arena, const struct diff *diff)
{
	const char *text = verdict_name(verdict_of_diff(arena, diff, DEFAULT_THRESHOLDS).verdict);

	VEC_EACH(cause, &diff->causes)
		text = arena_printf(arena, "%s%s %s %s %s", text,
		                    cause == diff->causes.items ? ":" : ",",
		                    cause_kind_name(cause->kind), cause->key ? cause->key : "-",
		                    msec_format_change(cause->delta).text);
	return text;
}

static void
changes_are_accounted_for(void **state)
{
	static const struct {
		const char *before, *after, *story;
	} cases[] = {
		{usual, usual, "ok"},
		{usual, "net:0+10 db:10+50 cache:10+10 app:60+50", "slower: slower db +10s"},
		{usual, "net:0+10 db:10+49 cache:10+10 app:59+50", "ok: slower db +9s"},
		{"a:0+10", "a:0+14", "ok: slower a +4s"},
		{usual, "net:0+10 db:10+40 cache:10+35 app:50+50", "ok"},
		{usual, "net:0+10 db:10+40 cache:10+60 app:70+50", "slower: slower cache +20s"},
		{usual, "net:0+10 db:10+5 cache:10+10 app:20+50",
	         "faster: faster db -35s, unexplained - +5s"},
		{"db:0+40 web:0+25 app:40+9", "db:0+5 web:0+25 app:25+9", "faster: faster db -15s"},
		{usual, "net:0+10 cache:10+10 app:20+50",
	         "faster: removed db -40s, unexplained - +10s"},
		{usual, "net:0+10 db:10+40 cache:10+10 seed:50+15 app:65+50",
	         "slower: added seed +15s"},
		{usual, "net:0+10 db:10+40 cache:50+10 app:60+50", "slower: queued - +10s"},
		{usual, "net:0+10 db:10+40 cache:10+10 app:80+50", "slower: queued app +30s"},
		{usual, "net:20+10 db:30+40 cache:30+10 app:70+50", "slower: unexplained - +20s"},
		{usual, "net:0+40 db:40+5 cache:40+10 app:50+50",
	         "ok: faster db -35s, slower net +30s, unexplained - +5s"},
		{"a:0+10 b:10+20 c:30+30", "c:0+45 a:45+10 b:55+20", "slower: slower c +15s"},
		{"s:0+30 s/t:1+28 s/t/x:2+26", "s:0+50 s/t:1+48 s/t/x:2+46",
	         "slower: slower s/t/x +20s"},
		{"s:0+30 s/x:1+28", "s:0+50 s/x:1+28", "slower: slower s +20s"},
		{"a:0+10 old:10+20 c:30+5", "a:0+10 new:10+35 c:45+5",
	         "slower: added new +35s, removed old -20s"},
		{"a:0+9 b:0+9 c:0+9", "x:0+9 y:0+9 c:0+9", "unknown"},
		{usual, "", "ok"},
		/* Partial applies. */
		{usual, "db:0+41", "ok: slower db +1s"},
		{usual, "cache:0+30", "slower: slower cache +20s"},
		{"a:0+50 b:0+9 c:0+9 d:0+9 e:0+9", "a:0+50 b:0+30", "ok: slower b +21s"},
		/* No clock. */
		{"s:30 s/x:20 y:5", "s:50 s/x:40 y:5", "slower: slower s/x +20s"},
		{"a:15 b:40 c:40 d:40 e:40", "a:45 b:40 c:40 d:40 e:40", "slower: slower a +30s"},
		{"a:15 b:14 c:14 d:14 e:14 f:14 g:14 h:14 i:14 j:14",
	         "a:27 b:14 c:14 d:14 e:14 f:14 g:14 h:14 i:14 j:14", "slower: slower a +12s"},
		{"a:10 b:40 c:40 d:40 e:40", "a:22 b:40 c:40 d:40 e:40", "ok: slower a +12s"},
		{"a:10 b:600", "a:22 b:600", "ok: slower a +12s"},
		{"a:10 b:40 c:40 d:40", "a:10 b:47 c:40 d:40", "ok: slower b +7s"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(story(*state, diff_of(*state, cases[i].before, cases[i].after)),
		                    cases[i].story);
}

/* Judges a run in which `a` takes 30 s, with no clock, after runs in which it took `history`. */
static enum verdict
verdict_after(struct arena *arena, const int *history, size_t count)
{
	const struct run **runs = ARENA_ARRAY(arena, const struct run *, count);

	for (size_t i = 0; i < count; i++)
		runs[i] = sketch_run(arena, arena_printf(arena, "a:%d b:40", history[i]));
	return verdict_of_diff(arena,
	                       diff_run(arena, baseline_from_runs(arena, runs, count),
	                                sketch_run(arena, "a:30 b:40"), DEFAULT_THRESHOLDS),
	                       DEFAULT_THRESHOLDS)
	        .verdict;
}

static void
swings_are_noise_only_when_they_recur(void **state)
{
	static const int swinging[] = {10, 30, 11, 10, 29, 9, 10};
	static const int once[] = {10, 30, 11, 10, 10, 9, 10};
	static const int lasting[] = {10, 9, 11, 10, 30, 29, 31};

	assert_int_equal(verdict_after(*state, swinging, COUNT_OF(swinging)), VERDICT_OK);
	assert_int_equal(verdict_after(*state, once, COUNT_OF(once)), VERDICT_SLOWER);
	assert_int_equal(verdict_after(*state, lasting, COUNT_OF(lasting)), VERDICT_SLOWER);
}

static void
failing_early_is_not_less_waiting(void **state)
{
	const struct run *good = sketch_run(*state, "a:0+10 b:10+10 c:20+300");
	const struct run *runs[] = {good, good, good};

	for (size_t i = 0; i < 2 * COUNT_OF(runs); i++) {
		const char *key = i % 2 ? "c" : "new";
		struct run *run =
			sketch_run(*state, arena_printf(*state, "a:0+10 b:10+10 %s:20+5", key));
		const struct diff *diff;

		run->outcome = RUN_FAILED;
		sketch_step(run, key)->outcome = STEP_FAILED;
		diff = diff_run(*state, baseline_from_runs(*state, runs, 1 + i / 2), run,
		                DEFAULT_THRESHOLDS);
		assert_int_equal(diff->causes.items[0].scope, SCOPE_UNREACHED);
		assert_int_equal(diff->causes.items[0].delta, (i % 2 ? -295 : -300) * SECOND);
	}
}

static void
verdicts_with_no_baseline(void **state)
{
	struct run *run = sketch_run(*state, usual);

	assert_string_equal(story(*state, diff_run(*state, NULL, run, DEFAULT_THRESHOLDS)),
	                    "unknown");
	run->outcome = RUN_INCOMPLETE;
	assert_string_equal(story(*state, diff_run(*state, NULL, run, DEFAULT_THRESHOLDS)),
	                    "failed");
	run = sketch_run(*state, "");
	assert_string_equal(story(*state, diff_run(*state, NULL, run, DEFAULT_THRESHOLDS)), "ok");
}

static const char *
text_of(struct arena *arena, const struct diff *diff, struct report_style style)
{
	struct buffer out = {0};
	const char *text;

	text_renderer.diff(&out,
	                   &(struct diff_report){diff,
	                                         verdict_of_diff(arena, diff, DEFAULT_THRESHOLDS),
	                                         "old.log", "new.log"},
	                   &style);
	text_renderer.show(&out, &(struct show_report){diff->profile, "new.log", 1}, &style);
	text = arena_str(arena, buffer_str(&out));
	buffer_free(&out);
	return text;
}

static void
off_path_step_is_listed_with_its_slack(void **state)
{
	struct diff *diff = diff_of(*state, usual, "net:0+10 db:10+40 cache:10+35 app:50+50");

	assert_int_equal(diff->off_path.count, 1);
	assert_contains(text_of(*state, diff, (struct report_style){0}),
	                "at least 5s of slack left");
}

static void
step_that_uses_up_all_its_slack_is_still_listed(void **state)
{
	struct diff *tied = diff_of(*state, usual, "net:0+10 db:10+39.9 cache:10+40 app:50+50");
	struct diff *over = diff_of(*state, usual, "net:0+10 db:10+40 cache:10+40.5 app:50.5+50");

	assert_string_equal(tied->off_path.items[0]->key, "cache");
	assert_false(profile_timing(tied->profile, tied->off_path.items[0]->after)->critical);
	assert_int_equal(over->off_path.count, 1);
}

static void
retries_notes_and_commits_are_evidence(void **state)
{
	struct run *before = sketch_run(*state, "a:0+10"), *after = sketch_run(*state, "a:0+30");
	struct diff *diff;

	sketch_step(after, "a")->attempts = 3;
	label_set(*state, &before->labels, "commit", "abc");
	label_set(*state, &after->labels, "commit", "def");
	*VEC_PUSH(*state, &before->notes) = (struct note){"deprecated", 0, 0, 1, 1};
	*VEC_PUSH(*state, &after->notes) = (struct note){"deprecated", 0, 0, 1, 1};
	*VEC_PUSH(*state, &after->notes) = (struct note){"throttled", 5 * SECOND, NO_STEP, 2, 1};
	diff = diff_of_runs(*state, before, after);
	assert_string_equal(story(*state, diff), "slower: retried a +20s");
	assert_int_equal(diff->causes.items[0].notes.count, 1);
	assert_contains(text_of(*state, diff, (struct report_style){0}),
	                "new in the log: throttled");
	assert_contains(text_of(*state, diff, (struct report_style){0}), "commits abc..def");
}

static void
renames_need_a_like_key_and_time(void **state)
{
	struct diff *diff = diff_of(*state, "a:1 b:1 c:1 db.main:40 web.pool:10",
	                            "a:1 b:1 c:1 module.data.db.main:42 web.pools:90");

	assert_int_equal(diff->renames.count, 1);
	assert_string_equal(diff->renames.items[0]->renamed->key, "db.main");
}

static void
hang_says_how_long_is_usual(void **state)
{
	struct run *run = sketch_run(*state, "net:0+10 db:10+300 cache:10+10");
	struct diff *diff;

	run->outcome = RUN_INCOMPLETE;
	sketch_step(run, "db")->outcome = STEP_UNFINISHED;
	sketch_step(run, "db")->lower_bound = true;
	diff = diff_of_runs(*state, sketch_run(*state, usual), run);
	assert_string_equal(story(*state, diff), "failed: slower db +4m20s, removed - -50s");
	assert_contains(text_of(*state, diff, (struct report_style){0}),
	                "for at least 5m00s; usually takes 40s");
}

static void
failed_run_is_compared_on_its_finished_steps(void **state)
{
	struct run *failed = sketch_run(*state, "net:0+10 db:10+2");
	struct diff *diff;

	failed->outcome = RUN_FAILED;
	sketch_step(failed, "db")->outcome = STEP_FAILED;
	diff = diff_of_runs(*state, failed, sketch_run(*state, usual));
	assert_string_equal(story(*state, diff), "ok");
	assert_int_equal(diff->basis, BASIS_STEPS);
	assert_int_equal(diff->after, 10 * SECOND);
	assert_contains(diff->warnings.items[0], "finished steps");
}

static void
text_fits_the_terminal(void **state)
{
	const char *key = arena_printf(*state, "module.\xe6\x95\xb0\xe6\x8d\xae.%0150d.primary", 0);
	struct diff *diff = diff_of(*state, arena_printf(*state, "%s:0+10", key),
	                            arena_printf(*state, "%s:0+90", key));

	assert_contains(text_of(*state, diff, (struct report_style){0}), key);
	assert_null(strchr(text_of(*state, diff, (struct report_style){0}), '\033'));
	assert_contains(text_of(*state, diff, (struct report_style){.colour = true}), "\033[");
	for (size_t width = 40; width < 200; width++) {
		struct str text =
			str_of(text_of(*state, diff, (struct report_style){.width = width}));
		struct str line;

		assert_true(str_has(text, "primary"));
		while (str_take_until(&text, "\n", &line))
			assert_in_range(text_width(line), 0, width);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(changes_are_accounted_for),
		ARENA_TEST(swings_are_noise_only_when_they_recur),
		ARENA_TEST(failing_early_is_not_less_waiting),
		ARENA_TEST(verdicts_with_no_baseline),
		ARENA_TEST(off_path_step_is_listed_with_its_slack),
		ARENA_TEST(step_that_uses_up_all_its_slack_is_still_listed),
		ARENA_TEST(retries_notes_and_commits_are_evidence),
		ARENA_TEST(renames_need_a_like_key_and_time),
		ARENA_TEST(hang_says_how_long_is_usual),
		ARENA_TEST(failed_run_is_compared_on_its_finished_steps),
		ARENA_TEST(text_fits_the_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
