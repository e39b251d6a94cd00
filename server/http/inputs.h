/* The values that a request carries, in its body or its query. */
#pragma once

#include "core/report/report.h"
#include "server/http/route.h"

/* Adds the members of a JSON object in the body to `request->form`. A list is joined by commas. */
int input_read_json(struct arena *arena, struct http_request *request, struct err *err);

/* NULL if it is absent or empty. */
const char *input_text(const struct http_request *request, const char *name);
/* `what` names the number in the error. */
int input_number(const char *text, const char *what, int64_t *number, struct err *err);
/* From `after`, `limit` and `last`. */
int input_page(const struct http_request *request, struct paging *page, struct err *err);
/* From `series`, `since`, `until` and `side_by_side`. */
int input_period(const struct http_request *request, msec now, struct period *period,
                 struct err *err);
/* Answers each `what_if` of the query. */
int input_what_if(struct arena *arena, const struct http_request *request,
                  struct show_report *report, struct err *err);
