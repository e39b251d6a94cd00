/* The report of a period, for programs and spreadsheets. */
#pragma once

#include "core/report/report.h"

void period_as_json(struct buffer *out, const struct period_report *report,
                    const struct report_style *style);
/* A row for each series, with its largest saving; side by side, one for each step. */
void period_as_csv(struct buffer *out, const struct period_report *report,
                   const struct report_style *style);
