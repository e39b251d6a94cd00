/* Turns the lines that Terraform and OpenTofu write for people into events. */
#pragma once

#include "core/model/run.h"
#include "parsers/formats/terraform/event.h"

enum detail_state {
	DETAIL_NONE,
	DETAIL_BOXED,   /* every line of the error has a bar in front */
	DETAIL_AWAITED, /* with no box, the detail is the paragraph after the source lines */
	DETAIL_PLAIN,
};

/* What a line needs to know of the lines before it. Zero it to start. */
struct wording {
	bool in_terse_plan; /* 0.11 lists "+ ADDRESS" where later versions have a comment */
	bool in_error;
	enum detail_state detail;
	bool has_detail;      /* some has followed the error's place */
	unsigned blank_lines; /* in a row, just before */
	struct address_memo memo;
	size_t error_len;
	char error[TEXT_MAX_BYTES];
};

/* True for an attribute or a closing bracket, as most lines of a plan are. */
static inline bool
wording_is_plan_body(struct str text)
{
	if (text.len == 0 || (text.len > 1 && text.data[1] != ' ' && text.data[1] != ','))
		return false;
	return text.data[0] == '+' || text.data[0] == '-' || text.data[0] == '~' ||
	       text.data[0] == '}' || text.data[0] == ']';
}

/* True for a line that wording_read need not see: it would give and change nothing. */
static inline bool
wording_ignores(const struct wording *wording, struct str text)
{
	return wording_is_plan_body(text) && !wording->in_terse_plan && !wording->in_error &&
	       wording->detail == DETAIL_NONE;
}

/*
 * `text` has no indent. The event borrows from it and from `wording`; its time and line are left
 * unknown. Of an EVENT_NONE, only `detail` counts.
 */
void wording_read(struct wording *wording, struct str text, struct terraform_event *event);
/* The same for the lines that mean something on their own. */
struct terraform_event wording_read_alone(struct str text);
