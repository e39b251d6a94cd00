/* Lines up the steps of several runs by key, and takes the median of each. */
#include "core/diff/baseline.h"

#include <assert.h>
#include <stdlib.h>

#include "core/diff/usual_path.h"
#include "core/profile/pauses.h"
#include "core/profile/retime.h"

enum measure {
	MEASURE_DURATION,
	MEASURE_WAIT,
	MEASURE_START,
	MEASURE_ATTEMPTS,
	MEASURE_PAUSE,
	MEASURE_OWN,
	MEASURE_COUNT
};

struct measures {
	msec of[MEASURE_COUNT];
};

/* One of the runs behind the baseline. */
struct member {
	const struct run *run;
	int32_t *places;      /* of its steps in `usual`; NO_STEP for those that did not fit */
	int32_t *work_places; /* the same, for its work alone */
	size_t work;          /* how many those are */
	msec outside;         /* its time before the first step and after the last */
	bool typical;         /* it does the usual work */
};

/* What is known of one step of `usual`, from the runs that did not skip it. */
struct step_sample {
	struct measures *measures; /* of each of those runs, newest first */
	uint32_t count;
	uint32_t typical; /* how many of them are */
	uint32_t depth;
	enum step_outcome newest_outcome;
	bool timed_in_full; /* by any of them */
	bool in_model;      /* the most typical run does it */
};

struct summary {
	struct arena *arena;
	struct arena *scratch;
	struct run *usual;
	VEC(struct member) members; /* newest first */
	VEC(struct step_sample) columns;
	struct map places; /* key -> its index in `usual` */
	size_t typical_count;
	/* Each has room for one time from each member. */
	msec *sample;
	msec *room;
};

bool
is_same_work(size_t shared, size_t one, size_t other)
{
	return shared * 2 >= MAX(one, other);
}

static int
merit(const struct run *run)
{
	return run->steps.count == 0 ? 0 : run->outcome == RUN_OK ? 2 : 1;
}

static void
choose_members(struct summary *s, const struct run *const *runs, size_t count)
{
	int best = 0;

	for (size_t i = 0; i < count; i++)
		best = MAX(best, merit(runs[i]));
	for (size_t i = count; i-- > 0;) {
		if (merit(runs[i]) == best)
			*VEC_PUSH(s->scratch, &s->members) = (struct member){runs[i]};
	}
}

static int32_t
add_column(struct summary *s, const struct member *member, const struct step *step)
{
	int32_t parent = step->parent == NO_STEP ? NO_STEP : member->places[step->parent];
	uint32_t depth = parent == NO_STEP ? 0 : s->columns.items[parent].depth + 1;
	struct step_sample *column;
	struct step *usual;

	if (s->columns.count == RUN_MAX_STEPS)
		return NO_STEP;
	column = VEC_PUSH(s->scratch, &s->columns);
	column->depth = depth < RUN_MAX_DEPTH ? depth : 0;
	usual = run_add_step(s->arena, s->usual, step->key);
	usual->parent = column->depth ? parent : NO_STEP;
	usual->lock = step->lock;
	usual->group = step->group;
	usual->background = step->background;
	usual->tool = step->tool;
	usual->key_version = step->key_version;
	usual->continuous = step->continuous;
	usual->manual = step->manual;
	usual->once_unnamed = step->once_unnamed;
	if (member == s->members.items) {
		usual->line = step->line;
		usual->source = step->source;
	}
	return (int32_t)s->columns.count - 1;
}

static void
place_steps(struct summary *s, struct member *member)
{
	member->places = ARENA_ARRAY(s->scratch, int32_t, member->run->steps.count);
	member->work_places = ARENA_ARRAY(s->scratch, int32_t, member->run->steps.count);
	for (size_t i = 0; i < member->run->steps.count; i++) {
		const struct step *step = &member->run->steps.items[i];
		void **slot = map_slot_borrowed(s->scratch, &s->places, str_of(step->key));
		int32_t place = *slot ? *(int32_t *)*slot : add_column(s, member, step);

		*slot = &member->places[i];
		member->places[i] = place;
		if (place == NO_STEP || step->outcome == STEP_SKIPPED)
			continue;
		s->columns.items[place].count++;
		s->columns.items[place].timed_in_full |= step_is_timed_in_full(step);
		if (step_is_chosen_work(member->run, step))
			member->work_places[member->work++] = place;
	}
}

