/* One of Pulumi's previews, updates, refreshes or destroys, as both forms tell of it. */
#pragma once

#include "parsers/format.h"

#define STACK_TYPE "pulumi:pulumi:Stack"
#define REFRESH " (refresh)"
#define DESTROY " (destroy)"

enum {
	PULUMI_ACTION_COUNT = 10
};

struct pulumi_action {
	const char *op;    /* in events */
	const char *doing; /* in text; those that begin with another's words come before it */
	const char *done;
	const char *suffix; /* of the key */
};

/* Found by its URN or, in text, by its type and name. */
struct managed {
	const char *key;
	const char *parent; /* a URN; or NULL */
	const char *error;  /* the first that was reported for it */
	bool is_component;
	bool is_timed;                        /* its start row printed a time */
	uint32_t overlaps;                    /* deletes of older copies, begun during `latest` */
	struct span *group;                   /* of a component that holds steps */
	struct span *latest;                  /* its latest operation */
	const struct pulumi_action *action;   /* of `latest` */
	const struct pulumi_action *ended_as; /* a refresh ends under the name of what it found */
};

struct managed_operation {
	struct managed *resource;
	struct span *span;
};

struct stack_update {
	struct draft *draft; /* NULL between runs */
	struct map by_name;
	VEC(struct managed_operation) operations;
	const char *error; /* the first that belongs to no resource */
	bool is_preview;
	bool failed;
};

extern const struct pulumi_action pulumi_actions[PULUMI_ACTION_COUNT];
extern const struct form pulumi_events_form, pulumi_text_form;

/* Adds it, with no key, if it is new. */
struct managed *update_resource(struct stack_update *update, struct str name);
bool managed_is_working(const struct managed *resource);
void update_begin_operation(struct stack_update *update, struct managed *resource,
                            const struct pulumi_action *action, msec at, uint32_t line);
void update_end_operation(struct stack_update *update, struct managed *resource, bool failed,
                          msec at, uint32_t line);
/* Unless `*error` holds an earlier one. */
void update_keep_error(struct stack_update *update, const char **error, struct str message);
/* Pulumi sums up a failed update too, so `summed_up` alone is no success. */
void update_close(struct stack_update *update, bool summed_up);
/* Closes the one before, if any. */
void update_begin(struct parse *parse, struct stack_update *update, uint32_t line);
