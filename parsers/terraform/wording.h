/* Turns the lines that Terraform and OpenTofu write for people into events. */
#pragma once

#include "core/model/run.h"
#include "parsers/terraform/event.h"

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
	size_t error_len;
	char error[TEXT_MAX_BYTES];
};

/* The event borrows from `text` and `wording`. Its time and line are left unknown. */
void wording_read(struct wording *wording, struct str text, struct event *event);
/* The same for the lines that mean something on their own. */
struct event wording_read_alone(struct str text);
