/* Matches each line against the rules, and hands what it says to the tracker. */
#include "parsers/rules/scan.h"

#include "parsers/cell.h"
#include "parsers/nest/nest.h"
#include "parsers/rules/tracker.h"
#include "parsers/unreadable.h"

_Static_assert((int)FIELD_COUNT <= (int)PATTERN_SLOTS, "each field needs a slot");

struct scan {
	struct tracker tracker;
	struct line_history history;
	struct stamp last;
	struct unreadable unreadable;
};

/* A line as the rules see it. */
struct line_view {
	struct str text;
	const struct rule *timestamp; /* the rule that matched, or NULL */
};

/* `*found` is the first rule that matches, or NULL. */
static int
find_rule(const rule_list *rules, struct str text, const struct rule **found, struct err *err)
{
	*found = NULL;
	VEC_EACH(rule, rules) {
		int result = pattern_match(rule->pattern, text, err);

		if (result > 0)
			*found = rule;
		if (result != 0)
			return result;
	}
	return 0;
}

/* The user's timestamp may follow a wrapper's, or be one that the input layer took off. */
static int
view_line(const struct grammar *grammar, const struct line *line, struct line_view *view,
          struct err *err)
{
	const rule_list *rules = &grammar->rules[EVENT_TIMESTAMP];
	int result = find_rule(rules, line->text, &view->timestamp, err);

	view->text = line->text;
	if (result > 0) {
		struct str stamp = pattern_matched(view->timestamp->pattern);

		if (stamp.data == line->text.data)
			view->text = str_trim_left(str_skip(line->text, stamp.len));
	} else if (result == 0 && line->stamp.kind != STAMP_NONE) {
		result = find_rule(rules, line->whole, &view->timestamp, err);
	}
	return result;
}

/* A pattern that fails wins the input, so that reading it reports the failure. */
static int
bid(const void *context, const struct line *line)
{
	const struct grammar *grammar = context;
	const rule_list *detect = &grammar->rules[EVENT_DETECT];
	const struct rule *rule;
	struct line_view view;
	struct err err;

	if (grammar->detect_stamped && line->stamp.kind == STAMP_NONE)
		return BID_NONE;
	if (view_line(grammar, line, &view, &err) < 0 ||
	    find_rule(detect, view.text, &rule, &err) != 0 ||
	    find_rule(&grammar->step_rules, view.text, &rule, &err) < 0)
		return BID_SURE;
	if (rule && rule->kind <= EVENT_END)
		return detect->count ? BID_HINT : BID_SURE / 2;
	return find_rule(&grammar->rules[EVENT_HINT], view.text, &rule, &err) ? BID_HINT : BID_NONE;
}

static struct stamp
parse_time(struct scan *scan, struct str text)
{
	struct amount amount;
	struct line line;

	/* The input layer knows the usual forms, and counts on past midnight. */
	line_unwrap_plain(&line, text, &scan->history);
	if (line.stamp.kind != STAMP_NONE && line.text.len == 0)
		return line.stamp;
	if (cell_amount(text, &amount) || amount.unclear_mark == ',')
		return NO_STAMP;
	return (struct stamp){amount.value < FIRST_UNIX_TIME ? STAMP_TIME_OF_DAY : STAMP_DATED,
	                      amount.value, amount.resolution};
}

static int
read_stamp(struct scan *scan, const struct line *line, const struct rule *rule, struct stamp *stamp,
           struct err *err)
{
	const struct grammar *grammar = scan->tracker.grammar;
	struct str text;

	*stamp = grammar->rules[EVENT_TIMESTAMP].count && !grammar->usual_clock ? NO_STAMP
	                                                                        : line->stamp;
	if (!rule)
		return 0;
	if (pattern_expand(rule->pattern, rule->templates[FIELD_TIME], FIELD_TIME, &text, err) < 0)
		return -1;
	*stamp = parse_time(scan, text);
	if (stamp->kind == STAMP_NONE)
		unreadable_add(&scan->unreadable, line->number);
	return 0;
}

static int
read_fields(struct scan *scan, const struct line *line, const struct rule *rule,
            struct rule_event *event, struct err *err)
{
	struct amount amount;

	for (size_t field = 0; field < FIELD_COUNT; field++) {
		if (rule->templates[field] && pattern_expand(rule->pattern, rule->templates[field],
		                                             field, &event->fields[field], err) < 0)
			return -1;
	}
	if (event->fields[FIELD_SECONDS].len == 0)
		return 0;
	if (cell_amount(event->fields[FIELD_SECONDS], &amount) || amount.unclear_mark == ',') {
		unreadable_add(&scan->unreadable, line->number);
		return 0;
	}
	event->seconds = amount.value;
	event->seconds_resolution = amount.resolution;
	return 0;
}

