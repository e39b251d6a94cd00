#include "server/turns.h"

static bool
are_rivals(const struct job *one, const struct job *other)
{
	return one->access == other->access && strcmp(one->series, other->series) == 0;
}

bool
turns_join(struct turns *turns, struct job *job, size_t limit)
{
	struct job **end = &turns->first;
	size_t ahead = 0;

	if (!job->series)
		return true;
	for (; *end; end = &(*end)->next_in_turn)
		ahead += are_rivals(*end, job);
	job->next_in_turn = NULL;
	*end = job;
	return ahead < limit;
}

struct job *
turns_leave(struct turns *turns, struct job *job, size_t limit)
{
	struct job **link = &turns->first;
	size_t rivals = 0;

	if (!job->series)
		return NULL;
	while (*link != job)
		link = &(*link)->next_in_turn;
	*link = job->next_in_turn;
	for (struct job *other = turns->first; other; other = other->next_in_turn) {
		if (are_rivals(other, job) && ++rivals == limit)
			return other;
	}
	return NULL;
}
