/* The two text reports, and the phrases that they share with each other and with HTML. */
#pragma once

#include "core/report/page.h"

void text_show(struct page *page, const struct show_report *report);
void text_diff(struct page *page, const struct diff_report *report);

/* The parts of those that the HTML reports show too. */
void text_show_lists(struct page *page, const struct profile *profile);
void text_diff_remarks(struct page *page, const struct diff_report *report);
/* Its rows' costs sum to the change. */
struct table text_diff_causes(struct page *page, const struct diff *diff);
void text_diff_lists(struct page *page, const struct diff *diff);

/* "+9m02s (+41%)". */
const char *phrase_change(struct page *page, const struct diff *diff);
/* "1 step", "2 steps". */
const char *phrase_count(struct page *page, size_t count, const char *noun);
/* ">" marks a lower bound; "-" stands for no step or no duration. */
const char *phrase_duration(struct page *page, const struct step *step);
/* "line 12", or "a.log:12" in a run of several files; NULL when unknown. */
const char *phrase_place(struct page *page, const struct run *run, const struct step *step);
/* NULL when the slack is unknown. */
const char *phrase_slack(struct page *page, const struct timing *timing);
/* Why the run failed. `changes` is NULL, or has the change of each root cause. */
void text_root_causes(struct page *page, const struct profile *profile, const change_list *changes);
