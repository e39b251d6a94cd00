/* Writes a timeline: nested <details> that fold with no script, and a small SVG in each row. */
#include "core/html/timeline.h"

#include <inttypes.h>

#include "core/base/embed.h"

EMBED(web_timeline, "core/html/web/timeline.html");

enum {
	MOST_TICKS = 8,
	DEEPEST_INDENT = 6,
	/* Fewer minor steps than this take no more room than the fold that would hide them. */
	FEWEST_FOLDED = 2,
	/* Bars that share a row merge when they are closer than this fraction of the scale. */
	MERGE_DIVISOR = 2000,
};

const char *
html_baseline_word(const struct diff *diff)
{
	return diff->baseline && diff->baseline->run_count > 1 ? "usual" : "before";
}

static msec
tick_interval(msec length)
{
	static const msec intervals[] = {
		1,          10,          100,         500,         SECOND, 2 * SECOND,
		5 * SECOND, 10 * SECOND, 15 * SECOND, 30 * SECOND, MINUTE, 2 * MINUTE,
		5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR};
	msec interval = 1;

	for (size_t i = 1; length > interval * MOST_TICKS; i++)
		interval = i < COUNT_OF(intervals) ? intervals[i] : interval * 2;
	return interval;
}

/* `spared` is the end of the scale that gets none, in intervals. */
static void
put_ticks(struct html *html, struct scale scale, const char *fragment, double spared)
{
	msec interval = tick_interval(scale.length);

	for (msec at = 0; at + (msec)((double)interval * spared) < scale.length; at += interval) {
		struct time_text time = msec_format(at);
		struct str label = str_of(time.text);

		if (at > 0 && interval >= MINUTE)
			str_take_suffix(&label, "00s");
		TEMPLATE_PUT(html->out, web_timeline, fragment,
		             {"x", arena_printf(html->arena, "%.4f", scale_percent(scale, at))},
		             {"time", arena_str(html->arena, label)});
	}
}

static void
open_strip(struct html *html, const char *class)
{
	buffer_printf(html->out, "<svg class=\"%s\" aria-hidden=\"true\">", class);
}

static void
put_step_bar(struct html *html, const struct timeline *timeline, const struct step *step,
             const char *class)
{
	struct scale scale = timeline->scale;
	msec from = !step ? MSEC_UNKNOWN : timeline->clock ? step->start : 0, to;

	if (!msec_known(from) || (!timeline->clock && !msec_known(step->duration)))
		return;
	to = from + msec_max(step->duration, 0);
	if (timeline->clock && step->wait > 0)
		buffer_printf(html->out,
		              "<line class=\"wait\" x1=\"%.4f%%\" x2=\"%.4f%%\" y1=\"50%%\" "
		              "y2=\"50%%\"/>",
		              scale_percent(scale, from - step->wait), scale_percent(scale, from));
	html_bar(html, scale, class, from, to);
	if (step->lower_bound)
		buffer_printf(html->out,
		              "<text class=\"open\" x=\"%.4f%%\" y=\"50%%\">&raquo;</text>",
		              scale_percent(scale, to));
}

static const char *
bar_class(const struct lane *lane)
{
	if (lane->now->outcome == STEP_FAILED)
		return lane->timing->leaf ? "failed" : "failed nest";
	if (lane->timing->critical)
		return lane->timing->leaf ? "critical" : "critical nest";
	return lane->timing->leaf ? "work" : "work nest";
}

static void
put_track(struct html *html, const struct timeline *timeline, const struct lane *lane)
{
	buffer_puts(html->out, "<span class=\"track\">");
	if (timeline->before) {
		open_strip(html, "then");
		put_step_bar(html, timeline, lane->before, "before");
		buffer_puts(html->out, "</svg>");
	}
	open_strip(html, "now");
	if (lane->now && lane->timing)
		put_step_bar(html, timeline, lane->now, bar_class(lane));
	VEC_EACH(note, &lane->notes) {
		if (timeline->clock && msec_known((*note)->at) &&
		    scale_percent(timeline->scale, (*note)->at) <= 100)
			buffer_printf(html->out, "<circle cx=\"%.4f%%\" cy=\"50%%\" r=\"3.5\"/>",
			              scale_percent(timeline->scale, (*note)->at));
	}
	buffer_puts(html->out, "</svg></span>");
}

