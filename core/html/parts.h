/* What the bodies of `show` and `diff` are both made of. */
#pragma once

#include "core/html/html.h"
#include "core/report/content.h"

enum {
	HTML_MOST_LISTED = 10
};

/* One body while it is written. It must not move, as `page` points into it. */
struct html {
	struct page page; /* lays out the tables of the text reports; it must come first */
	struct buffer *out;
	struct arena *arena;
	const struct html_options *options;
	struct report_style style;
	struct map ids; /* from a key to the id of its row in the timeline */
};

void html_open(struct html *html, struct buffer *out, const struct html_options *options);
void html_close(struct html *html);

/* Nothing if `text` is NULL. `class` may be NULL. */
void html_element(struct html *html, const char *tag, const char *class, const char *text);
/* `label`, linked with `to_row` to its row in the timeline, and else to the step's own page. */
void html_key(struct html *html, const char *key, const char *label, bool to_row);
/* After a sentence about what is left out: how to get it. */
void html_offer_all_steps(struct html *html);
/* The key of a row, with its remarks and details under it. */
void html_row_subject(struct html *html, const struct row *row);

/* The part of an SVG's width that stands for `length`. */
struct scale {
	msec origin;
	msec length;
};

double scale_percent(struct scale scale, msec time);
void html_bar(struct html *html, struct scale scale, const char *class, msec from, msec to);

/* One term of a description list; nothing if `value` is NULL. */
void html_fact(struct html *html, const char *name, const char *value);
void html_run_facts(struct html *html, const struct run *run);
void html_warnings(struct html *html, const text_list *warnings);
