/* An agent's word that a step of a run that is still going is far beyond its usual time. */
#pragma once

#include "core/base/msec.h"

struct overdue_report {
	const char *series;
	const char *run_id;
	const char *key;
	msec running;
	msec usual;
	const char *branch;  /* may be NULL */
	const char *job_url; /* may be NULL */
	msec reported_at;
};
