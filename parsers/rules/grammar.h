/* A log format as a rules file describes it. */
#pragma once

#include "parsers/rules/keys.h"

/* What a line says. The first few are about a step, and a line says just one of those. */
enum rule_event_kind {
	EVENT_START,
	EVENT_END,
	EVENT_FAILURE,
	EVENT_CANCELLED,
	EVENT_SKIPPED,
	EVENT_CACHED,
	EVENT_RETRY,
	EVENT_PROGRESS,
	EVENT_NOTE,
	EVENT_REASON,
	EVENT_NEW_RUN,
	EVENT_SECTION,
	EVENT_UPTIME,
	EVENT_RUN_OK,
	EVENT_RUN_FAILED,
	EVENT_END_RUN,
	EVENT_TIMESTAMP,
	EVENT_DETECT,
	EVENT_HINT,
	EVENT_KIND_COUNT,
	EVENT_STEP_KINDS = EVENT_NEW_RUN,
};

enum rule_field {
	FIELD_STEP,
	FIELD_ID,
	FIELD_PARENT,
	FIELD_SECONDS,
	FIELD_MESSAGE,
	FIELD_TIME,
	FIELD_COUNT
};

/* What a start means for a step that is known already. */
enum repeats {
	REPEATS_NEW,    /* a retry, or another step */
	REPEATS_RESUME, /* an id is one step, however often it starts and ends */
	REPEATS_IGNORE, /* the same, and only its first start counts */
	REPEATS_NEXT,   /* an id is a lane, whose steps follow one another */
};

struct rule {
	enum rule_event_kind kind;
	struct compiled_pattern *pattern;
	const char *templates[FIELD_COUNT]; /* NULL for a field that it does not give */
	enum repeats repeats;
	struct compiled_pattern *except_in; /* for the key of the open step of its id; or NULL */
};

typedef VEC(struct rule) rule_list;

struct grammar {
	rule_list step_rules;              /* in the order of the file */
	rule_list rules[EVENT_KIND_COUNT]; /* the others, by kind */
	rename_list rewrites;
	const char *parent_separator; /* or NULL */
	enum repeats repeats;
	bool sequential; /* a step ends where the next one starts */
	bool has_lanes;
	bool hosts;          /* lines that no rule takes may be other tools' */
	bool usual_clock;    /* it counts where no `timestamp` rule matches */
	bool detect_stamped; /* a line with no timestamp says nothing of the format */
};
