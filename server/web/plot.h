/* Draws histories as SVG. Every scale of time begins at zero, so that noise looks small. */
#pragma once

#include "server/service/browse.h"
#include "server/web/view.h"

struct plot {
	struct window_request request;
	struct run_window window;
	alert_list alerts; /* those that are about what is plotted */
	alert_list live;   /* those of them that are open or acknowledged */
	/* The series' baseline as it is today; `band.count` is 0 if it has no such time. */
	msec usual;
	struct spread band;
	bool pinned;
};

/* Fills in the rest from `plot->request`. */
int plot_load(struct call *call, struct plot *plot, struct err *err);
/* The same, for the window that the query chooses with `to` and `runs`. */
int plot_load_asked(struct call *call, const struct http_exchange *exchange, struct plot *plot,
                    struct err *err);
bool plot_has_times(const struct plot *plot);

void put_plot(struct view *view, const struct plot *plot);
/* Links to longer, older and newer windows. `base` ends with "?" or "&". */
void put_window_links(struct view *view, const struct plot *plot, const char *base);
/* Unknown times are left out. */
void put_sparkline(struct view *view, const msec *times, size_t count);