static void
add_fact(struct html *html, const char *name, const char *value)
{
	if (!value)
		return;
	buffer_printf(html->out, "&#10;%s", name);
	html_escape(html->out, value);
}

/* The text of a row's tooltip: its key, then a fact on each line. */
static void
put_facts(struct html *html, const struct timeline *timeline, const struct lane *lane)
{
	const struct run *run = timeline->profile->run;
	const struct step *step = lane->now;

	html_escape(html->out, lane->key);
	if (lane->before && msec_known(lane->before->start))
		add_fact(html, "used to start at ", msec_format(lane->before->start).text);
	if (!step || !lane->timing)
		return;
	if (msec_known(step->start))
		add_fact(html, "started at ", msec_format(step->start).text);
	if (step->wait > 0)
		add_fact(html, "waited ", msec_format(step->wait).text);
	if (lane->timing->predecessor != NO_STEP)
		add_fact(html,
		         lane->timing->link == LINK_LOCK   ? "got the lock from "
		         : lane->timing->link == LINK_EDGE ? "needed "
		                                           : "seems to follow ",
		         run->steps.items[lane->timing->predecessor].key);
	add_fact(html, "",
	         lane->timing->critical ? "on the critical path"
	                                : phrase_slack(&html->page, lane->timing));
	add_fact(html, "", phrase_place(&html->page, run, step));
	add_fact(html, "error: ", step->error);
	if (lane->notes.count > 0 &&
	    !str_same(str_of(step->error), str_of(lane->notes.items[0]->text)))
		add_fact(html, "in the log: ", lane->notes.items[0]->text);
}

/* Under its parent, a key needs only what it adds to the parent's, unless that is an index. */
static const char *
short_name(const struct lane *lane)
{
	struct str rest = str_of(lane->key);

	if (!lane->parent->key || !str_take(&rest, lane->parent->key) || rest.len < 2 ||
	    !strchr("./", rest.data[0]))
		return lane->key;
	if (str_only(str_skip(rest, 1), "0123456789"))
		return rest.data - strlen(short_name(lane->parent));
	return rest.data;
}

static void
put_badges(struct html *html, const struct timeline *timeline, const struct lane *lane)
{
	const struct step *step = lane->now;

	if (!step) {
		html_element(html, "span", "badge", "not in this run");
		return;
	}
	/* A step that a failed baseline never reached is not new. */
	if (lane->change && !lane->before && !lane->change->renaming &&
	    timeline->before->outcome == RUN_OK)
		html_element(html, "span", "badge", "new");
	if (step->outcome != STEP_OK)
		html_element(html, "span", step->outcome == STEP_FAILED ? "badge bad" : "badge",
		             step_outcome_name(step->outcome));
	if (step->attempts > 1)
		html_element(html, "span", "badge warning",
		             text_count(html->arena, step->attempts, "attempt"));
	if (step->background)
		html_element(html, "span", "badge", "periodic");
	if (step->manual)
		html_element(html, "span", "badge", "waits for a person");
}

static void
put_figures(struct html *html, const struct timeline *timeline, const struct lane *lane)
{
	const struct change *change = lane->change;
	bool moved = change && change->kind != CHANGE_SAME && msec_known(change->delta);

	if (timeline->before)
		html_element(html, "span", "figure faint",
		             phrase_duration(&html->page, lane->before));
	html_element(html, "span", "figure", phrase_duration(&html->page, lane->now));
	if (timeline->before)
		html_element(html, "span",
		             moved && change->delta < 0 ? "figure good" : "figure warning",
		             moved ? msec_format_change(change->delta).text : "");
}

/* A row for each long stretch with no name that begins from `from` until before `to`. */
static void
put_blanks(struct html *html, const struct timeline *timeline, msec from, msec to)
{
	const struct run *run = timeline->profile->run;
	const struct blank *blank;

	for (; timeline->clock && (blank = next_shown_blank(timeline->profile, from, to));
	     from = blank->to) {
		buffer_puts(html->out, "<div class=\"row depth-0 blank\" title=\"no name");
		add_fact(html, "", phrase_blank_place(&html->page, run, blank));
		add_fact(html, "began at ", msec_format(blank->from).text);
		buffer_puts(html->out, "\">");
		html_element(html, "span", "name", phrase_blank_name(&html->page, run, blank));
		html_element(html, "span", "figure", timeline->before ? "" : NULL);
		html_element(html, "span", "figure", msec_format(blank->to - blank->from).text);
		html_element(html, "span", "figure", timeline->before ? "" : NULL);
		buffer_puts(html->out, "<span class=\"track\">");
		open_strip(html, "now");
		html_bar(html, timeline->scale, "blank", blank->from, blank->to);
		buffer_puts(html->out, "</svg></span></div>\n");
	}
}

