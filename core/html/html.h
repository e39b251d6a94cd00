/*
 * The HTML reports, and the parts of them that other pages reuse. No markup has a style attribute
 * or an inline handler, so with linked assets it needs no more than `style-src 'self'` and
 * `script-src 'self'`.
 */
#pragma once

#include "core/html/template.h"
#include "core/report/report.h"

const char *html_stylesheet(void);
const char *html_script(void);

struct html_frame {
	const char *title;     /* text */
	struct str navigation; /* markup, for the bar at the top; may be empty */
	struct str body;       /* markup */
	/* Where each asset is served; NULL puts it in the page. */
	const char *stylesheet_url;
	const char *script_url;
};

void html_page(struct buffer *out, const struct html_frame *frame);

struct html_options {
	/* Optional: the URL of a step's own page, not yet escaped for HTML; or NULL for none. */
	const char *(*step_url)(struct arena *arena, const char *key, void *context);
	void *context;
	const char *all_steps_url; /* of the same page with `all_steps`; NULL in a file */
	bool all_steps;            /* no limit on the rows of tables and of the timeline */
};

/* A page can hold one body, as the rows of its timeline have ids. */
void html_show_body(struct buffer *out, const struct show_report *report,
                    const struct html_options *options);
void html_diff_body(struct buffer *out, const struct diff_report *report,
                    const struct html_options *options);
