#include "core/series/usual.h"

#include "core/series/comparison.h"

enum {
	SHAPE_RUNS = 7,
	SHAPE_STEPS = 500000,
	/* In a series with enough runs, the shape is renewed after so many. */
	SHAPE_LIFE = 16,
};

int64_t
usual_model_run(const struct series *series)
{
	return comparison_model(series->pinned && series->pinned->list.count ? series->pinned
	                                                                     : series->recent)
	        ->run;
}

const struct comparison *
usual_compare(struct arena *arena, const struct series *series, const struct run *model,
              int64_t number)
{
	struct series_event event = {SERIES_LATE, number, .seen = observe(arena, model, number)};

	return comparison_make(arena, series, arena_copy(arena, &event, 1, sizeof(event)));
}

bool
usual_is_small_part(const struct series *series, int64_t steps)
{
	return steps * 2 < comparison_model(series->recent)->steps;
}

/* The runs that did this work at today's levels, oldest first. */
static number_list
usual_runs(const struct comparison *c)
{
	number_list runs = {0};
	struct sample sample;
	size_t from, to;

	comparison_learned(c, &c->total, &sample);
	to = sample_count_before(&sample, c->event->number);
	for (from = sample_usual_range(&sample, &to, c->series->policy); from < to; from++)
		*VEC_PUSH(c->arena, &runs) = sample.items[from].run;
	return runs;
}

number_list
usual_shape_runs(const struct comparison *c)
{
	size_t wanted = MAX(MIN(SHAPE_RUNS, SHAPE_STEPS / c->now->profile->run->steps.count), 1),
	       older = 0;
	number_list runs = c->by_peers ? usual_runs(c) : (number_list){0};

	while (runs.count > 0 && runs.items[0] < c->named_since &&
	       runs.items[runs.count - 1] >= c->named_since)
		runs = (number_list){runs.items + 1, runs.count - 1, runs.count - 1};
	VEC_EACH(run, &runs)
		older += *run <= (c->event->number - 1) / SHAPE_LIFE * SHAPE_LIFE;
	runs.count = older >= wanted ? older : runs.count;
	if (runs.count > wanted)
		runs = (number_list){runs.items + runs.count - wanted, wanted, wanted};
	return runs;
}

/* A baseline while it is written. */
struct sketch {
	struct arena *arena;
	struct run *usual;
	VEC(struct spread) spreads;
	VEC(struct placing) placings; /* empty if it has no pattern */
};

static struct sketch
open_sketch(struct arena *arena, const struct baseline *from)
{
	struct sketch sketch = {arena, arena_copy(arena, from->usual, 1, sizeof(struct run))};
	size_t count = from->usual->steps.count, placed = from->pattern.steps ? count : 0;

	sketch.usual->steps.items =
		arena_copy(arena, from->usual->steps.items, count, sizeof(struct step));
	sketch.spreads.items = arena_copy(arena, from->steps, count, sizeof(struct spread));
	sketch.placings.items =
		arena_copy(arena, from->pattern.steps, placed, sizeof(struct placing));
	sketch.usual->steps.capacity = sketch.spreads.count = sketch.spreads.capacity = count;
	sketch.placings.count = sketch.placings.capacity = placed;
	return sketch;
}

static void
add_skipped(struct sketch *sketch, const struct subject *subject)
{
	struct step *step;

	if (!msec_known(subject->usual) || subject->arrived ||
	    sketch->usual->steps.count == RUN_MAX_STEPS)
		return;
	step = run_add_step(sketch->arena, sketch->usual, subject->key);
	step->outcome = STEP_SKIPPED;
	step->duration = subject->spread.count ? subject->usual_duration : subject->usual;
	*VEC_PUSH(sketch->arena, &sketch->spreads) = subject->spread;
	if (sketch->placings.count > 0)
		*VEC_PUSH(sketch->arena, &sketch->placings) =
			(struct placing){MSEC_UNKNOWN, MSEC_UNKNOWN, MSEC_UNKNOWN, MSEC_UNKNOWN};
}

static void
close_sketch(const struct sketch *sketch, struct baseline *baseline)
{
	baseline->usual = sketch->usual;
	baseline->steps = sketch->spreads.items;
	baseline->pattern.steps = sketch->placings.count ? sketch->placings.items : NULL;
}

