/* The stages of a diff: match the steps, choose what to compare, and account for it. */
#include "core/diff/diff.h"

#include "core/diff/baseline.h"
#include "core/diff/evidence.h"
#include "core/diff/tally.h"

enum {
	/* Fewer shared steps than this stand for a run only if they are half of it. */
	FEW_STEPS = 3,
	FEW_RUNS = 3,
	/* Wall times are compared if what one of them left out is under this fraction. */
	WIDENED_DIVISOR = 50,
};

static bool
has_clock(const struct run *run)
{
	return msec_known(run->resolution) && msec_known(run->duration);
}

static bool
has_enough_in_common(const struct match *match)
{
	size_t known = match->known_work;

	/* A run that changed nothing has only its phases to compare. */
	if (match->run_work == 0)
		return match->diff->compared > 0;
	return known > 0 &&
	       (known * 2 >= match->run_work ||
	        (known >= FEW_STEPS && known * 4 >= MIN(match->run_work, match->usual_work)));
}

/* A series that always does the same work is not incremental: more of it is growth. */
static bool
has_grown(const struct match *match)
{
	const struct baseline *baseline = match->diff->baseline;

	return baseline->run_count >= FEW_RUNS && baseline->wall.count == baseline->run_count &&
	       match->shared_work == match->usual_work;
}

/* NULL when the wall times can be compared. */
static const char *
why_not_wall_time(const struct match *match)
{
	if (!has_clock(match->run))
		return "the log has no clock";
	if (match->usual->outcome != RUN_OK)
		return "the earlier run did not finish";
	if (!has_clock(match->usual))
		return "the baseline has no clock";
	if (match->named_otherwise &&
	    MAX(match->run->widened, match->usual->widened) * WIDENED_DIVISOR >
	            match->usual->duration)
		return "an earlier release read less of one run's log";
	if (is_same_work(match->shared_work, match->run_work, match->usual_work) ||
	    has_grown(match))
		return NULL;
	return match->run->outcome == RUN_OK ? "this run did a different part of the work"
	                                     : "this run did not finish";
}

static void
warn(struct match *match, const char *text)
{
	*VEC_PUSH(match->arena, &match->diff->warnings) = text;
}

static bool
differ_in_key_version(const struct match *match)
{
	const struct run *run = match->run, *usual = match->usual;
	struct map of_tool = {0};

	VEC_EACH(step, &usual->steps) {
		if (step->tool)
			*map_slot_borrowed(match->scratch, &of_tool, str_of(step->tool)) = step;
	}
	VEC_EACH(step, &run->steps) {
		const struct step *other =
			step->tool ? map_get(&of_tool, str_of(step->tool)) : NULL;

		if (other && other->key_version != step->key_version)
			return true;
	}
	return strcmp(usual->format, run->format) == 0 && usual->key_version != run->key_version;
}

static void
warn_of_mismatch(struct match *match)
{
	const struct run *run = match->run, *usual = match->usual;

	VEC_EACH(warning, &usual->warnings)
		warn(match, *warning);
	if (usual->outcome != RUN_OK)
		warn(match, "the earlier run failed or is incomplete, so only its finished steps "
		            "are compared");
	if (usual->kind != run->kind)
		warn(match, arena_printf(match->arena, "the runs are of different kinds: %s and %s",
		                         run_kind_name(usual->kind), run_kind_name(run->kind)));
	if (differ_in_key_version(match))
		warn(match, "the baseline was read by a version of Lapwing that names steps "
		            "differently, so some may show as added and removed");
}

static void
sum_shared_steps(struct diff *diff)
{
	diff->before = diff->after = 0;
	VEC_EACH(change, &diff->changes) {
		if (change->innermost) {
			diff->before += change->own_before;
			diff->after += change->own_after;
		}
	}
}

static void
take_totals(struct match *match)
{
	struct diff *diff = match->diff;
	const char *why_not = why_not_wall_time(match);

	warn_of_mismatch(match);
	if (!has_enough_in_common(match) || (why_not && diff->compared == 0)) {
		if (match->run->outcome == RUN_OK)
			warn(match,
			     arena_printf(match->arena,
			                  "too little in common to compare: the baseline has "
			                  "a time for %zu of this run's %zu steps",
			                  diff->compared, match->run_work));
		return;
	}
	diff->basis = why_not ? BASIS_STEPS : BASIS_WALL;
	diff->basis_reason = why_not;
	diff->before = match->usual->duration;
	if (why_not)
		sum_shared_steps(diff);
	diff->delta = diff->after - diff->before;
}

