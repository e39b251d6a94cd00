/* Lines that are JSON objects: those of -json, of TF_LOG=json and of Terragrunt's JSON preset. */
#pragma once

#include "core/base/arena.h"
#include "parsers/input/line.h"
#include "parsers/terraform/event.h"

enum field {
	FIELD_MESSAGE,
	FIELD_TIME,
	FIELD_LEVEL,
	FIELD_TYPE,
	FIELD_ADDRESS,
	FIELD_ACTION,
	FIELD_ELAPSED,
	FIELD_OPERATION,
	FIELD_ADDED,
	FIELD_CHANGED,
	FIELD_REMOVED,
	FIELD_SEVERITY,
	FIELD_SUMMARY,
	FIELD_DETAIL,
	FIELD_WRAPPED_MESSAGE, /* Terragrunt's */
	FIELD_UNIT,
	FIELD_COUNT
};

/* Zero it to start. Its memory serves one line after another. */
struct record {
	struct str fields[FIELD_COUNT]; /* empty when absent */
	char *memory[FIELD_COUNT];
	size_t capacity[FIELD_COUNT];
	struct arena *arena;
};

bool record_read(struct arena *arena, struct record *record, const struct line *line);
/* For a line of -json. The event borrows from the record; its time and line are left unknown. */
struct event record_event(const struct record *record);
