/* Finds what each event is about: a place in the tree of a root stack, free of random ids. */
#pragma once

#include "parsers/formats/heat/events.h"

/* A root stack, or a resource and the nested stack behind it. */
struct heat_node {
	struct str name;
	struct heat_node *parent; /* NULL for a root stack */
	struct heat_node *root;
	uint32_t number; /* unique */
	uint32_t depth;
	bool has_random_child;
	bool has_named_child;
	bool namesake_busy;       /* of a root: a resource that has its name is at work */
	struct heat_place *place; /* in the latest run that has it */
};

/* Sets each event's node, and its voice where the name settles it. The list is oldest first. */
void heat_resolve_names(struct parse *parse, struct heat_events *events);
/* True for a member of an autoscaling or instance group, whose name is random. */
bool heat_is_random_member(const struct heat_node *node);
