#include "core/report/content.h"

enum {
	MOST_ROOT_CAUSES = 10
};

const char *
phrase_duration(struct page *page, const struct step *step)
{
	if (!step)
		return "-";
	return arena_printf(page->arena, "%s%s", step->lower_bound ? ">" : "",
	                    msec_format(step->duration).text);
}

const char *
phrase_place(struct page *page, const struct run *run, const struct step *step)
{
	const char *name = step ? step_name(run, step) : NULL;

	if (!step || step->line == 0)
		return name;
	return arena_printf(page->arena, "%s%s%s%s%u", name ? name : "", name ? " at " : "",
	                    run->sources.count ? run->sources.items[step->source] : "line",
	                    run->sources.count ? ":" : " ", step->line);
}

const char *
phrase_slack(struct page *page, const struct timing *timing)
{
	if (!msec_known(timing->slack))
		return NULL;
	if (timing->slack < SECOND)
		return timing->slack_inferred ? "maybe no slack" : "no slack";
	return arena_printf(page->arena, "%s%s of slack", timing->slack_inferred ? "at least " : "",
	                    msec_format(timing->slack).text);
}

static void
add_root_cause(struct page *page, struct table *table, const struct run *run,
               const struct step *step, const struct step *usual, const char **last_error)
{
	bool failed = step->outcome == STEP_FAILED;
	struct row *row = table_add(page, table, failed ? "failed" : "stuck", step->key);
	const char *place = phrase_place(page, run, step);

	row->tone = TONE_BAD;
	if (msec_known(step->duration) && (step->duration >= SECOND || !step->lower_bound))
		row_remark(page, row, "%s %s%s", failed ? "after" : "for",
		           step->lower_bound ? "at least " : "", msec_format(step->duration).text);
	if (usual && msec_known(usual->duration))
		row_remark(page, row, "usually takes %s", msec_format(usual->duration).text);
	if (step->attempts > 1)
		row_remark(page, row, "%u attempts", step->attempts);
	if (place)
		row_remark(page, row, "%s", place);
	if (step->error && *last_error && strcmp(step->error, *last_error) == 0)
		row_remark(page, row, "the same error");
	else if (step->error)
		row_detail(page, row, "%s", step->error);
	*last_error = step->error;
}

void
content_root_causes(struct page *page, const struct profile *profile, const change_list *changes)
{
	const struct run *run = profile->run;
	size_t count = profile->root_causes.count;
	const char *last_error = NULL;
	struct table table = {.title = run->outcome == RUN_OK ? "Failures that did not stop the run"
	                               : count == 1           ? "Root cause"
	                                                      : "Root causes"};

	for (size_t i = 0; i < count && !table_is_full(page, &table, MOST_ROOT_CAUSES, count); i++)
		add_root_cause(page, &table, run, &run->steps.items[profile->root_causes.items[i]],
		               changes ? changes->items[i]->before : NULL, &last_error);
	page_table(page, &table);
	if (run->error && !last_error) {
		page_paragraph(page, TONE_STRONG, "The run's error");
		page_paragraph(page, TONE_PLAIN, run->error);
	}
}
