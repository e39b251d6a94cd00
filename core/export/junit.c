/* JUnit XML: a test case for the run, and one for each step. Only what decided the run fails. */
#include "core/report/content.h"
#include "core/report/terminal.h"

enum result {
	RESULT_PASSED,
	RESULT_FAILED,
	RESULT_SKIPPED,
	RESULT_COUNT
};

struct test_case {
	const char *name;
	msec time;
	enum result result;
	const char *type; /* of a failure */
	const char *message;
};

/* The first case is the run's own. */
struct suite {
	struct page page; /* holds the text report */
	const char *name;
	const struct run *run;
	VEC(struct test_case) cases;
};

/* Clean text has no character that XML forbids. */
static void
put_escaped(struct buffer *out, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if (strchr("<>&\"", text.data[i]))
			buffer_printf(out, "&#%d;", text.data[i]);
		else
			buffer_putc(out, text.data[i]);
	}
}

static void
put_attribute(struct buffer *out, const char *name, const char *value)
{
	if (!value)
		return;
	buffer_printf(out, " %s=\"", name);
	put_escaped(out, str_of(value));
	buffer_putc(out, '"');
}

static void
put_time(struct buffer *out, msec time)
{
	if (msec_known(time))
		put_attribute(out, "time", msec_format_seconds(time).text);
}

static void
put_case(struct buffer *out, const struct suite *suite, const struct test_case *test)
{
	bool whole_run = test == suite->cases.items;
	struct str report = buffer_str(suite->page.out);

	buffer_puts(out, "<testcase");
	put_attribute(out, "name", test->name);
	buffer_puts(out, " classname=\"");
	put_escaped(out, str_of(suite->name));
	buffer_puts(out, whole_run ? "\"" : ".steps\"");
	put_time(out, test->time);
	buffer_putc(out, '>');
	if (test->result == RESULT_FAILED) {
		buffer_puts(out, "<failure");
		put_attribute(out, "type", test->type);
		put_attribute(out, "message", test->message);
		buffer_putc(out, '>');
		put_escaped(out, whole_run ? report : str_of(test->message));
		buffer_puts(out, "</failure>");
	} else if (test->result == RESULT_SKIPPED) {
		buffer_puts(out, "<skipped");
		put_attribute(out, "message", test->message);
		buffer_puts(out, "/>");
	}
	if (whole_run && test->result != RESULT_FAILED) {
		buffer_puts(out, "<system-out>");
		put_escaped(out, report);
		buffer_puts(out, "</system-out>");
	}
	buffer_puts(out, "</testcase>\n");
}

static void
put_suite(struct buffer *out, const struct suite *suite)
{
	static const char *const elements[] = {"testsuites", "testsuite"};
	size_t counts[RESULT_COUNT] = {0};

	VEC_EACH(test, &suite->cases)
		counts[test->result]++;
	buffer_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	for (size_t i = 0; i < COUNT_OF(elements); i++) {
		buffer_printf(out, "<%s", elements[i]);
		put_attribute(out, "name", suite->name);
		put_time(out, suite->run->duration);
		buffer_printf(out,
		              " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
		              suite->cases.count, counts[RESULT_FAILED], counts[RESULT_SKIPPED]);
	}
	VEC_EACH(test, &suite->cases)
		put_case(out, suite, test);
	buffer_puts(out, "</testsuite>\n</testsuites>\n");
}

static void
skip(struct test_case *test, const char *message)
{
	test->result = RESULT_SKIPPED;
	test->message = message;
}

static void
fail(struct test_case *test, const char *type, const char *message)
{
	test->result = RESULT_FAILED;
	test->type = type;
	test->message = message;
}

/* Returns the case of each step, or NULL for one that has none. */
static struct test_case **
add_cases(struct suite *suite, const struct profile *profile)
{
	struct arena *arena = suite->page.arena;
	const struct run *run = profile->run;
	struct test_case **cases = ARENA_ARRAY(arena, struct test_case *, run->steps.count);

	suite->run = run;
	suite->cases.items = ARENA_ARRAY(arena, struct test_case, run->steps.count + 1);
	suite->cases.items[suite->cases.count++] = (struct test_case){"run", run->duration};
	if (run->outcome != RUN_OK)
		fail(suite->cases.items, run_outcome_name(run->outcome),
		     run->outcome == RUN_FAILED ? "the run failed" : "the run is incomplete");
	for (size_t i = 0; i < run->steps.count; i++) {
		const struct step *step = &run->steps.items[i];

		if (step->background || step->group)
			continue;
		cases[i] = &suite->cases.items[suite->cases.count++];
		*cases[i] = (struct test_case){step->key, step->duration};
		if (step->outcome != STEP_OK)
			skip(cases[i], arena_printf(arena, "%s, but not why the run ended",
			                            step_outcome_name(step->outcome)));
	}
	VEC_EACH(index, &profile->root_causes) {
		const struct step *step = &run->steps.items[*index];
		const char *outcome = step_outcome_name(step->outcome);

		if (run->outcome != RUN_OK && cases[*index])
			fail(cases[*index], outcome, step->error ? step->error : outcome);
	}
	return cases;
}

static void
fail_causes(struct suite *suite, const struct diff *diff, struct test_case **cases)
{
	VEC_EACH(cause, &diff->causes) {
		const struct change *change = cause->change;
		struct test_case *test;

		/* A step that queued is a victim, and one within its noise did nothing new. */
		if (cause->scope != SCOPE_STEP || cause->delta <= 0 || !change->after ||
		    (change->kind == CHANGE_SAME && cause->kind == CAUSE_SLOWER))
			continue;
		test = cases[change->after - suite->run->steps.items];
		if (test)
			fail(test, cause_kind_name(cause->kind),
			     arena_printf(suite->page.arena, "cost %s: took %s, against %s",
			                  msec_format_change(cause->delta).text,
			                  phrase_duration(&suite->page, change->after),
			                  change->before
			                          ? phrase_duration(&suite->page, change->before)
			                          : "no such step"));
	}
}

static void
judge_cases(struct suite *suite, const struct diff *diff, struct judgement judgement,
            struct test_case **cases)
{
	VEC_EACH(change, &diff->changes) {
		struct test_case *test =
			change->after ? cases[change->after - suite->run->steps.items] : NULL;

		if (test && test->result == RESULT_PASSED &&
		    (judgement.verdict == VERDICT_UNKNOWN || !change->before))
			skip(test, "nothing to compare with");
	}
	if (judgement.verdict == VERDICT_UNKNOWN) {
		skip(suite->cases.items, judgement.reason);
	} else if (judgement.verdict == VERDICT_SLOWER || judgement.verdict == VERDICT_REGRESSED) {
		fail(suite->cases.items, verdict_name(judgement.verdict), judgement.reason);
		fail_causes(suite, diff, cases);
	}
}

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	struct buffer text = {0};
	struct suite suite = {.page = terminal_plain_page(&text), .name = "lapwing"};

	content_show(&suite.page, report);
	add_cases(&suite, report->profile);
	put_suite(out, &suite);
	arena_close(suite.page.arena);
	buffer_free(&text);
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	struct buffer text = {0};
	struct suite suite = {.page = terminal_plain_page(&text),
	                      .name = report->series ? report->series : "lapwing"};

	content_diff(&suite.page, report);
	judge_cases(&suite, report->diff, report->judgement,
	            add_cases(&suite, report->diff->profile));
	put_suite(out, &suite);
	arena_close(suite.page.arena);
	buffer_free(&text);
}

const struct renderer junit_renderer = {.name = "junit", .show = render_show, .diff = render_diff};
