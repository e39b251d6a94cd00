/* What the environment says about the CI job that the agent runs in. */
#pragma once

#include "core/base/arena.h"

/* Each field is NULL when it is unknown. */
struct ci_job {
	const char *id; /* differs between jobs, and between attempts at one */
	const char *url;
	const char *branch;
	const char *commit;
	const char *pull_request; /* its number or address */
};

struct ci_job ci_job_detect(struct arena *arena);
