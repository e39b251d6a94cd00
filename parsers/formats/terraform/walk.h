/* One walk of Terraform's graph as the trace shows it, and the steps and edges that it gives. */
#pragma once

#include "parsers/formats/terraform/ledger.h"

enum walk_kind {
	WALK_UNKNOWN, /* the log begins inside it */
	WALK_PLAN,
	WALK_APPLY,
	WALK_OTHER, /* such as validation */
};

enum vertex_type {
	VERTEX_UNTYPED,
	VERTEX_INSTANCE,
	VERTEX_PLUMBING,
};

typedef VEC(struct vertex *) vertex_list;

/* The first and last heartbeats that name a vertex. */
struct beats {
	msec first;
	msec last;
};

struct vertex {
	const char *name;
	const char *error;
	enum vertex_type type;
	vertex_list needs;
	msec visited;
	msec worked; /* it has got a worker */
	msec ended;
	struct beats blocked;
	struct beats awaited;
	uint32_t line;
	uint32_t end_line;
	uint32_t listing; /* the last graph listing that it is in */
	bool planning;
	bool failed;
	/* The rest is for walk_write. */
	bool passed; /* something that needs it was visited */
	bool has_instances;
	bool entered;
	size_t next_need;
	struct span *span;
	struct vertex *parent;
	struct vertex *gathered_by;
	vertex_list steps_needed;
};

struct graph_walk {
	enum walk_kind kind;
	struct map names;
	vertex_list vertices;
	uint32_t listing;
	size_t open_visits;
	msec latest;
	bool has_visits;
	bool marks_work; /* it says when a visit gets its worker */
	bool finished;
	bool failed;
};

/* Adds the vertex if it is new. `line` is where it is named. */
struct vertex *walk_vertex(struct parse *parse, struct graph_walk *walk, struct str name,
                           uint32_t line) NEVER_NULL;
/* Times the ledger's operations, adding those that it lacks, and links them. */
void walk_write(struct graph_walk *walk, struct ledger *ledger);
