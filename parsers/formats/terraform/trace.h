/* Reads the TF_LOG lines of one command. */
#pragma once

#include "parsers/formats/terraform/phases.h"
#include "parsers/formats/terraform/walk.h"

/* Zero it to start. */
struct trace {
	VEC(struct graph_walk *) walks; /* the last is under way */
	struct graph_walk *listed;      /* the graph being built, which is the next to be walked */
	struct vertex *listed_vertex;
	size_t listing_indent;
	const char *error; /* the first */
	bool in_listing;
	bool logs_dag;    /* later than 0.8 */
	bool eval_failed; /* 0.11 names the vertex only in the line after its error */
	bool is_plan;
	bool is_apply;
};

/* Takes "[TRACE] " or another level. */
static inline bool
trace_take_level(struct str *s)
{
	if (!str_starts(*s, "[") ||
	    !(str_take(s, "[TRACE] ") || str_take(s, "[DEBUG] ") || str_take(s, "[INFO] ") ||
	      str_take(s, "[WARN] ") || str_take(s, "[ERROR] ")))
		return false;
	*s = str_trim_left(*s);
	return true;
}

/* True for the first message of a command. */
bool trace_is_banner(struct str message);
/* True for a message that only Terraform writes. */
bool trace_is_typical(struct str message);

/* `message` is the first line of a record, without its level. `at` must be known. */
void trace_message(struct parse *parse, struct trace *trace, struct str message, msec at,
                   uint32_t line);
/* Call it while `in_listing`. True when `indented`, which has no level, was part of that. */
bool trace_continuation(struct parse *parse, struct trace *trace, struct str indented,
                        uint32_t line);
/* Adds what the trace knows to the ledger: times, edges and how the command ended. */
void trace_close(struct trace *trace, struct ledger *ledger, struct phases *phases);
