/* What `diff` and `submit` say: the verdict, and where the time went. */
#include <math.h>
#include <stdlib.h>

#include "core/report/content.h"
#include "core/report/families.h"

enum {
	MOST_LISTED = 5,
	MOST_STEP_CAUSES = 10,
};

static enum tone
tone_of(enum verdict verdict)
{
	static const enum tone tones[] = {
		[VERDICT_UNKNOWN] = TONE_STRONG, [VERDICT_OK] = TONE_GOOD,
		[VERDICT_FASTER] = TONE_GOOD,    [VERDICT_SLOWER] = TONE_WARNING,
		[VERDICT_REGRESSED] = TONE_BAD,  [VERDICT_FAILED] = TONE_BAD};

	return tones[verdict];
}

static bool
has_history(const struct diff *diff)
{
	return diff->baseline && diff->baseline->run_count > 1;
}

static const char *
describe_baseline(struct page *page, const struct diff_report *report)
{
	if (!has_history(report->diff))
		return report->before_name ? report->before_name : "1 earlier run";
	return arena_printf(page->arena, "the median of %u runs",
	                    report->diff->baseline->run_count);
}

const char *
phrase_change(struct page *page, const struct diff *diff)
{
	const char *percent = "";

	if (diff->before > 0) {
		double share = 100.0 * (double)diff->delta / (double)diff->before;

		/* Rounded up to "10%", a change would seem to contradict its verdict. */
		percent = arena_printf(page->arena, " (%+.*f%%)",
		                       fabs(share) < 10 && diff->delta != 0, share);
	}
	return arena_printf(page->arena, "%s%s", msec_format_change(diff->delta).text, percent);
}

static const char *
describe_change(struct page *page, const struct diff_report *report)
{
	return arena_printf(page->arena, "%s against %s", phrase_change(page, report->diff),
	                    describe_baseline(page, report));
}

static const char *
describe_result(struct page *page, const struct diff_report *report)
{
	const struct diff *diff = report->diff;
	const struct run *run = diff->profile->run;
	const char *name = report->stored_as ? report->stored_as : report->after_name;
	struct time_text wall = msec_format(run->duration);

	if (run->outcome != RUN_OK) {
		const char *text =
			arena_printf(page->arena, "%s %s%s%s", name,
		                     run->outcome == RUN_FAILED ? "failed" : "breaks off",
		                     msec_known(run->duration) ? " after " : "",
		                     msec_known(run->duration) ? wall.text : "");

		if (diff->basis != BASIS_WALL || !msec_known(diff->before))
			return text;
		return arena_printf(page->arena, "%s, against %s for %s", text,
		                    msec_format(diff->before).text,
		                    describe_baseline(page, report));
	}
	if (!msec_known(diff->delta))
		return msec_known(run->duration)
		               ? arena_printf(page->arena, "%s took %s", name, wall.text)
		               : name;
	if (diff->basis == BASIS_WALL)
		return arena_printf(page->arena, "%s took %s, %s", name, wall.text,
		                    describe_change(page, report));
	return arena_printf(page->arena, "%s spent %s in %s, %s", name,
	                    msec_format(diff->after).text,
	                    text_count(page->arena, diff->compared, "shared step"),
	                    describe_change(page, report));
}

void
content_diff_remarks(struct page *page, const struct diff_report *report)
{
	const struct diff *diff = report->diff;
	msec wall = diff->profile->run->duration;

	if (report->judgement.reason && report->judgement.verdict != VERDICT_FAILED)
		page_paragraph(page, TONE_FAINT, report->judgement.reason);
	if (report->left_out)
		page_paragraph(page, TONE_FAINT,
		               arena_printf(page->arena, "left out of the baseline: %s",
		                            report->left_out));
	if (report->url)
		page_paragraph(page, TONE_PLAIN, report->url);
	if (diff->basis_reason)
		page_paragraph(page, TONE_FAINT,
		               arena_printf(page->arena,
		                            "%s, so step durations are compared, and not %s%s",
		                            diff->basis_reason,
		                            msec_known(wall) ? "the wall time of " : "wall time",
		                            msec_known(wall) ? msec_format(wall).text : ""));
	if (diff->commit_after)
		page_paragraph(page, TONE_FAINT,
		               arena_printf(page->arena, "commits %s..%s", diff->commit_before,
		                            diff->commit_after));
}

static struct table
comparison_table(const struct diff *diff, const char *title)
{
	return (struct table){.title = title,
	                      .headings = {has_history(diff) ? "usual" : "before", "now"}};
}

