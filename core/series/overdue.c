#include "core/series/overdue.h"

enum {
	/* Every step is tested all the time, so this is twice what a diff calls noise. */
	OVERDUE_DEVIATIONS = 6,
	/* Fewer runs say little about a step's spread. */
	TELLING_RUNS = 5,
};

bool
step_is_running(const struct run *run, const struct step *step)
{
	if (step->outcome != STEP_UNFINISHED || step->background)
		return false;
	/* With no clock, a step has no duration until the tool prints one. */
	return msec_known(step->duration) ||
	       (!msec_known(run->resolution) && msec_max(step->wait, 0) == 0);
}

msec
overdue_limit(const struct step *usual, const struct spread *spread, msec least_excess)
{
	msec median = usual->duration, limit;

	if (!msec_known(median) || usual->lower_bound)
		return MSEC_UNKNOWN;
	limit = median * (spread->count < TELLING_RUNS ? 3 : 2);
	limit = MAX(limit, median + least_excess);
	limit = MAX(limit, median + OVERDUE_DEVIATIONS * msec_max(spread->deviation, 0));
	limit = MAX(limit, msec_max(spread->slowest, 0) * 3 / 2);
	return limit + usual->resolution;
}

void
overdue_match_keys(struct arena *arena, const struct baseline *baseline, struct run *run)
{
	struct map index = run_index(arena, baseline->usual);
	const char **commands = ARENA_ARRAY(arena, const char *, run->steps.count + 1) + 1;

	for (int32_t i = 0; i < (int32_t)run->steps.count; i++) {
		struct step *step = &run->steps.items[i];
		const char *scoped;

		commands[i] = step->tool ? commands[step->parent] : step->key;
		if (!step->tool || !commands[i] || map_get(&index, str_of(step->key)))
			continue;
		scoped = arena_printf(arena, "%s" SCOPE_SEPARATOR "%s", commands[i], step->key);
		step->key = map_get(&index, str_of(scoped)) ? scoped : step->key;
	}
}

/* What usually follows the step, and what remains of it. */
static msec
left_after(const struct run *usual_run, const struct step *usual, msec spent)
{
	msec tail = msec_sub(usual_run->duration, step_end(usual));

	return msec_known(tail) ? MAX(tail, 0) + MAX(usual->duration - spent, 0) : MSEC_UNKNOWN;
}

struct outlook
outlook_of(struct arena *arena, const struct baseline *baseline, const struct run *run,
           msec least_excess)
{
	const struct run *usual_run = baseline->usual;
	struct map index = run_index(arena, usual_run);
	/* A step inside it is watched, or has been overdue, and so speaks for it. */
	bool *covered = ARENA_ARRAY(arena, bool, run->steps.count);
	msec *limits = ARENA_ARRAY(arena, msec, run->steps.count);
	msec by_running = MSEC_UNKNOWN, by_finished = MSEC_UNKNOWN;
	struct outlook outlook = {.left = MSEC_UNKNOWN};

	for (size_t i = run->steps.count; i-- > 0;) {
		const struct step *step = &run->steps.items[i];
		const struct step *usual = map_get(&index, str_of(step->key));
		bool running = step_is_running(run, step), speaks = covered[i];
		msec spent = msec_max(step->duration, 0);

		limits[i] = MSEC_UNKNOWN;
		speaks |= step->manual;
		if (usual && !step->background && !step->manual)
			limits[i] = overdue_limit(usual,
			                          &baseline->steps[usual - usual_run->steps.items],
			                          least_excess);
		if (usual && msec_known(limits[i])) {
			speaks |= running || spent > limits[i];
			if (running)
				by_running =
					msec_max(by_running, left_after(usual_run, usual, spent));
			else if (step->outcome == STEP_OK)
				by_finished = msec_min(
					by_finished, left_after(usual_run, usual, usual->duration));
		}
		if (speaks && step->parent != NO_STEP)
			covered[step->parent] = true;
	}
	for (size_t i = 0; i < run->steps.count; i++) {
		const struct step *step = &run->steps.items[i], *usual;

		if (covered[i] || !msec_known(limits[i]) || !step_is_running(run, step) ||
		    step->duration <= limits[i])
			continue;
		usual = map_get(&index, str_of(step->key));
		*VEC_PUSH(arena, &outlook.overdue) =
			(struct overdue_step){step->key, step->duration, usual->duration};
	}
	if (outlook.overdue.count == 0 && run->kind == usual_run->kind)
		outlook.left = msec_known(by_running) ? by_running : by_finished;
	return outlook;
}
