/* What was read of one `cdk deploy` or `cdk destroy`. Its keys and clock are settled at its end. */
#pragma once

#include "parsers/formats/cloudformation/stack.h"

/* A stack that the command works on. Its times are on the wrapper's clock, if there is one. */
struct cdk_target {
	const char *name;
	const char *error;
	msec start;
	msec end;
	msec printed;
	uint32_t line;
	enum step_outcome outcome; /* STEP_SKIPPED for "(no changes)" */
	bool announced;
	struct stack *stack;
};

struct cdk_command {
	struct draft *draft;
	VEC(struct cdk_target *) targets;
	struct map named;     /* the name in an announcement or in an event -> struct cdk_target */
	stack_events events;  /* their times count from a midnight in the client's zone */
	struct stamp wrapper; /* of its last line */
	msec least_lag;       /* the wrapper's time less the event's */
	msec most_lag;
	msec synthesis;
	msec synthesis_end;
	uint32_t synthesis_line;
	/* Assets and prompts, which only a wrapper's clock can time. */
	VEC(struct span *) stretches;
	struct map assets; /* key -> the span that has begun */
	int64_t planned;   /* the N of "[1/N]" */
	int64_t empty;     /* stacks that were passed over as they have no resources */
	const char *error;
	size_t unreadable;
};

struct cdk_target *cdk_add_target(struct cdk_command *command, struct str name,
                                  uint32_t line) NEVER_NULL;
/* Fills the draft. */
void cdk_write(struct cdk_command *command);