/* The input may stop in the middle of a name or a number. A known name is taken as whole. */
static bool
may_be_cut(const struct scan *scan, const struct line *line, const struct rule *rule,
           const struct rule_event *event)
{
	if (!line->unterminated || rule->kind >= EVENT_STEP_KINDS)
		return false;
	if (rule->kind == EVENT_START && rule->repeats == REPEATS_NEXT)
		return true;
	if (!pattern_captured_the_end(rule->pattern) || event->fields[FIELD_MESSAGE].len > 0)
		return false;
	return rule->templates[FIELD_SECONDS] || !tracker_open_key(&scan->tracker, event);
}

/* 1 if the rule takes the line, and then `event` is filled in. */
static int
try_rule(struct scan *scan, const struct rule *rule, const struct line *line,
         struct rule_event *event, struct err *err)
{
	int result = pattern_match(rule->pattern, line->text, err);
	const char *open_key;

	if (result <= 0)
		return result;
	*event = (struct rule_event){.kind = rule->kind,
	                             .stamp = event->stamp,
	                             .seconds = MSEC_UNKNOWN,
	                             .line = line->number,
	                             .repeats = rule->repeats};
	if (read_fields(scan, line, rule, event, err) < 0)
		return -1;
	open_key = rule->except_in ? tracker_open_key(&scan->tracker, event) : NULL;
	result = open_key ? pattern_match(rule->except_in, str_of(open_key), err) : 0;
	return result < 0 ? -1 : !result;
}

static int
apply_rules(struct scan *scan, const rule_list *rules, const struct line *line,
            struct rule_event *event, struct err *err)
{
	VEC_EACH(rule, rules) {
		int result = try_rule(scan, rule, line, event, err);

		if (result > 0 && may_be_cut(scan, line, rule, event))
			parse_warn(scan->tracker.parse,
			           "line %u has no line end and may be cut; it is left out",
			           line->number);
		else if (result > 0)
			tracker_add(&scan->tracker, event);
		if (result != 0)
			return result;
	}
	return 0;
}

static int
scan_line(struct scan *scan, struct line line, struct err *err)
{
	const struct grammar *grammar = scan->tracker.grammar;
	const rule_list *in_turn[] = {
		&grammar->rules[EVENT_NEW_RUN], &grammar->rules[EVENT_UPTIME],
		&grammar->rules[EVENT_SECTION], &grammar->step_rules,
		&grammar->rules[EVENT_RUN_OK],  &grammar->rules[EVENT_RUN_FAILED],
		&grammar->rules[EVENT_END_RUN]};
	struct rule_event event = {0};
	struct line_view view;

	if (view_line(grammar, &line, &view, err) < 0 ||
	    read_stamp(scan, &line, view.timestamp, &event.stamp, err) < 0)
		return -1;
	if (event.stamp.kind != STAMP_NONE)
		scan->last = event.stamp;
	line.text = view.text;
	for (size_t i = 0; i < COUNT_OF(in_turn); i++) {
		int result = apply_rules(scan, in_turn[i], &line, &event, err);

		if (result < 0)
			return -1;
		if (result == 0 && in_turn[i] == &grammar->step_rules)
			tracker_add_output(&scan->tracker, &line);
	}
	return 0;
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct scan *scan = state;
	struct err err;

	if (!scan->tracker.parse) {
		scan->tracker = (struct tracker){parse, parse->context};
		if (scan->tracker.grammar->hosts && !parse->host)
			scan->tracker.nest = nest_open(parse, true);
		scan->last = NO_STAMP;
	}
	if (scan_line(scan, *line, &err) < 0)
		parse_fail(parse, err.kind, "at its line %u: %s", line->number, err.text);
}

static void
finish(struct parse *parse, void *state)
{
	struct scan *scan = state;

	tracker_finish(&scan->tracker, scan->last);
	if (scan->unreadable.count > 0)
		parse_warn(parse, "times or durations that cannot be read: %zu, first at line %u",
		           scan->unreadable.count, scan->unreadable.first_line);
}

struct form
scan_form(const struct grammar *grammar)
{
	return (struct form){
		.name = "log",
		.summary = "lines that match the patterns of a rules file",
		.state_size = sizeof(struct scan),
		.line = read_line,
		.finish = finish,
		.context = grammar,
		.bid_with_context = bid,
	};
}