/* The run that shares the largest part of its work with the others; the newest of equals. */
static const struct member *
find_model(const struct summary *s)
{
	const struct member *model = s->members.items;
	size_t all_work = 1;
	double best = 0;

	VEC_EACH(member, &s->members)
		all_work += member->work;
	VEC_EACH(member, &s->members) {
		size_t shared = 0;
		double likeness;

		for (size_t i = 0; i < member->work; i++)
			shared += s->columns.items[member->work_places[i]].count;
		likeness = (double)shared / (double)(member->work * s->members.count + all_work);
		if (likeness > best) {
			best = likeness;
			model = member;
		}
	}
	return model;
}

static void
mark_typical(struct summary *s, const struct member *model)
{
	for (size_t i = 0; i < model->work; i++)
		s->columns.items[model->work_places[i]].in_model = true;
	VEC_EACH(member, &s->members) {
		size_t shared = 0;

		for (size_t i = 0; i < member->work; i++)
			shared += s->columns.items[member->work_places[i]].in_model;
		member->typical = is_same_work(shared, member->work, model->work);
		s->typical_count += member->typical;
	}
}

static void
add_measures(struct step_sample *column, const struct member *member, const struct step *step,
             const struct step_pauses *pauses)
{
	/* A step that is never timed in full is still part of a good run's schedule. */
	bool usable = column->timed_in_full ? step_is_timed_in_full(step)
	                                    : member->run->outcome == RUN_OK;

	if (column->count == 0)
		column->newest_outcome = step->outcome;
	column->typical += member->typical;
	column->measures[column->count++] = (struct measures){{
		[MEASURE_DURATION] = usable ? step->duration : MSEC_UNKNOWN,
		[MEASURE_WAIT] = step->wait,
		[MEASURE_START] = member->typical ? step->start : MSEC_UNKNOWN,
		[MEASURE_ATTEMPTS] = step->attempts,
		[MEASURE_PAUSE] = pauses ? pauses->pause : MSEC_UNKNOWN,
		[MEASURE_OWN] = pauses ? pauses->own : MSEC_UNKNOWN,
	}};
}

/* Whether the member has a say in the pattern. A single run is its own. */
static bool
is_placed(const struct summary *s, const struct member *member)
{
	return s->members.count > 1 && member->typical && msec_known(member->run->duration);
}

static void
measure_member(struct summary *s, struct member *member)
{
	const struct pauses *pauses = NULL;

	if (is_placed(s, member))
		pauses = pauses_measure(s->scratch, member->run);
	member->outside = pauses ? pauses->outside : MSEC_UNKNOWN;
	for (size_t i = 0; i < member->run->steps.count; i++) {
		const struct step *step = &member->run->steps.items[i];
		int32_t place = member->places[i];
		struct step *usual;

		if (place == NO_STEP || step->outcome == STEP_SKIPPED)
			continue;
		usual = &s->usual->steps.items[place];
		usual->resolution = MAX(usual->resolution, step->resolution);
		add_measures(&s->columns.items[place], member, step,
		             pauses ? &pauses->steps[i] : NULL);
	}
}

static void
take_measures(struct summary *s)
{
	VEC_EACH(column, &s->columns) {
		column->measures = ARENA_ARRAY(s->scratch, struct measures, column->count);
		column->count = 0;
	}
	VEC_EACH(member, &s->members)
		measure_member(s, member);
}

/* Puts the known values in `s->sample`, newest first, and counts them. */
static size_t
take_sample(const struct summary *s, const struct step_sample *column, enum measure what)
{
	size_t count = 0;

	for (size_t i = 0; i < column->count; i++) {
		s->sample[count] = column->measures[i].of[what];
		count += msec_known(s->sample[count]);
	}
	return count;
}

static msec
median_measure(const struct summary *s, const struct step_sample *column, enum measure what)
{
	return median_of(s->sample, take_sample(s, column, what));
}

static struct spread
summarise_step(struct summary *s, const struct step_sample *column, struct step *usual)
{
	size_t runs = column->count, typical = column->typical;
	struct spread spread = spread_of(s->sample, take_sample(s, column, MEASURE_DURATION),
	                                 s->room, &usual->duration);

	usual->lower_bound = !column->timed_in_full && spread.count > 0;
	usual->outcome = STEP_SKIPPED;
	if (typical * 2 > s->typical_count ||
	    (typical * 2 == s->typical_count && column->in_model)) {
		usual->outcome = column->newest_outcome;
		usual->start = median_measure(s, column, MEASURE_START);
	}
	usual->wait = median_measure(s, column, MEASURE_WAIT);
	if (runs > 0)
		usual->attempts = (uint32_t)median_measure(s, column, MEASURE_ATTEMPTS);
	return spread;
}