static struct row *
add_comparison(struct page *page, struct table *table, const struct change *change, msec delta)
{
	struct row *row = table_add(
		page, table, msec_known(delta) ? msec_format_change(delta).text : "", change->key);

	row->cells[0] = phrase_duration(page, change->before);
	row->cells[1] = phrase_duration(page, change->after);
	return row;
}

static void
remark_on_places(struct page *page, struct row *row, const struct diff *diff,
                 const struct change *change)
{
	const char *now = phrase_place(page, diff->profile->run, change->after), *before = NULL;

	if (diff->baseline && !has_history(diff))
		before = phrase_place(page, diff->baseline->usual, change->before);
	if (now && before && strcmp(now, before) == 0)
		row_remark(page, row, "%s in both", now);
	else if (now && before)
		row_remark(page, row, "%s, was %s", now, before);
	else if (now || before)
		row_remark(page, row, "%s%s", now ? "" : "was ", now ? now : before);
}

static void
remark_on_kind(struct page *page, struct row *row, const struct diff *diff,
               const struct cause *cause)
{
	const struct change *change = cause->change;
	bool spread = change->spread && change->spread->count > 1;

	if ((change->after && change->after->manual) || (change->before && change->before->manual))
		row_remark(page, row, "waiting for a person, which is not judged");
	else if (cause->kind == CAUSE_QUEUED && cause->delta > 0 && cause->waited_for)
		row_remark(page, row, "time spent waiting, after %s", cause->waited_for);
	else if (cause->kind == CAUSE_QUEUED)
		row_remark(page, row, "time spent waiting");
	else if (cause->kind == CAUSE_ADDED)
		row_remark(page, row, "%s", change->before ? "not in most runs" : "new step");
	else if (cause->kind == CAUSE_REMOVED || !change->after)
		row_remark(page, row, "removed");
	else if (cause->kind == CAUSE_RETRIED)
		row_remark(page, row, "%u attempts", change->after->attempts);
	else if (cause->kind == CAUSE_FASTER && change->before &&
	         change->before->attempts > MAX(change->after->attempts, 1))
		row_remark(page, row, "%u attempts before", change->before->attempts);
	else if (change->after->outcome != STEP_OK)
		row_remark(page, row, "%s", step_outcome_name(change->after->outcome));
	else if (!profile_timing(diff->profile, change->after)->leaf)
		row_remark(page, row, "time outside its nested steps");
	else if (spread && cause->delta > 0)
		row_remark(page, row, "slowest before: %s",
		           msec_format(change->spread->slowest).text);
	else if (spread)
		row_remark(page, row, "fastest before: %s",
		           msec_format(change->spread->fastest).text);
}

static void
explain_blank(struct page *page, struct row *row, const struct run *run, const struct blank *blank)
{
	const char *line = blank ? phrase_blank_line(page, run, blank) : NULL;
	const char *advice = blank ? phrase_naming_advice(page, run) : NULL;

	if (blank)
		row_detail(page, row, "%s with no name %s%s%s",
		           msec_format(blank->to - blank->from).text,
		           phrase_blank_place(page, run, blank), line ? ", " : "",
		           line ? line : "");
	if (advice)
		row_detail(page, row, "%s", advice);
}

static void
add_step_cause(struct page *page, struct table *table, const struct diff *diff,
               const struct cause *cause)
{
	struct row *row = add_comparison(page, table, cause->change, cause->delta);
	const struct step *before = cause->change->before, *after = cause->change->after;

	row->cost = cause->delta;
	if (before && cause->before != before->duration)
		row->cells[0] = arena_strdup(page->arena, msec_format(cause->before).text);
	if (after && cause->after != after->duration)
		row->cells[1] = arena_strdup(page->arena, msec_format(cause->after).text);
	remark_on_kind(page, row, diff, cause);
	if (cause->absorbed >= SECOND)
		row_remark(page, row, "slack took up %s", msec_format(cause->absorbed).text);
	else if (cause->absorbed <= -SECOND)
		row_remark(page, row, "other work took up %s", msec_format(-cause->absorbed).text);
	remark_on_places(page, row, diff, cause->change);
	if (cause->kind == CAUSE_RETRIED && after && after->error && cause->notes.count == 0)
		row_detail(page, row, "%s", after->error);
	explain_blank(page, row, diff->profile->run, cause->blank);
	VEC_EACH(note, &cause->notes)
		row_detail(page, row, "new in the log: %s", (*note)->text);
}

