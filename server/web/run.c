/* The pages of a run and of a diff: the reports of `-o html`, under a bar of links and actions. */
#include "core/export/renderers.h"
#include "core/html/html.h"
#include "server/service/compare.h"
#include "server/web/pages.h"

enum {
	STEPS_OFFERED = 100
};

/* A stored run, and its place in its series. */
struct shown_run {
	const char *series;
	const char *name;
	struct run_record *record;
	size_t pins;              /* how many runs of the series are pinned */
	struct run_window window; /* of this run alone, for its neighbours */
	int64_t history_end;      /* of a step's history that includes this run; 0 for the latest */
};

static int
find_subject(struct call *call, const char *text, struct shown_run *subject, struct err *err)
{
	struct run_record *latest;
	struct run_page baseline;
	struct run_name name;
	int64_t number;

	if (!text || !run_name_parse(call->arena, text, &name) || name.selector == SELECT_BASELINE)
		return err_set(err, ERR_INVALID, "name a run as SERIES@7 or SERIES@latest");
	if (service_find_run(call, name, &subject->record, err) < 0 ||
	    service_find_run(call, (struct run_name){name.series, SELECT_LATEST}, &latest, err) <
	            0 ||
	    service_list_baseline(call, name.series, &baseline, err) < 0)
		return -1;
	subject->pins =
		baseline.runs.count > 0 && baseline.runs.items[0].pinned ? baseline.runs.count : 0;
	number = subject->record->summary.number;
	subject->series = name.series;
	subject->name = run_name_text(call->arena, name.series, number);
	subject->history_end = latest->summary.number - number > WINDOW_RUNS - RUNS_AFTER
	                               ? number + RUNS_AFTER
	                               : 0;
	return service_get_window(call, (struct window_request){name.series, NULL, number, 1},
	                          &subject->window, err);
}

static const char *
link_step(struct arena *arena, const char *key, void *context)
{
	const struct shown_run *subject = context;

	return url_of_step(arena, subject->series, key, subject->history_end);
}

static struct html_options
report_options(const struct http_exchange *exchange, struct shown_run *subject)
{
	return (struct html_options){.step_url = link_step,
	                             .context = subject,
	                             .all_steps = input_text(&exchange->request, "all") != NULL,
	                             .all_steps_url = arena_printf(
					     exchange->arena, "%s%sall=1", exchange->request.target,
					     strchr(exchange->request.target, '?') ? "&" : "?")};
}

static void
put_trail(struct view *view, const struct shown_run *subject, const char *link, bool diff)
{
	const struct run_window *window = &subject->window;

	PUT(view, "run-trail", {"series", subject->series},
	    {"number", text_number(view->arena, subject->record->summary.number)}, {"link", link},
	    {"diff", as_flag(diff)},
	    {"older", window->older ? text_number(view->arena, window->older) : NULL},
	    {"newer", window->newer ? text_number(view->arena, window->newer) : NULL});
}

static const char *
describe_standing(struct view *view, const struct shown_run *subject)
{
	const struct run_record *record = subject->record;

	if (record->summary.pinned)
		return "Pinned: later runs are judged against it.";
	if (record->summary.excluded)
		return "Excluded from the baseline.";
	if (record->summary.in_baseline)
		return subject->pins ? "Not in the baseline, which is pinned to other runs."
		                     : "It counts towards the rolling baseline.";
	if (record->counts)
		return "What is under an alert in it is kept out of the baseline.";
	if (record->left_out)
		return arena_printf(view->arena, "Not in the baseline: %s.", record->left_out);
	return "No longer in the baseline.";
}

static void
put_standing(struct view *view, const struct shown_run *subject)
{
	const struct run_summary *run = &subject->record->summary;
	bool admin = token_allows(&view->call->caller, ROLE_ADMIN, subject->series);
	bool good = run->outcome == RUN_OK && run->step_count > 0;

	PUT(view, "run-standing", {"run", subject->name}, {"verdict", verdict_name(run->verdict)},
	    {"reason", subject->record->reason}, {"standing", describe_standing(view, subject)});
	if (admin)
		PUT(view, "run-actions", {"run", subject->name},
		    {"pin", as_flag(good && !run->pinned && !run->excluded)},
		    {"unpin", as_flag(run->pinned)}, {"exclude", as_flag(good && !run->excluded)},
		    {"include", as_flag(run->excluded)},
		    {"replaces", subject->pins > 0 && good && !run->pinned && !run->excluded
		                         ? text_count(view->arena, subject->pins, "pinned run")
		                         : NULL},
		    {"last_pin", as_flag(run->pinned && subject->pins == 1)});
	PUT_PLAIN(view, "section-end");
}