static size_t
count_failures(const struct lane *parent, bool only_minor)
{
	size_t count = 0;

	VEC_EACH(item, &parent->children) {
		const struct lane *child = *item;
		size_t inside = only_minor && child->notable ? 0 : count_failures(child, false);

		count += inside ? inside
		                : !(only_minor && child->notable) && child->now &&
		                          child->now->outcome == STEP_FAILED;
	}
	return count;
}

/* It shows only while its fold is closed. */
static void
put_failures_inside(struct html *html, const struct lane *parent, bool only_minor)
{
	size_t count = count_failures(parent, only_minor);

	if (count > 0)
		buffer_printf(html->out,
		              "<span class=\"badge bad inside\">%zu failed inside</span>", count);
}

static void
put_row(struct html *html, const struct timeline *timeline, const struct lane *lane,
        const char *tag, int depth)
{
	bool critical = lane->timing && lane->timing->critical;

	buffer_printf(html->out, "<%s class=\"row depth-%d%s%s\" id=\"%s\" title=\"", tag,
	              MIN(depth, DEEPEST_INDENT), critical ? " on-path" : "",
	              lane->named ? " named" : "",
	              (const char *)map_get(&html->ids, str_of(lane->key)));
	put_facts(html, timeline, lane);
	buffer_puts(html->out, "\"><span class=\"name\">");
	if (critical)
		buffer_puts(
			html->out,
			"<span class=\"mark\" role=\"img\" aria-label=\"critical\">&#9670;</span>");
	html_key(html, lane->key, short_name(lane), false);
	put_badges(html, timeline, lane);
	put_failures_inside(html, lane, false);
	buffer_puts(html->out, "</span>");
	put_figures(html, timeline, lane);
	put_track(html, timeline, lane);
	buffer_printf(html->out, "</%s>\n", tag);
}

/* Draws stretches that come in order of their starts, as few bars as will show them. */
struct merger {
	struct html *html;
	struct scale scale;
	const char *class;
	msec from;
	msec to;
	bool pending;
};

static void
merger_flush(struct merger *merger)
{
	if (merger->pending)
		html_bar(merger->html, merger->scale, merger->class, merger->from, merger->to);
	merger->pending = false;
}

static void
merger_add(struct merger *merger, msec from, msec to)
{
	if (merger->pending && from - merger->to <= merger->scale.length / MERGE_DIVISOR) {
		merger->to = MAX(merger->to, to);
		return;
	}
	merger_flush(merger);
	merger->from = from;
	merger->to = to;
	merger->pending = true;
}

static void
open_fold(struct html *html, const struct timeline *timeline, const struct lane *parent,
          size_t count, int depth)
{
	struct merger merger = {html, timeline->scale, "work nest"};

	buffer_printf(
		html->out,
		"<details><summary class=\"row depth-%d\"><span class=\"name faint\">%zu more "
		"steps",
		MIN(depth, DEEPEST_INDENT), count);
	put_failures_inside(html, parent, true);
	buffer_puts(html->out, "</span><span class=\"track\">");
	open_strip(html, "now");
	VEC_EACH(child, &parent->children) {
		const struct step *step = (*child)->now;

		if (timeline->clock && !(*child)->notable && step && msec_known(step_end(step)))
			merger_add(&merger, step->start, step_end(step));
	}
	merger_flush(&merger);
	buffer_puts(html->out, "</svg></span></summary>\n");
}

static void put_children(struct html *html, const struct timeline *timeline,
                         const struct lane *parent, int depth);

static size_t
count_notable(const struct lane *parent)
{
	size_t count = 0;

	VEC_EACH(child, &parent->children)
		count += (*child)->notable;
	return count;
}

