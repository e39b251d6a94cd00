/* Pairs the events of one operation on a stack into spans. Every form reads into this. */
#pragma once

#include "parsers/format.h"

extern const struct form cloudformation_table_form;
extern const struct form cloudformation_json_form;
extern const struct form cloudformation_yaml_form;
extern const struct form cloudformation_cdk_form;

enum {
	STACK_MAX_EVENTS = 2000000
};

struct stack_event {
	const char *stack;
	const char *resource; /* the logical id */
	const char *status;   /* cdk cuts it to 20 characters */
	const char *reason;   /* see stack_reason */
	msec at;
	uint32_t line;
	uint32_t order;
	bool is_stack; /* of the type AWS::CloudFormation::Stack */
};

typedef VEC(struct stack_event) stack_events;

struct stack {
	struct draft *draft;
	struct span *span;  /* the parent of its resources, or NULL */
	const char *prefix; /* of their keys */
	struct stack *root; /* itself, unless it is nested */
	struct map steps;   /* key -> struct span */
	const char *action; /* the status that began the operation; NULL if that event is lost */
	const char *reason; /* why it failed */
	msec start;
	msec end; /* unknown until it has a final status */
	bool failed;
	bool rolling_back;
	bool cleaning_up;
};

/* The nested stacks that parents have named. Zero it to start. */
struct nesting {
	struct map stacks; /* "PARENT-LOGICALID" -> struct stack */
};

struct stack *stack_new(struct draft *draft, struct span *span, const char *prefix) NEVER_NULL;
/* A nested stack is named PARENT-LOGICALID-RANDOM. NULL if `name` is not that of one. */
struct stack *stack_nested(const struct nesting *nesting, const char *name);
/* Events must come oldest first. */
void stack_apply(struct stack *stack, struct nesting *nesting, const struct stack_event *event);
/* What its own events show. */
enum run_outcome stack_outcome(const struct stack *stack);

/* It begins an operation on `stack`, which is NULL if there has been none. */
bool stack_event_begins(const struct stack_event *event, const struct stack *stack);
/* What is worth keeping of a reason: an excerpt of a failure's, and what tells a start. */
const char *stack_reason(struct arena *arena, struct str status, struct str reason) NEVER_NULL;
/* Fails the parse past STACK_MAX_EVENTS. */
void stack_events_add(struct parse *parse, stack_events *events, struct stack_event event);
