/* Makes one excerpt of an error's summary and of the detail that follows it. */
#pragma once

#include "parsers/draft.h"

/* Zero it to start. */
struct diagnostic {
	char *excerpt;     /* NULL until it is asked for */
	bool open;         /* more detail may come */
	bool from_command; /* the detail is a provisioner's command and output */
	bool lost_head;
	size_t len;
	char detail[TEXT_MAX_BYTES - 1];
};

/* Ends the one before. */
void diagnostic_begin(struct diagnostic *diagnostic, struct draft *draft);
/* The text stays in place, and gains the detail when the diagnostic ends. */
char *diagnostic_excerpt(struct diagnostic *diagnostic, struct draft *draft, struct str summary);
void diagnostic_add_detail(struct diagnostic *diagnostic, struct str text);
void diagnostic_end(struct diagnostic *diagnostic, struct draft *draft);
