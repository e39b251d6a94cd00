/* Sorts the events that rules find into runs, and keeps the clock and the outcome of each. */
#pragma once

#include "parsers/draft.h"
#include "parsers/input/line.h"
#include "parsers/rules/grammar.h"

struct rule_event {
	enum rule_event_kind kind;
	struct str fields[FIELD_COUNT]; /* empty where the line has none */
	struct stamp stamp;
	msec seconds;
	msec seconds_resolution;
	uint32_t line;
	enum repeats repeats;
};

/* Zero it to start, then set the first two. */
struct tracker {
	struct parse *parse;
	const struct grammar *grammar;
	struct tracked_run *run; /* NULL before the first event */
	struct nest *nest;       /* NULL unless it hosts */
};

void tracker_add(struct tracker *tracker, const struct rule_event *event);
/* For a line that no rule about steps took. */
void tracker_add_output(struct tracker *tracker, const struct line *line);
/* The key of the step that the event is about, if it has started and not ended; or NULL. */
const char *tracker_open_key(const struct tracker *tracker, const struct rule_event *event);
/* `last` is the last timestamp of the input, or NO_STAMP. */
void tracker_finish(struct tracker *tracker, struct stamp last);
