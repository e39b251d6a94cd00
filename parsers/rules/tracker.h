/* Pairs the events that rules find into the steps of runs. */
#pragma once

#include "parsers/draft.h"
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
};

void tracker_add(struct tracker *tracker, const struct rule_event *event);
/* True if the event is about a step that has started and not ended. */
bool tracker_is_open(const struct tracker *tracker, const struct rule_event *event);
/* `last` is the last timestamp of the input, or NO_STAMP. */
void tracker_finish(struct tracker *tracker, struct stamp last);
