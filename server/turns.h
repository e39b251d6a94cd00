/* Limits the jobs that one series has under way. Its reading and its writing ones count apart. */
#pragma once

#include "server/job.h"

/* Those under way and those that wait, in their order of arrival. A zeroed one is empty. */
struct turns {
	struct job *first;
};

/* Whether it may start now. If not, turns_leave will give it back. */
bool turns_join(struct turns *turns, struct job *job, size_t limit);
/* For a job that was under way. Returns the one that may start in its place, or NULL. */
struct job *turns_leave(struct turns *turns, struct job *job, size_t limit);
