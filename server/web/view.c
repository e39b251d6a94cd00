#include "server/web/view.h"

#include <event2/http.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/embed.h"
#include "core/html/html.h"

enum {
	SHORT_COMMIT = 8
};

EMBED(template_site, "server/web/templates/site.html");
EMBED(template_plot, "server/web/templates/plot.html");
EMBED(template_series, "server/web/templates/series.html");
EMBED(template_step, "server/web/templates/step.html");
EMBED(template_run, "server/web/templates/run.html");
EMBED(template_report, "server/web/templates/report.html");
EMBED(template_alerts, "server/web/templates/alerts.html");

struct view
view_open(struct call *call, struct http_exchange *exchange)
{
	return (struct view){exchange->arena, call, exchange};
}

void
view_put(struct view *view, const char *fragment, const struct label *values)
{
	const char *const files[] = {template_site, template_plot,   template_series, template_step,
	                             template_run,  template_alerts, template_report};
	void **found = map_slot_borrowed(view->arena, &view->fragments, str_of(fragment));

	for (size_t i = 0; !*found && i < COUNT_OF(files); i++) {
		struct str markup = template_find(files[i], fragment);

		*found = markup.data ? arena_str(view->arena, markup) : NULL;
	}
	template_put(&view->body, str_of(*found), values);
}

void
view_finish(struct view *view, enum tab tab, const char *title)
{
	struct buffer body = view->body;

	view->body = (struct buffer){0};
	PUT(view, "navigation", {"series", as_flag(tab == TAB_SERIES)},
	    {"alerts", as_flag(tab == TAB_ALERTS)}, {"report", as_flag(tab == TAB_REPORT)},
	    {"token", view->exchange->token_name});
	html_page(&view->exchange->response.body,
	          &(struct html_frame){.title = title,
	                               .navigation = buffer_str(&view->body),
	                               .body = buffer_str(&body),
	                               .stylesheet_url = url_of_asset(view->arena, "lapwing.css"),
	                               .script_url = url_of_asset(view->arena, "lapwing.js")});
	view->exchange->response.type = "text/html; charset=utf-8";
	buffer_free(&body);
	buffer_free(&view->body);
}

const char *
as_flag(bool set)
{
	return set ? "" : NULL;
}

const char *
as_coordinate(struct view *view, double value)
{
	return arena_printf(view->arena, "%.2f", value);
}

const char *
as_time(struct view *view, msec duration)
{
	return msec_known(duration) ? arena_strdup(view->arena, msec_format(duration).text) : NULL;
}

const char *
as_change(struct view *view, msec change)
{
	return msec_known(change) ? arena_strdup(view->arena, msec_format_change(change).text)
	                          : NULL;
}

const char *
as_date(struct view *view, msec instant)
{
	struct time_text date = msec_format_date(instant);

	if (!msec_known(instant))
		return NULL;
	return arena_printf(view->arena, "%.10s %.5s UTC", date.text,
	                    date.text + strlen("2000-01-01T"));
}

const char *
as_commit(struct view *view, const char *commit)
{
	return commit ? arena_str(view->arena, commit_short(commit, SHORT_COMMIT)) : NULL;
}

const char *
as_input(struct view *view, const char *name)
{
	const char *text = input_text(&view->exchange->request, name);

	return text ? text_clean(view->arena, str_of(text), KIB(16)) : NULL;
}

const char *
url_encode(struct arena *arena, const char *text)
{
	char *encoded = must_have(evhttp_uriencode(text ? text : "", -1, 0));
	const char *copy = arena_strdup(arena, encoded);

	free(encoded);
	return copy;
}

const char *
url_of_step(struct arena *arena, const char *series, const char *key, int64_t last)
{
	const char *url =
		arena_printf(arena, "/series/%s/step?key=%s", series, url_encode(arena, key));

	return last ? arena_printf(arena, "%s&to=%" PRId64, url, last) : url;
}

int
query_number(const struct http_exchange *exchange, const char *name, int64_t *number,
             struct err *err)
{
	const char *text = input_text(&exchange->request, name);

	return text ? input_number(text, arena_printf(exchange->arena, "'%s'", name), number, err)
	            : 0;
}

int
redirect(struct http_exchange *exchange, const char *path)
{
	exchange->response.status = 303;
	label_set(exchange->arena, &exchange->response.headers, "Location", path);
	return 0;
}
