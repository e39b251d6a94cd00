/* Divides events into runs: one for each command, with all the units that Terragrunt runs in it. */
#pragma once

#include "parsers/formats/terraform/phases.h"
#include "parsers/formats/terraform/roster.h"
#include "parsers/formats/terraform/trace.h"
#include "parsers/formats/terraform/wording.h"

enum verb {
	VERB_UNKNOWN,
	VERB_INIT,
	VERB_PLAN,
	VERB_APPLY,
};

/* One Terraform process. Without Terragrunt there is one, and it has no name. */
struct unit {
	struct str name;
	struct wording wording;
	bool wrapped;        /* its latest line had one of Terragrunt's prefixes */
	bool from_terraform; /* and that prefix named the program */
	/* These are for the run under way. */
	struct ledger ledger;
	struct phases phases;
	struct trace trace;
	msec trace_at;    /* of its last TF_LOG line */
	bool clock_known; /* its other lines have been compared with that */
	bool other_clock;
	bool active;
};

/* What is known of the run under way, or of the next. */
struct terraform_command {
	struct draft *draft; /* NULL until Terraform writes something */
	VEC(struct unit *) units;
	struct stamp opening; /* of an earlier line, such as the shell's echo of the command */
	struct stamp wrapper_opening; /* of the first line that may be Terragrunt's */
	enum verb verb;
	struct milestone echo; /* of the command, if `verb` is known */
	struct roster roster;
	size_t unreadable;
	const char *wrapper_error;
	bool wrapper_gave_up; /* Terragrunt has listed the errors that it ends with */
};

/* Zero it and set `parse`. */
struct runs {
	struct parse *parse;
	struct map units;
	struct terraform_command command;
	VEC(struct draft *) checks; /* runs that are auxiliary if the log has a real one */
	bool in_error_list;         /* Terragrunt's, which quotes what its units have written */
	bool hid_changes;           /* a run counted changes and showed none */
};

struct unit *runs_unit(struct runs *runs, struct str name) NEVER_NULL;
/* The name under which the unit in this absolute directory is known already, or else that. */
struct str runs_known_name(const struct runs *runs, struct str directory);
/* Begins a run if the event needs one. */
void runs_record(struct runs *runs, struct unit *unit, struct terraform_event *event,
                 struct stamp stamp);
/* The same for a TF_LOG message. */
void runs_trace(struct runs *runs, struct unit *unit, struct str message, struct stamp stamp,
                uint32_t line);
/* Ends the run under way, if there is one, and forgets what was known of the next. */
void runs_end(struct runs *runs);
void runs_finish(struct runs *runs);
