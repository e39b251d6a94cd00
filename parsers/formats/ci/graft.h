/* Copies the runs that a tool's parser found into the job's draft. */
#pragma once

#include "parsers/formats/ci/guests.h"

/* Where the tool ran. */
struct site {
	struct draft *draft;
	struct span *parent; /* NULL outside any job step */
	msec from;           /* on the job's clock; unknown if it has none */
	msec until;          /* unknown if the log does not say */
};

/* What the tools of a job step said of themselves. */
struct findings {
	const char *error; /* a failure of a run, not of one of its steps */
	bool failed_step;
	bool unfinished_step;
	VEC(struct span *) running; /* the unfinished steps of the last run */
	bool ended_well;            /* the last run did */
};

void graft(const struct site *site, const struct guest *guest, struct findings *findings);
