/* Turns the lines that Terraform and OpenTofu write for people into events. */
#pragma once

#include "core/model/run.h"
#include "parsers/terraform/event.h"

/* What a line needs to know of the lines before it. Zero it to start. */
struct wording {
	bool in_terse_plan; /* 0.11 lists "+ ADDRESS" where later versions have a comment */
	bool in_error;
	size_t error_len;
	char error[TEXT_MAX_BYTES];
};

/* The event borrows from `text` and `wording`. Its time and line are left unknown. */
struct event wording_read(struct wording *wording, struct str text);
/* The same for the lines that mean something on their own. */
struct event wording_read_alone(struct str text);