static struct spread
summarise_wall(struct summary *s)
{
	size_t count = 0;

	VEC_EACH(member, &s->members) {
		if (!member->typical || !msec_known(member->run->duration))
			continue;
		s->sample[count++] = member->run->duration;
		s->usual->resolution = msec_max(s->usual->resolution, member->run->resolution);
	}
	return spread_of(s->sample, count, s->room, &s->usual->duration);
}

/* How far a run is from the usual: in wall time, in its oddest step, and in the work it lacks. */
static msec
oddness(const struct summary *s, const struct member *member)
{
	msec oddest = 0, shared = 0;

	for (size_t i = 0; i < member->run->steps.count; i++) {
		const struct step *step = &member->run->steps.items[i], *usual;
		msec time;

		if (member->places[i] == NO_STEP || !step_is_work(step))
			continue;
		usual = &s->usual->steps.items[member->places[i]];
		time = step_is_work(usual) ? msec_max(usual->duration, 0) : 0;
		oddest = MAX(oddest, llabs(msec_max(step->duration, 0) - time));
		shared += time;
	}
	return llabs(member->run->duration - s->usual->duration) + oddest - shared;
}

/* NULL if no member has a clock. */
static const struct member *
find_plainest(const struct summary *s)
{
	const struct member *plainest = NULL;
	msec least = INT64_MAX;

	VEC_EACH(member, &s->members) {
		msec odd = msec_known(member->outside) ? oddness(s, member) : INT64_MAX;

		if (odd < least) {
			least = odd;
			plainest = member;
		}
	}
	return plainest;
}

static msec
median_outside(const struct summary *s)
{
	size_t count = 0;

	VEC_EACH(member, &s->members) {
		if (msec_known(member->outside))
			s->sample[count++] = member->outside;
	}
	return median_of(s->sample, count);
}

static struct pattern
find_pattern(const struct summary *s)
{
	const struct member *member = find_plainest(s);
	struct placing *placings;

	if (!member)
		return (struct pattern){NULL, MSEC_UNKNOWN, MSEC_UNKNOWN};
	placings = ARENA_ARRAY(s->arena, struct placing, s->columns.count);
	for (size_t i = 0; i < s->columns.count; i++) {
		const struct step_sample *column = &s->columns.items[i];

		placings[i] = (struct placing){MSEC_UNKNOWN, MSEC_UNKNOWN,
		                               median_measure(s, column, MEASURE_PAUSE),
		                               median_measure(s, column, MEASURE_OWN)};
	}
	for (size_t i = 0; i < member->run->steps.count; i++) {
		const struct step *step = &member->run->steps.items[i];

		if (member->places[i] == NO_STEP || step->outcome == STEP_SKIPPED)
			continue;
		placings[member->places[i]].start = step->start;
		placings[member->places[i]].duration = step->duration;
	}
	return (struct pattern){placings, member->run->duration, median_outside(s)};
}

static void
copy_edges(struct summary *s, const struct member *member)
{
	VEC_EACH(edge, &member->run->edges) {
		struct edge copy = {member->places[edge->step], member->places[edge->needs]};

		if (copy.step != NO_STEP && copy.needs != NO_STEP)
			*VEC_PUSH(s->arena, &s->usual->edges) = copy;
	}
}

/* Keeps each distinct note once, so that a diff can tell which notes are new. */
static void
copy_notes(struct summary *s)
{
	struct map seen = {0};

	VEC_EACH(member, &s->members) {
		VEC_EACH(note, &member->run->notes) {
			int32_t place =
				note->step == NO_STEP ? NO_STEP : member->places[note->step];
			const char *name = arena_printf(s->scratch, "%d %s", place, note->text);
			void **slot = map_slot_borrowed(s->scratch, &seen, str_of(name));

			if (s->usual->notes.count == RUN_MAX_NOTES)
				return;
			if (!*slot)
				*VEC_PUSH(s->arena, &s->usual->notes) = (struct note){
					note->text, MSEC_UNKNOWN, place, 0, note->count};
			*slot = s;
		}
	}
}

