/* CSV with a row for each step. */
#include "core/export/csv_cells.h"
#include "core/export/period.h"
#include "core/report/report.h"

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	const struct run *run = report->profile->run;

	buffer_puts(out, "run,step,seconds,start,parent,outcome,"
	                 "wait,slack,critical,lower_bound,attempts,line,error,"
	                 "run_seconds,run_outcome\n");
	VEC_EACH(step, &run->steps) {
		const struct timing *timing = profile_timing(report->profile, step);

		/* Read back, periodic work would count as part of the deployment. */
		if (step->background)
			continue;
		csv_put_text(out, report->name);
		csv_put_text(out, step->key);
		csv_put_seconds(out, step->duration);
		csv_put_seconds(out, step->start);
		csv_put_text(out,
		             step->parent == NO_STEP ? NULL : run->steps.items[step->parent].key);
		csv_put_text(out, step_outcome_name(step->outcome));
		csv_put_seconds(out, step->wait);
		csv_put_seconds(out, timing->slack);
		csv_put_flag(out, timing->critical);
		csv_put_flag(out, step->lower_bound);
		csv_put_ordinal(out, step->attempts);
		csv_put_ordinal(out, step->line);
		csv_put_text(out, step->error);
		csv_put_seconds(out, run->duration);
		csv_put_text(out, run_outcome_name(run->outcome));
		csv_end_row(out);
	}
}

/* Either of `cause` and `change` may be NULL. */
static void
put_comparison(struct buffer *out, const struct diff_report *report, const struct cause *cause,
               const struct change *change)
{
	const struct step *before = change ? change->before : NULL;
	const struct step *after = change ? change->after : NULL;
	const struct timing *timing = after ? profile_timing(report->diff->profile, after) : NULL;

	csv_put_text(out, report->after_name);
	csv_put_text(out, verdict_name(report->judgement.verdict));
	csv_put_text(out, change ? change->key : NULL);
	csv_put_text(out, cause ? cause_kind_name(cause->kind) : NULL);
	csv_put_text(out, cause ? cause_scope_name(cause->scope) : NULL);
	csv_put_seconds(out, cause ? cause->delta : MSEC_UNKNOWN);
	csv_put_text(out, change ? change_kind_name(change->kind) : NULL);
	csv_put_seconds(out, before ? before->duration : MSEC_UNKNOWN);
	csv_put_seconds(out, after ? after->duration : MSEC_UNKNOWN);
	csv_put_seconds(out, change ? change->delta : MSEC_UNKNOWN);
	csv_put_seconds(out, timing ? timing->slack : MSEC_UNKNOWN);
	csv_put_flag(out, timing && timing->critical);
	csv_put_flag(out, after && after->lower_bound);
	csv_put_ordinal(out, before ? before->line : 0);
	csv_put_ordinal(out, after ? after->line : 0);
	csv_put_text(out, after ? after->error : NULL);
	csv_end_row(out);
}

/* The causes come first, so the column `cost` sums to the change. */
static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	const struct diff *diff = report->diff;
	struct arena *arena = arena_open();
	bool *written = ARENA_ARRAY(arena, bool, diff->changes.count);

	buffer_puts(out, "run,verdict,step,cause,scope,cost,change,before,after,delta,"
	                 "slack,critical,lower_bound,before_line,after_line,error\n");
	VEC_EACH(cause, &diff->causes) {
		put_comparison(out, report, cause, cause->change);
		if (cause->change)
			written[cause->change - diff->changes.items] = true;
	}
	VEC_EACH(change, &diff->changes) {
		if (!written[change - diff->changes.items])
			put_comparison(out, report, NULL, change);
	}
	arena_close(arena);
}

const struct renderer csv_renderer = {
	.name = "csv", .show = render_show, .diff = render_diff, .period = period_as_csv};