static void
fill_shape(const struct comparison *c, struct sketch *sketch)
{
	bool *in_shape = ARENA_ARRAY(c->arena, bool, c->steps.count), all_at_level = true;

	VEC_EACH(peer, &c->peers)
		all_at_level &= peer->at_level;
	for (size_t i = 0; i < sketch->usual->steps.count; i++) {
		struct step *step = &sketch->usual->steps.items[i];
		const struct subject *subject = map_get(&c->by_key, str_of(step->key));

		if (subject)
			in_shape[subject - c->steps.items] = true;
		/* A parent's readings include those of its children that are under an alert. */
		if (!subject || subject->spread.count == 0 ||
		    (!all_at_level && subject->usual != subject->usual_duration))
			continue;
		step->duration = subject->usual_duration;
		step->lower_bound = false;
		sketch->spreads.items[i] = subject->spread;
	}
	VEC_EACH(subject, &c->steps) {
		if (!in_shape[subject - c->steps.items] &&
		    !(subject->seen->step->once_unnamed &&
		      sketch->usual->naming != c->now->column.naming))
			add_skipped(sketch, subject);
	}
}

/* Where no runs did this work, it is the run itself at usual times, without its new steps. */
static struct baseline
own_work(const struct comparison *c)
{
	struct run *run = comparison_at_usual_times(c, false);
	struct spread *spreads = ARENA_ARRAY(c->arena, struct spread, run->steps.count);
	int32_t *places = ARENA_ARRAY(c->arena, int32_t, run->steps.count + 1) + 1;
	struct baseline baseline = {1, run, {0, MSEC_UNKNOWN, MSEC_UNKNOWN, MSEC_UNKNOWN}, spreads};
	size_t count = run->steps.count;

	places[NO_STEP] = NO_STEP;
	run->steps.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct step step = run->steps.items[i];
		const struct subject *subject = map_get(&c->by_key, str_of(step.key));

		places[i] = places[step.parent];
		if (subject && !msec_known(subject->usual))
			continue;
		step.parent = places[step.parent];
		step.attempts = 1;
		step.error = NULL;
		places[i] = (int32_t)run->steps.count;
		spreads[run->steps.count] = subject ? subject->spread : baseline.wall;
		baseline.run_count = MAX(baseline.run_count, spreads[run->steps.count].count);
		run->steps.items[run->steps.count++] = step;
	}
	memset(&run->edges, 0, sizeof(run->edges));
	VEC_EACH(edge, &c->now->profile->run->edges) {
		if (places[edge->step] != NO_STEP && places[edge->needs] != NO_STEP)
			*VEC_PUSH(c->arena, &run->edges) =
				(struct edge){places[edge->step], places[edge->needs]};
	}
	run->notes.count = run->warnings.count = run->labels.count = 0;
	run->started_at = MSEC_UNKNOWN;
	run->duration = !msec_known(c->now->column.wall)
	                        ? MSEC_UNKNOWN
	                        : (c->total.holder ? c->expected : run->duration) +
	                                  run_manual_time(c->now->profile->run);
	return baseline;
}

/* The shape's labels are those of its newest run, which may be older than the baseline's. */
static void
update_commit(const struct comparison *c, struct run *usual, int64_t newest)
{
	VEC_EACH(peer, &c->peers) {
		if (peer->column.run != newest ||
		    str_same(str_of(peer->column.commit),
		             str_of(label_get(&usual->labels, LABEL_COMMIT))))
			continue;
		usual->labels = (label_list){0};
		if (peer->column.commit)
			label_set(c->arena, &usual->labels, LABEL_COMMIT, peer->column.commit);
	}
}

struct baseline *
usual_baseline(const struct comparison *c, const struct baseline *shape)
{
	struct baseline *baseline = ARENA_NEW(c->arena, struct baseline);
	number_list runs = usual_runs(c);
	struct sketch sketch;

	*baseline = shape ? *shape : own_work(c);
	if (!shape)
		return baseline;
	sketch = open_sketch(c->arena, shape);
	fill_shape(c, &sketch);
	if (runs.count > 0)
		update_commit(c, sketch.usual, runs.items[runs.count - 1]);
	if (msec_known(c->now->column.wall)) {
		sketch.usual->duration = c->expected + run_manual_time(shape->usual);
		baseline->wall = c->total.spread;
	}
	baseline->run_count = c->total.spread.count;
	close_sketch(&sketch, baseline);
	return baseline;
}

static int
compare_tracks(const void *left, const void *right)
{
	return strcmp((*(struct track *const *)left)->key, (*(struct track *const *)right)->key);
}

void
usual_add_other_steps(const struct comparison *c, struct baseline *baseline)
{
	const struct tracks *tracks = c->series->recent;
	struct track **sorted =
		arena_copy(c->arena, tracks->list.items, tracks->list.count, sizeof(*sorted));
	struct map listed = run_index(c->arena, baseline->usual);
	struct sketch sketch = open_sketch(c->arena, baseline);

	sort_items(sorted, tracks->list.count, sizeof(*sorted), compare_tracks);
	for (size_t i = 0; i < tracks->list.count; i++) {
		struct subject subject;

		if (map_get(&listed, str_of(sorted[i]->key)))
			continue;
		subject = comparison_subject(c, sorted[i]->key);
		add_skipped(&sketch, &subject);
	}
	close_sketch(&sketch, baseline);
}