static struct run *
start_usual(struct arena *arena, const struct run *newest)
{
	struct run *usual = run_new(arena, newest->format);

	usual->key_version = newest->key_version;
	usual->naming = newest->naming;
	usual->widened = newest->widened;
	usual->kind = newest->kind;
	usual->outcome = newest->outcome;
	usual->title = newest->title;
	usual->labels = newest->labels;
	usual->sources = newest->sources;
	usual->labels.capacity = usual->labels.count;
	return usual;
}

struct baseline *
baseline_from_runs(struct arena *arena, const struct run *const *runs, size_t count)
{
	struct baseline *baseline = ARENA_NEW(arena, struct baseline);
	struct summary s = {.arena = arena, .scratch = arena_open()};
	const struct member *model;
	struct spread *spreads;

	choose_members(&s, runs, count);
	assert(s.members.count > 0);
	s.usual = start_usual(arena, s.members.items[0].run);
	s.sample = ARENA_ARRAY(s.scratch, msec, s.members.count);
	s.room = ARENA_ARRAY(s.scratch, msec, s.members.count);
	if (s.members.count < count)
		run_warn(arena, s.usual,
		         "the baseline leaves out %zu of its %zu runs: they failed, are incomplete "
		         "or have no steps",
		         count - s.members.count, count);
	s.usual->steps.capacity = s.members.items[0].run->steps.count;
	s.usual->steps.items = ARENA_ARRAY(arena, struct step, s.usual->steps.capacity);
	map_reserve(s.scratch, &s.places, s.usual->steps.capacity);
	VEC_EACH(member, &s.members)
		place_steps(&s, member);
	model = find_model(&s);
	mark_typical(&s, model);
	take_measures(&s);
	spreads = ARENA_ARRAY(arena, struct spread, s.columns.count);
	for (size_t i = 0; i < s.columns.count; i++)
		spreads[i] = summarise_step(&s, &s.columns.items[i], &s.usual->steps.items[i]);
	copy_edges(&s, model);
	copy_notes(&s);
	*baseline = (struct baseline){.run_count = (uint32_t)s.members.count,
	                              .usual = s.usual,
	                              .wall = summarise_wall(&s),
	                              .steps = spreads};
	baseline->pattern = find_pattern(&s);
	arena_close(s.scratch);
	return baseline;
}

struct baseline *
baseline_copy(struct arena *arena, const struct baseline *baseline)
{
	struct baseline *copy = arena_copy(arena, baseline, 1, sizeof(*copy));
	size_t count = baseline->usual->steps.count;

	copy->usual = run_copy(arena, baseline->usual);
	copy->steps = arena_copy(arena, baseline->steps, count, sizeof(struct spread));
	if (baseline->pattern.steps)
		copy->pattern.steps =
			arena_copy(arena, baseline->pattern.steps, count, sizeof(struct placing));
	return copy;
}

struct baseline *
baseline_as_one_run(struct arena *arena, const struct baseline *baseline)
{
	struct baseline *one = arena_copy(arena, baseline, 1, sizeof(*one));
	const struct run *usual = baseline->usual;
	const struct profile *real;
	struct run *run;
	msec *growth;

	if (!baseline->pattern.steps)
		return one;
	real = profile_run(arena, usual_path_pattern(arena, baseline));
	growth = ARENA_ARRAY(arena, msec, usual->steps.count);
	for (size_t i = 0; i < usual->steps.count; i++) {
		const struct step *step = &usual->steps.items[i];
		msec own = step->outcome == STEP_SKIPPED ? 0
		           : real->timings[i].leaf       ? step->duration
		                                         : baseline->pattern.steps[i].own;
		msec change = msec_sub(own, real->timings[i].own);

		growth[i] = msec_known(change) ? change : 0;
	}
	one->usual = run = retime(arena, real, growth, 1);
	one->pattern = (struct pattern){NULL, MSEC_UNKNOWN, MSEC_UNKNOWN};
	run->duration = usual->duration;
	for (size_t i = 0; i < usual->steps.count; i++) {
		if (usual->steps.items[i].outcome == STEP_SKIPPED ||
		    !msec_known(run->steps.items[i].duration))
			run->steps.items[i] = usual->steps.items[i];
	}
	return one;
}