static const char *
describe_scope(struct page *page, const struct cause *cause)
{
	switch (cause->scope) {
	case SCOPE_SMALL:
		return text_count(page->arena, cause->count, "small change");
	case SCOPE_WAITS:
		return cause->delta > 0 ? "more waiting between steps"
		                        : "less waiting between steps";
	case SCOPE_SLACK:
		return cause->delta > 0 ? "other work took over the critical path"
		                        : "slack used up";
	case SCOPE_OUTSIDE:
		return cause->delta > 0 ? "more time with no name" : "less time with no name";
	case SCOPE_UNREACHED:
		return "work that the run never reached";
	default:
		return "not traced to any step";
	}
}

static void
explain_waiting(struct page *page, struct row *row, const struct diff *diff)
{
	const struct overlap *overlap = &diff->overlap;
	const struct profile *profile = diff->profile;
	const struct step *steps = profile->run->steps.items;

	/* Medians blur the count a little, so only a clear fall is a finding. */
	if (overlap->after > 0 && overlap->after * 4 <= overlap->before * 3) {
		row_remark(page, row, "queued: at most %s ran at once, against %s%zu before",
		           text_count(page->arena, overlap->after, "step"),
		           has_history(diff) ? "about " : "", overlap->before);
		if (overlap->latest)
			row_remark(page, row, "held back most, by %s: %s",
			           msec_format(overlap->delay).text, overlap->latest->key);
	} else if (profile->gaps.count > 0 &&
	           profile->gaps.items[0].to - profile->gaps.items[0].from >
	                   overlap->longest_gap_before) {
		const struct leg *gap = profile->gaps.items;

		row_remark(page, row, "queued: the longest gap grew from %s to %s, ahead of %s",
		           msec_format(overlap->longest_gap_before).text,
		           msec_format(gap->to - gap->from).text, steps[gap->step].key);
	} else {
		row_remark(page, row, "queued: fewer workers, a lock or a new dependency");
	}
}

static void
add_general_cause(struct page *page, struct table *table, const struct diff *diff,
                  const struct cause *cause)
{
	struct row *row = table_add(page, table, msec_format_change(cause->delta).text,
	                            describe_scope(page, cause));

	row->key_is_prose = true;
	row->cost = cause->delta;
	if (cause->scope == SCOPE_WAITS && cause->delta > 0)
		explain_waiting(page, row, diff);
	else if (cause->scope == SCOPE_REMAINDER)
		row_remark(page, row, "%s",
		           has_history(diff) ? "medians do not add up exactly"
		                             : "the logs round their times");
	else if (cause->scope == SCOPE_OUTSIDE && !cause->blank)
		row_remark(page, row, "outside the steps");
	explain_blank(page, row, diff->profile->run, cause->blank);
}

static void
add_family(struct page *page, struct table *table, const struct diff *diff,
           const struct family *family)
{
	struct row *row =
		table_add(page, table, msec_format_change(family->cost).text, family->name);
	const char *place = phrase_place(page, diff->profile->run, family->largest->after);

	row->cost = family->cost;
	row->step = family->largest->key;
	row->cells[0] = family->added == family->count
	                        ? "-"
	                        : arena_strdup(page->arena, msec_format(family->before).text);
	row->cells[1] = arena_strdup(page->arena, msec_format(family->after).text);
	row_remark(page, row, "%zu steps%s", family->count,
	           family->added ? arena_printf(page->arena, ", %zu new", family->added) : "");
	row_remark(page, row, "largest %s%s%s", msec_format_change(family->largest->cost).text,
	           place ? " at " : "", place ? place : "");
}

/* A row of the causes: one of them, or a family. */
struct listed_cause {
	msec delta;
	size_t order;
	const struct cause *cause;
	const struct family *family;
};

typedef VEC(struct listed_cause) finding_list;

static int
compare_findings(const void *left, const void *right)
{
	const struct listed_cause *a = left, *b = right;

	return llabs(a->delta) != llabs(b->delta) ? COMPARE(llabs(b->delta), llabs(a->delta))
	                                          : COMPARE(a->order, b->order);
}