static bool
has_trace(const struct run *run)
{
	struct err ignored;

	return renderer_check(&trace_renderer, run, "", &ignored) == 0;
}

/* A wish that makes no sense leaves the page as it is, and says why beside its form. */
static void
put_what_if(struct view *view, const char *run, struct show_report *report)
{
	const struct profile *profile = report->profile;
	const char *step = as_input(view, "step"), *took = as_input(view, "took");
	const char *wish =
		step ? arena_printf(view->arena, "%s=%s", step, took ? took : "50%") : NULL;
	struct err err;
	int result;

	if (!msec_known(profile->run->duration) || profile->longest.count == 0)
		return;
	result = wish ? what_if_ask(view->arena, profile, &(text_list){&wish, 1, 1},
	                            &report->what_if, &err)
	              : input_what_if(view->arena, &view->exchange->request, report, &err);
	PUT(view, "what-if", {"run", run}, {"step", step}, {"took", took ? took : "50%"},
	    {"problem", result < 0 ? http_reason_of(view->arena, &err) : NULL});
	for (size_t i = 0; i < MIN(profile->longest.count, STEPS_OFFERED); i++)
		PUT(view, "what-if-step",
		    {"key", profile->run->steps.items[profile->longest.items[i]].key});
	PUT_PLAIN(view, "what-if-end");
}

int
serve_run(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct shown_run subject;
	struct html_options options = report_options(exchange, &subject);
	struct show_report report;
	struct view view;

	if (find_subject(call, exchange->request.parameters[0], &subject, err) < 0 ||
	    service_show(call, subject.name, &report, err) < 0)
		return -1;
	view = view_open(call, exchange);
	put_trail(&view, &subject, "/runs/", false);
	PUT(&view, "downloads", {"url", arena_printf(view.arena, "/runs/%s?", subject.name)},
	    {"file", subject.name}, {"trace", as_flag(has_trace(report.profile->run))});
	put_standing(&view, &subject);
	put_what_if(&view, subject.name, &report);
	html_show_body(&view.body, &report, &options);
	PUT(&view, "compare", {"series", subject.series}, {"after", subject.name});
	view_finish(&view, TAB_NONE, subject.name);
	return 0;
}

int
serve_diff(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *series = input_text(&exchange->request, "series"), *url;
	const char *before = find_typed_run(call, series, input_text(&exchange->request, "before"));
	struct shown_run subject;
	struct html_options options = report_options(exchange, &subject);
	const struct baseline *baseline;
	struct diff_report report;
	struct view view;

	if (find_subject(call,
	                 find_typed_run(call, series, input_text(&exchange->request, "after")),
	                 &subject, err) < 0 ||
	    service_diff(call, before, subject.name, &report, err) < 0)
		return -1;
	before = report.before_name ? report.before_name : before;
	/* Both are names of runs, which need no encoding. */
	url = arena_printf(call->arena, "/diff?after=%s&%s", subject.name,
	                   before ? arena_printf(call->arena, "before=%s&", before) : "");
	baseline = report.diff->baseline;
	view = view_open(call, exchange);
	put_trail(&view, &subject, "/diff?after=", true);
	PUT(&view, "downloads", {"url", url},
	    {"file", arena_printf(view.arena, "%s-diff", subject.name)},
	    {"trace", as_flag(has_trace(report.diff->profile->run) &&
	                      (!baseline || has_trace(baseline->usual)))});
	html_diff_body(&view.body, &report, &options);
	PUT(&view, "compare", {"series", subject.series}, {"before", before},
	    {"after", subject.name});
	view_finish(&view, TAB_NONE,
	            arena_printf(view.arena, "%s: %s", verdict_name(report.judgement.verdict),
	                         subject.name));
	return 0;
}

int
act_on_run(struct call *call, struct http_exchange *exchange, struct err *err)
{
	static const char *const actions[] = {[BASELINE_PIN] = "pin",
	                                      [BASELINE_UNPIN] = "unpin",
	                                      [BASELINE_EXCLUDE] = "exclude",
	                                      [BASELINE_INCLUDE] = "include"};
	int action = str_index(str_of(label_get(&exchange->request.form, "action")), actions,
	                       COUNT_OF(actions));
	number_list numbers = {0};
	struct shown_run subject;

	if (action < 0)
		return err_set(err, ERR_INVALID, "the action is pin, unpin, exclude or include");
	if (find_subject(call, exchange->request.parameters[0], &subject, err) < 0)
		return -1;
	if (action != BASELINE_UNPIN)
		*VEC_PUSH(call->arena, &numbers) = subject.record->summary.number;
	if (service_change_baseline(call, subject.series, (enum baseline_action)action, &numbers,
	                            err) < 0)
		return -1;
	return redirect(exchange, arena_printf(exchange->arena, "/runs/%s", subject.name));
}
