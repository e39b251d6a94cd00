/* What the reports of `show` and `diff` say, in any layout, and the phrases that they share. */
#pragma once

#include "core/report/page.h"

void content_show(struct page *page, const struct show_report *report);
void content_diff(struct page *page, const struct diff_report *report);

/* The parts of those that the HTML reports show too. */
void content_show_lists(struct page *page, const struct profile *profile);
void content_diff_remarks(struct page *page, const struct diff_report *report);
/* Its rows' costs sum to the change. */
struct table content_diff_causes(struct page *page, const struct diff_report *report);
void content_diff_lists(struct page *page, const struct diff *diff);

/* "+9m02s (+41%)". */
const char *phrase_change(struct page *page, const struct diff *diff);
/* ">" marks a lower bound; "-" stands for no step or no duration. */
const char *phrase_duration(struct page *page, const struct step *step);
/* "line 12", or "a.log:12" in a run of several files; NULL when unknown. */
const char *phrase_place(struct page *page, const struct run *run, const struct step *step);
/* NULL when the slack is unknown. */
const char *phrase_slack(struct page *page, const struct timing *timing);
/* Why the run failed. `changes` is NULL, or has the change of each root cause. */
void content_root_causes(struct page *page, const struct profile *profile,
                         const change_list *changes);

/* unnamed.c */

/* For the end of a headline: "; 17m33s (90%) has no name", or else empty. */
const char *phrase_unnamed(struct page *page, const struct profile *profile);
/* How to capture a log that names more; NULL if there is no way. */
const char *phrase_naming_advice(struct page *page, const struct run *run);
/* The first that is worth a row and begins from `from` until before `to`; or NULL. */
const struct blank *next_shown_blank(const struct profile *profile, msec from, msec to);
/* "from line 12", or NULL. */
const char *phrase_blank_line(struct page *page, const struct run *run, const struct blank *blank);
/* For a timeline, in place of a key. */
const char *phrase_blank_name(struct page *page, const struct run *run, const struct blank *blank);
/* "between KEY and KEY". */
const char *phrase_blank_place(struct page *page, const struct run *run, const struct blank *blank);
void content_blanks(struct page *page, const struct profile *profile);

/* what_if.c */

/* "2m to 3m", or one time if the two read alike. */
const char *phrase_range(struct arena *arena, struct time_range range);
void content_what_if(struct page *page, const struct show_report *report);

/* period.c */

#define SAMPLED_REMARK                                                                             \
	"The savings come from a sample of the runs. A report of fewer series replays more of "    \
	"each."

void content_period(struct page *page, const struct period_report *report);
/* The headline. */
const char *phrase_period(struct arena *arena, const struct period_report *report);
const char *phrase_failures(struct arena *arena, const struct series_figures *series);
const char *phrase_trend(struct arena *arena, const struct series_figures *series);
/* A copy of the report's series: by time lost, and then by time taken. */
const struct series_figures *series_by_cost(struct arena *arena,
                                            const struct period_report *report);
