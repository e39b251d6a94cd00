/* The pages of a run and of a diff: the reports of `-o html`, under a bar of links and actions. */
#include "core/export/renderers.h"
#include "core/html/html.h"
#include "server/service/compare.h"
#include "server/web/pages.h"

/* A stored run, and its place in its series. */
struct shown_run {
	const char *series;
	const char *name;
	struct run_record *record;
	bool under_pins;          /* the series has pinned runs */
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
	subject->under_pins = baseline.runs.count > 0 && baseline.runs.items[0].pinned;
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
	                             .all_steps = input_text(&exchange->request, "all") != NULL};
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
		return subject->under_pins ? "Not in the baseline, which is pinned to other runs."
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
		    {"include", as_flag(run->excluded)});
	PUT_PLAIN(view, "section-end");
}

static bool
has_trace(const struct run *run)
{
	struct err ignored;

	return renderer_check(&trace_renderer, run, "", &ignored) == 0;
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
	    {"file", subject.name}, {"trace", as_flag(has_trace(report.profile->run))},
	    {"abridged", as_flag(!options.all_steps)});
	put_standing(&view, &subject);
	html_show_body(&view.body, &report, &options);
	view_finish(&view, TAB_NONE, subject.name);
	return 0;
}

int
serve_diff(struct call *call, struct http_exchange *exchange, struct err *err)
{
	const char *before = input_text(&exchange->request, "before"), *url;
	struct shown_run subject;
	struct html_options options = report_options(exchange, &subject);
	const struct baseline *baseline;
	struct diff_report report;
	struct view view;

	if (find_subject(call, input_text(&exchange->request, "after"), &subject, err) < 0 ||
	    service_diff(call, before, subject.name, &report, err) < 0)
		return -1;
	/* Both are names of runs, which need no encoding. */
	url = arena_printf(call->arena, "/diff?after=%s&%s", subject.name,
	                   before ? arena_printf(call->arena, "before=%s&", before) : "");
	baseline = report.diff->baseline;
	view = view_open(call, exchange);
	put_trail(&view, &subject, "/diff?after=", true);
	PUT(&view, "downloads", {"url", url},
	    {"file", arena_printf(view.arena, "%s-diff", subject.name)},
	    {"trace", as_flag(has_trace(report.diff->profile->run) &&
	                      (!baseline || has_trace(baseline->usual)))},
	    {"abridged", as_flag(!options.all_steps)});
	html_diff_body(&view.body, &report, &options);
	PUT(&view, "compare", {"before", before}, {"after", subject.name});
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
