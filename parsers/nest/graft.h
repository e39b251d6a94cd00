/* Copies the runs that a tool's parser found into the draft of the log around them. */
#pragma once

#include "parsers/nest/guest.h"

/* Where the tool ran. */
struct site {
	struct draft *draft;
	struct span *parent; /* NULL outside any command */
	msec from;           /* on the host's clock; unknown if it has none */
	msec until;          /* unknown if the log does not say */
	bool embedded; /* the host ran it as a library: its phases and warnings are of no use */
};

/* What the tools of a command said of themselves. */
struct findings {
	const char *error; /* a failure of a run, not of one of its steps */
	bool failed_step;
	bool unfinished_step;
	VEC(struct span *) running; /* the unfinished steps of the last run */
	bool ended_well;            /* the last run did */
};

/* One run of a tool, built, so that its keys and durations are those of the tool's log alone. */
struct tenant {
	const struct guest *guest;
	struct draft *draft;
	const struct run *run; /* NULL until tenant_build */
	uint32_t first_line;
	uint32_t last_line;
	size_t order; /* in which they were found */
};

typedef VEC(struct tenant) tenant_list;

/* Where a tenant's spans are in the host's draft. */
struct lodging {
	const struct format *tool;
	const struct run *run; /* only to tell which it was: it may be gone */
	struct span *command;  /* may be NULL */
	size_t first;
	size_t count;
	bool deploys;
	bool failed;
	bool placed; /* on the host's clock */
};

typedef VEC(struct lodging) lodging_list;

/* In the order of their first lines. Of a guest with an error, only the runs that failed. */
tenant_list tenants_of(struct arena *arena, const guest_list *guests);
/* Uses up its draft. False if that fails, which fails the host. */
bool tenant_build(struct arena *arena, struct tenant *tenant);
/* Warns of the guests whose output could not be read. */
void graft_complaints(struct draft *draft, const guest_list *guests);
/* Copies one step, with no parent. `origin` is when its run began, on the host's clock. */
struct span *graft_step(const struct site *site, const struct step *step, msec origin) NEVER_NULL;
struct lodging graft(const struct site *site, const struct tenant *tenant,
                     struct findings *findings);
/* Where several commands deploy with one tool, puts each command's key before its tool's. */
void graft_scope_keys(struct draft *draft, const lodging_list *lodgings);
