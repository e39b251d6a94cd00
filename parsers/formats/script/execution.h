/* One execution of what may be a script: its marks, and the runs of its tools. */
#pragma once

#include "parsers/formats/script/marks.h"
#include "parsers/nest/graft.h"

struct execution {
	mark_list marks;         /* a slice of the log's */
	tenant_list tenants;     /* the same */
	struct tenant *observed; /* what was watched meanwhile; or NULL */
	bool is_last;            /* of the log */
	bool stamped;            /* a wrapper's clock is on the log's lines */
};

typedef VEC(struct execution) execution_list;

/* Leaves out the marks that are a tool's output. Both lists are in the order of their lines. */
void marks_sift(struct arena *arena, mark_list *marks, const tenant_list *tenants);
/* Adds the executions of a script whose log was appended to, or the only one. */
void executions_find(struct arena *arena, struct execution whole, execution_list *found);
/* False if it is no more than one command, or than one tool's runs. */
bool execution_is_script(const struct execution *execution, const struct log_options *options);
/* Writes it as one run, which uses up the tenants' drafts. */
void execution_write(struct parse *parse, const struct execution *execution);
