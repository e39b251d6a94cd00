/* Lines that are JSON objects: those of -json, of TF_LOG=json and of Terragrunt's JSON preset. */
#pragma once

#include "parsers/formats/terraform/event.h"
#include "parsers/input/fields.h"

enum record_field {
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
};

bool record_read(struct arena *arena, struct fields *record, const struct line *line);
/* For a line of -json. The event borrows from the record; its time and line are left unknown. */
struct terraform_event record_event(const struct fields *record);