/* Against the same step on the other side of the match, at times that a real run had. */
static struct lateness
lateness_of(const struct match *match, const struct step *step, const struct change *change)
{
	if (change && change->before && change->after) {
		const struct step *other =
			step != change->after
				? change->after
				: &match->pattern->steps
					   .items[change->before - match->usual->steps.items];

		if (msec_known(step_end(step)) && msec_known(step_end(other)))
			return (struct lateness){step->start - other->start,
			                         step_end(step) - step_end(other)};
	}
	/* A step that only one run has can make the next as late as it is long. */
	return (struct lateness){MSEC_UNKNOWN, msec_max(step->duration, 0)};
}

/* For `run`, which is either side of the match, with the `changes` of its steps. */
static struct path_hints
hints_for(const struct match *match, const struct run *run, struct change **changes)
{
	msec delta = msec_sub(match->run->duration, match->pattern->duration);
	struct lateness *lateness;

	if (match->diff->basis != BASIS_WALL || !msec_known(match->diff->delta))
		return (struct path_hints){0};
	lateness = ARENA_ARRAY(match->scratch, struct lateness, run->steps.count);
	for (size_t i = 0; i < run->steps.count; i++)
		lateness[i] = lateness_of(match, &run->steps.items[i], changes[i]);
	return (struct path_hints){.lateness = lateness,
	                           .run_lateness = changes == match->of_run ? delta : -delta};
}

static void
find_causes(struct match *match)
{
	struct tally tally = {.match = match};

	if (match->diff->basis == BASIS_WALL)
		account_for_wall_time(
			&tally,
			usual_path_find(match, hints_for(match, match->pattern, match->of_usual)));
	else
		account_for_steps(&tally);
	tally_close(&tally);
}

struct diff *
diff_run(struct arena *arena, const struct baseline *baseline, const struct run *run,
         struct thresholds thresholds)
{
	struct diff *diff = ARENA_NEW(arena, struct diff);
	struct match match = {.arena = arena,
	                      .scratch = arena_open(),
	                      .diff = diff,
	                      .thresholds = thresholds,
	                      .run = run};

	match.usual = baseline ? baseline->usual : run_new(match.scratch, run->format);
	match.pattern = baseline ? usual_path_pattern(match.scratch, baseline) : match.usual;
	diff->baseline = baseline;
	diff->basis = has_clock(run) ? BASIS_WALL : BASIS_STEPS;
	diff->before = diff->delta = MSEC_UNKNOWN;
	diff->after = run->duration;
	match_steps(&match);
	if (baseline && run->steps.count > 0)
		take_totals(&match);
	diff->profile = profile_with_hints(arena, run, hints_for(&match, run, match.of_run));
	if (msec_known(diff->delta))
		find_causes(&match);
	evidence_gather(&match);
	arena_close(match.scratch);
	return diff;
}

struct diff *
diff_baselines(struct arena *arena, const struct baseline *before, const struct baseline *after,
               struct thresholds thresholds)
{
	return diff_run(arena, before ? baseline_as_one_run(arena, before) : NULL,
	                baseline_as_one_run(arena, after)->usual, thresholds);
}

const char *
cause_kind_name(enum cause_kind kind)
{
	static const char *const names[] = {"slower", "faster",  "added",      "removed",
	                                    "queued", "retried", "unexplained"};

	return names[kind];
}

const char *
change_kind_name(enum change_kind kind)
{
	static const char *const names[] = {"same",    "slower", "faster",    "added",
	                                    "removed", "failed", "unfinished"};

	return names[kind];
}

const char *
basis_name(enum basis basis)
{
	return basis == BASIS_WALL ? "wall" : "steps";
}

const char *
cause_scope_name(enum cause_scope scope)
{
	static const char *const names[] = {"step",    "small",     "waits",    "slack",
	                                    "outside", "unreached", "remainder"};

	return names[scope];
}
