/* Marks the damaged runs that a job met, so that every server leaves them out from then on. */
#pragma once

#include "server/job.h"

/* It copies the list, and frees itself when it is done. */
struct job *marking_job(const damage_list *damage) NEVER_NULL;
