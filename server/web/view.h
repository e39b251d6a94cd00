/* One page while it is written, from the fragments in templates/. */
#pragma once

#include "core/base/text.h"
#include "core/html/template.h"
#include "server/http/inputs.h"

struct view {
	struct arena *arena;
	struct call *call; /* NULL on the page of an error */
	struct http_exchange *exchange;
	struct map fragments;
	struct buffer body;
};

/* The pages that the bar at the top links to. */
enum tab {
	TAB_NONE,
	TAB_SERIES,
	TAB_ALERTS,
	TAB_REPORT,
};

/* Do all that can fail first: only view_finish frees the view. */
struct view view_open(struct call *call, struct http_exchange *exchange);
void view_finish(struct view *view, enum tab tab, const char *title);

/* `values` ends with a NULL name. */
void view_put(struct view *view, const char *fragment, const struct label *values);

/* PUT(view, "link", {"url", url}, {"text", text}) */
#define PUT(view, fragment, ...) view_put(view, fragment, TEMPLATE_VALUES(__VA_ARGS__))
#define PUT_PLAIN(view, fragment) view_put(view, fragment, &(const struct label){0})

/* Values for fragments. */
const char *as_flag(bool set);
const char *as_coordinate(struct view *view, double value);
/* These are NULL for what is unknown or NULL. */
const char *as_time(struct view *view, msec duration);
const char *as_change(struct view *view, msec change);
const char *as_date(struct view *view, msec instant);
const char *as_commit(struct view *view, const char *commit);
/* What the query or form has for a field, as clean text. */
const char *as_input(struct view *view, const char *name);

/* NULL gives an empty text. */
const char *url_encode(struct arena *arena, const char *text);
/* `last` is the newest run to show, or 0 for the latest. */
const char *url_of_step(struct arena *arena, const char *series, const char *key, int64_t last);
const char *url_of_asset(struct arena *arena, const char *name);

/* Leaves `*number` alone if the parameter is absent. */
int query_number(const struct http_exchange *exchange, const char *name, int64_t *number,
                 struct err *err);
int redirect(struct http_exchange *exchange, const char *path);