/* Largest first. `small` gets the small changes that are in no family. */
static finding_list
list_findings(struct page *page, const struct diff *diff, struct cause *small)
{
	struct families families = {0};
	finding_list findings = {0};
	size_t order = 0;

	if (!page->style->all_steps)
		families = families_find(page->arena, diff);
	VEC_EACH(cause, &diff->causes) {
		if (cause->scope == SCOPE_SMALL)
			*small = *cause;
		else if (cause->scope != SCOPE_STEP || !families.of_change ||
		         !families.of_change[cause->change - diff->changes.items])
			*VEC_PUSH(page->arena, &findings) =
				(struct listed_cause){cause->delta, order++, cause};
	}
	VEC_EACH(family, &families.list) {
		*VEC_PUSH(page->arena, &findings) =
			(struct listed_cause){(*family)->cost, order++, NULL, *family};
		small->delta -= (*family)->small_cost;
		small->count -= MIN(small->count, (*family)->small_count);
	}
	VEC_SORT(&findings, compare_findings);
	return findings;
}

struct table
content_diff_causes(struct page *page, const struct diff_report *report)
{
	const struct diff *diff = report->diff;
	struct table table = comparison_table(diff, "Where the time went");
	struct cause small = {.scope = SCOPE_SMALL};
	finding_list findings = list_findings(page, diff, &small);
	size_t steps = 0;

	VEC_EACH(finding, &findings) {
		const struct cause *cause = finding->cause;

		if (cause && !cause->change) {
			add_general_cause(page, &table, diff, cause);
		} else if (++steps > MOST_STEP_CAUSES && !page->style->all_steps) {
			small.delta += finding->delta;
			small.count += cause ? cause->count : finding->family->count;
		} else if (cause) {
			add_step_cause(page, &table, diff, cause);
		} else {
			add_family(page, &table, diff, finding->family);
		}
	}
	if (small.count == 0)
		small.scope = SCOPE_REMAINDER;
	if (small.delta != 0)
		add_general_cause(page, &table, diff, &small);
	if (steps == 0)
		table.headings[0] = table.headings[1] = NULL;
	if (table.rows.count > 0)
		table.rows.items[0].tone = tone_of(report->judgement.verdict);
	return table;
}

static void
put_off_path(struct page *page, const struct diff *diff)
{
	struct table table =
		comparison_table(diff, "Slower, but cost no time (off the critical path)");

	if (diff->basis != BASIS_WALL)
		table.title = "Slower, but off the critical path";
	VEC_EACH(change, &diff->off_path) {
		struct row *row;

		if (table_is_full(page, &table, MOST_LISTED, diff->off_path.count))
			break;
		row = add_comparison(page, &table, *change, (*change)->delta);
		row_remark(page, row, "%s left",
		           phrase_slack(page, profile_timing(diff->profile, (*change)->after)));
		remark_on_places(page, row, diff, *change);
	}
	page_table(page, &table);
}

static void
put_uncounted(struct page *page, const struct diff *diff)
{
	struct table table = {.title = "Not compared, as there is no earlier time for them"};

	VEC_EACH(change, &diff->uncounted) {
		if (table_is_full(page, &table, MOST_LISTED, diff->uncounted.count))
			break;
		remark_on_places(page,
		                 table_add(page, &table, phrase_duration(page, (*change)->after),
		                           (*change)->key),
		                 diff, *change);
	}
	page_table(page, &table);
}

static void
put_renames(struct page *page, const struct diff *diff)
{
	struct table table = {.title = "Likely renamed"};

	VEC_EACH(change, &diff->renames) {
		if (table_is_full(page, &table, MOST_LISTED, diff->renames.count))
			break;
		row_remark(page, table_add(page, &table, NULL, (*change)->key), "was %s",
		           (*change)->renamed->key);
	}
	page_table(page, &table);
}

static void
put_all_steps(struct page *page, const struct diff *diff)
{
	struct table table = comparison_table(diff, "All steps");

	VEC_EACH(change, &diff->changes) {
		struct row *row = add_comparison(page, &table, change, change->delta);

		if (change->kind != CHANGE_SAME)
			row_remark(page, row, "%s", change_kind_name(change->kind));
	}
	page_table(page, &table);
}

void
content_diff_lists(struct page *page, const struct diff *diff)
{
	put_off_path(page, diff);
	put_uncounted(page, diff);
	put_renames(page, diff);
}

void
content_diff(struct page *page, const struct diff_report *report)
{
	const struct diff *diff = report->diff;
	struct table causes = content_diff_causes(page, report);

	page_headline(page, tone_of(report->judgement.verdict),
	              verdict_name(report->judgement.verdict),
	              arena_printf(page->arena, "%s%s", describe_result(page, report),
	                           phrase_unnamed(page, diff->profile)));
	content_diff_remarks(page, report);
	content_root_causes(page, diff->profile, &diff->root_causes);
	page_table(page, &causes);
	content_diff_lists(page, diff);
	if (page->style->all_steps)
		put_all_steps(page, diff);
}
