/* Lists of series, runs and alerts, as JSON. Fields may be added, but never changed or removed. */
#pragma once

#include "core/base/json.h"
#include "core/report/lists.h"

void series_as_json(struct buffer *out, const struct series_page *page);
void runs_as_json(struct buffer *out, const char *series, const struct run_page *page);
void trend_as_json(struct buffer *out, const struct trend *trend);
void alert_as_json(struct json *json, const char *name, const struct alert *alert);
void alerts_as_json(struct buffer *out, const struct alert_page *page);
void replay_as_json(struct buffer *out, const struct replay_report *report);
/* The JSON is that of a list with one alert, whose `next` is the cursor. */
void event_as_json(struct buffer *out, const struct alert_event *event);
/* The answer to a change that leaves nothing to list, such as {"deleted": "a@7"}. */
void done_as_json(struct buffer *out, const char *what, const char *name);