static void
put_lane(struct html *html, const struct timeline *timeline, const struct lane *lane, int depth)
{
	if (lane->children.count == 0) {
		put_row(html, timeline, lane, "div", depth);
		return;
	}
	buffer_puts(html->out, count_notable(lane) > 0 ? "<details open>" : "<details>");
	put_row(html, timeline, lane, "summary", depth);
	put_children(html, timeline, lane, depth + 1);
	buffer_puts(html->out, "</details>\n");
}

static void
put_children(struct html *html, const struct timeline *timeline, const struct lane *parent,
             int depth)
{
	size_t notable = count_notable(parent), minor = parent->children.count - notable;
	bool fold = notable > 0 && minor >= FEWEST_FOLDED;
	msec reached = 0;

	VEC_EACH(child, &parent->children) {
		if (fold && !(*child)->notable)
			continue;
		if (depth == 0 && (*child)->now && msec_known((*child)->now->start)) {
			put_blanks(html, timeline, reached, (*child)->now->start);
			reached = MAX(reached, (*child)->now->start);
		}
		put_lane(html, timeline, *child, depth);
	}
	if (depth == 0)
		put_blanks(html, timeline, reached, MSEC_LONGEST);
	if (!fold)
		return;
	open_fold(html, timeline, parent, minor, depth);
	VEC_EACH(child, &parent->children) {
		if (!(*child)->notable)
			put_lane(html, timeline, *child, depth);
	}
	buffer_puts(html->out, "</details>\n");
}

/* The runs from end to end; the new one as the legs of its critical path. */
static void
put_overview(struct html *html, const struct timeline *timeline)
{
	const struct run *run = timeline->profile->run, *before = timeline->before;
	struct merger merger = {html, timeline->scale, "critical"};

	buffer_puts(html->out, "<div class=\"row whole\"><span class=\"name\">Whole run</span>");
	if (before)
		html_element(html, "span", "figure faint", msec_format(before->duration).text);
	html_element(html, "span", "figure", msec_format(run->duration).text);
	html_element(html, "span", "figure", before ? "" : NULL);
	buffer_puts(html->out, "<span class=\"track\">");
	if (before && msec_known(before->duration)) {
		open_strip(html, "then");
		html_bar(html, timeline->scale, "before", 0, before->duration);
		buffer_puts(html->out, "</svg>");
	}
	open_strip(html, "now");
	if (msec_known(run->duration))
		html_bar(html, timeline->scale, "idle", 0, run->duration);
	VEC_EACH(leg, &timeline->profile->legs)
		merger_add(&merger, leg->from, leg->to);
	merger_flush(&merger);
	buffer_puts(html->out, "</svg></span></div>\n");
}

static void
put_about(struct html *html, const struct timeline *timeline)
{
	if (!timeline->clock)
		buffer_printf(html->out,
		              "%s no clock: bars show durations only, not when steps ran.",
		              timeline->run_has_clock ? "The baseline has" : "The log has");
	else if (timeline->profile->path_inferred)
		buffer_puts(html->out, "The critical path is inferred from timing.");
	if (timeline->left_out == 0)
		return;
	buffer_printf(html->out, " Left out, as least important: %s.",
	              text_count(html->arena, timeline->left_out, "step"));
	html_offer_all_steps(html);
}

void
html_timeline(struct html *html, const struct timeline *timeline)
{
	if (timeline->root.children.count == 0)
		return;
	TEMPLATE_PUT(html->out, web_timeline, "top",
	             {"title", timeline->clock ? "Timeline" : "Step durations"},
	             {"runs", timeline->before ? "pair" : "single"},
	             {"clock", timeline->clock ? "clock" : "no-clock"},
	             {"length", arena_printf(html->arena, "%" PRId64, timeline->scale.length)});
	put_about(html, timeline);
	TEMPLATE_PUT(html->out, web_timeline, "legend",
	             {"before", timeline->before ? html_baseline_word(timeline->diff) : ""},
	             {"now", timeline->before ? "now" : "took"});
	put_ticks(html, timeline->scale, "label", 0.5);
	TEMPLATE_PUT(html->out, web_timeline, "grid", {0});
	put_ticks(html, timeline->scale, "line", 0);
	TEMPLATE_PUT(html->out, web_timeline, "rows", {0});
	if (timeline->clock)
		put_overview(html, timeline);
	put_children(html, timeline, &timeline->root, 0);
	TEMPLATE_PUT(html->out, web_timeline, "end", {0});
}
