/* Lists of series, runs and alerts, as text. */
#pragma once

#include "core/base/buffer.h"
#include "core/model/alert.h"
#include "core/model/series.h"

struct replayed_run {
	const char *name;
	enum verdict verdict;
};

struct replay_report {
	VEC(struct replayed_run) runs; /* in the order of their numbers, which count from 1 */
	alert_list alerts;
};

void series_as_text(struct buffer *out, const struct series_page *list);
void runs_as_text(struct buffer *out, const char *series, const struct run_page *list);
void baseline_as_text(struct buffer *out, const char *series, const struct run_page *page);
void trend_as_text(struct buffer *out, const struct trend *trend);
void alerts_as_text(struct buffer *out, const struct alert_page *page);
void event_as_text(struct buffer *out, const struct alert_event *event);
void replay_as_text(struct buffer *out, const struct replay_report *report);
