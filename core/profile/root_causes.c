/* The steps at the bottom of a failure or a hang: not their parents, and not their victims. */
#include "core/profile/schedule.h"

static bool
has_outcome(const struct step *step, enum step_outcome outcome)
{
	return step->outcome == outcome && !step->background;
}

/* Marks the steps with a descendant that has the outcome. */
static bool *
mark_parents(const struct schedule *schedule, enum step_outcome outcome)
{
	bool *parents = ARENA_ARRAY(schedule->scratch, bool, schedule->run->steps.count);

	for (size_t i = schedule->run->steps.count; i-- > 0;) {
		const struct step *step = &schedule->run->steps.items[i];

		if (step->parent != NO_STEP && (parents[i] || has_outcome(step, outcome)))
			parents[step->parent] = true;
	}
	return parents;
}

/* Marks the unfinished steps that queue for a lock that another unfinished step holds. */
static void
mark_locked_out(const struct schedule *schedule, bool *victims)
{
	const struct run *run = schedule->run;
	struct map held = {0};

	VEC_EACH(step, &run->steps) {
		if (step->lock && step->outcome == STEP_UNFINISHED && step->duration > 0)
			*map_slot_borrowed(schedule->scratch, &held, str_of(step->lock)) = step;
	}
	VEC_EACH(step, &run->steps) {
		if (step->lock && step->duration <= 0 && map_get(&held, str_of(step->lock)))
			victims[step - run->steps.items] = true;
	}
}

/* Marks the steps that need one with the outcome, and their descendants. */
static bool *
mark_victims(const struct schedule *schedule, enum step_outcome outcome)
{
	const struct run *run = schedule->run;
	bool *victims = ARENA_ARRAY(schedule->scratch, bool, run->steps.count);

	VEC_EACH(edge, &run->edges) {
		const struct step *needed = &run->steps.items[edge->needs];

		if (edge->step != edge->needs &&
		    (has_outcome(needed, outcome) ||
		     (outcome == STEP_UNFINISHED && needed->outcome == STEP_SKIPPED)))
			victims[edge->step] = true;
	}
	if (outcome == STEP_UNFINISHED)
		mark_locked_out(schedule, victims);
	for (size_t i = 0; i < run->steps.count; i++) {
		if (run->steps.items[i].parent != NO_STEP)
			victims[i] |= victims[run->steps.items[i].parent];
	}
	return victims;
}

/* Adds the innermost steps with the outcome, and says whether there were any. */
static bool
add_innermost(struct schedule *schedule, enum step_outcome outcome, const bool *victims)
{
	const bool *parents = mark_parents(schedule, outcome);
	step_list *causes = &schedule->profile->root_causes;
	size_t had = causes->count;

	for (size_t i = 0; i < schedule->run->steps.count; i++) {
		if (has_outcome(&schedule->run->steps.items[i], outcome) && !parents[i] &&
		    !(victims && victims[i]))
			*VEC_PUSH(schedule->arena, causes) = (int32_t)i;
	}
	return causes->count > had;
}

/* Adds to the victims a tool's steps inside a command that ended well: the run got past them. */
static bool *
mark_survived(const struct schedule *schedule, bool *victims)
{
	const struct step *steps = schedule->run->steps.items;

	for (size_t i = 0; i < schedule->run->steps.count; i++) {
		if (steps[i].parent != NO_STEP)
			victims[i] |= victims[steps[i].parent] ||
			              (steps[steps[i].parent].outcome == STEP_OK && steps[i].tool &&
			               !steps[steps[i].parent].tool);
	}
	return victims;
}

static bool
add_root_causes(struct schedule *schedule, enum step_outcome outcome)
{
	/* In a cycle every step is a victim, and then all of them are named. */
	return add_innermost(schedule, outcome,
	                     mark_survived(schedule, mark_victims(schedule, outcome))) ||
	       add_innermost(schedule, outcome, NULL);
}

void
schedule_find_root_causes(struct schedule *schedule)
{
	/* What a failure leaves unfinished is its victim, even if the log is cut off after it. */
	if (!add_root_causes(schedule, STEP_FAILED) && schedule->run->outcome != RUN_OK)
		add_root_causes(schedule, STEP_UNFINISHED);
}
