/* CSV with a row for each step. Text is quoted, numbers are not, and what is unknown is empty. */
#include <csv.h>

#include "core/base/formula.h"
#include "core/report/report.h"

/* A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. */
static void
put_text(struct buffer *out, const char *text)
{
	struct buffer cell = {0};
	size_t len;

	if (text) {
		if (looks_like_formula(str_of(text)))
			buffer_putc(&cell, '\'');
		buffer_puts(&cell, text);
		len = csv_write(NULL, 0, buffer_str(&cell).data, cell.len);
		csv_write(buffer_extend(out, len), len, buffer_str(&cell).data, cell.len);
		buffer_free(&cell);
	}
	buffer_putc(out, ',');
}

static void
put_seconds(struct buffer *out, msec time)
{
	buffer_printf(out, "%s,", msec_known(time) ? msec_format_seconds(time).text : "");
}

/* For numbers that count from 1. */
static void
put_ordinal(struct buffer *out, uint32_t number)
{
	if (number > 0)
		buffer_printf(out, "%u", number);
	buffer_putc(out, ',');
}

static void
put_flag(struct buffer *out, bool flag)
{
	buffer_puts(out, flag ? "true," : "false,");
}

static void
end_row(struct buffer *out)
{
	out->data[out->len - 1] = '\n';
}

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
		put_text(out, report->name);
		put_text(out, step->key);
		put_seconds(out, step->duration);
		put_seconds(out, step->start);
		put_text(out, step->parent == NO_STEP ? NULL : run->steps.items[step->parent].key);
		put_text(out, step_outcome_name(step->outcome));
		put_seconds(out, step->wait);
		put_seconds(out, timing->slack);
		put_flag(out, timing->critical);
		put_flag(out, step->lower_bound);
		put_ordinal(out, step->attempts);
		put_ordinal(out, step->line);
		put_text(out, step->error);
		put_seconds(out, run->duration);
		put_text(out, run_outcome_name(run->outcome));
		end_row(out);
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

	put_text(out, report->after_name);
	put_text(out, verdict_name(report->judgement.verdict));
	put_text(out, change ? change->key : NULL);
	put_text(out, cause ? cause_kind_name(cause->kind) : NULL);
	put_text(out, cause ? cause_scope_name(cause->scope) : NULL);
	put_seconds(out, cause ? cause->delta : MSEC_UNKNOWN);
	put_text(out, change ? change_kind_name(change->kind) : NULL);
	put_seconds(out, before ? before->duration : MSEC_UNKNOWN);
	put_seconds(out, after ? after->duration : MSEC_UNKNOWN);
	put_seconds(out, change ? change->delta : MSEC_UNKNOWN);
	put_seconds(out, timing ? timing->slack : MSEC_UNKNOWN);
	put_flag(out, timing && timing->critical);
	put_flag(out, after && after->lower_bound);
	put_ordinal(out, before ? before->line : 0);
	put_ordinal(out, after ? after->line : 0);
	put_text(out, after ? after->error : NULL);
	end_row(out);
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

const struct renderer csv_renderer = {.name = "csv", .show = render_show, .diff = render_diff};
