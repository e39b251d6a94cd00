/* Messages as runs and baselines. Nothing in a message is trusted, or borrowed. */
#include "proto/run.h"

/* An impossible position stays impossible, for run_check to find. */
static int32_t
index_of(uint32_t position)
{
	return (int32_t)MIN(position, INT32_MAX) - 1;
}

static void
add_step(struct arena *arena, struct run *run, const Wire__Step *message)
{
	struct step *step = run_add_step(arena, run, arena_strdup(arena, message->key));

	step->error = arena_strdup(arena, message->error);
	step->lock = arena_strdup(arena, message->lock);
	step->name = arena_strdup(arena, message->name);
	step->parent = index_of(message->parent);
	step->start = WIRE_TIME(message, start_ms);
	step->duration = WIRE_TIME(message, duration_ms);
	step->wait = WIRE_TIME(message, wait_ms);
	step->resolution = message->resolution_ms;
	step->attempts = message->attempts;
	step->line = message->line;
	step->source = message->source;
	step->outcome = (enum step_outcome)message->outcome;
	step->lower_bound = message->lower_bound;
	step->group = message->group;
	step->background = message->background;
	step->tool = arena_strdup(arena, message->tool);
	step->key_version = step->tool ? message->key_version : 0;
	step->end_line = message->end_line;
	step->continuous = message->continuous;
	step->manual = message->manual;
	step->once_unnamed = message->once_unnamed;
}

static void
add_texts(struct arena *arena, text_list *list, char *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*VEC_PUSH(arena, list) = arena_strdup(arena, texts[i]);
}

static void
add_lists(struct arena *arena, struct run *run, const Wire__Run *message)
{
	run->steps.items = ARENA_ARRAY(arena, struct step, message->n_steps);
	run->steps.capacity = message->n_steps;
	for (size_t i = 0; i < message->n_steps; i++)
		add_step(arena, run, message->steps[i]);
	for (size_t i = 0; i + 1 < message->n_edges; i += 2)
		*VEC_PUSH(arena, &run->edges) =
			(struct edge){index_of(message->edges[i]), index_of(message->edges[i + 1])};
	for (size_t i = 0; i < message->n_notes; i++) {
		const Wire__Note *note = message->notes[i];

		*VEC_PUSH(arena, &run->notes) =
			(struct note){arena_strdup(arena, note->text), WIRE_TIME(note, at_ms),
		                      index_of(note->step), note->line, note->count};
	}
	for (size_t i = 0; i < message->n_labels; i++)
		*VEC_PUSH(arena, &run->labels) =
			(struct label){arena_strdup(arena, message->labels[i]->name),
		                       arena_strdup(arena, message->labels[i]->value)};
	add_texts(arena, &run->sources, message->sources, message->n_sources);
	add_texts(arena, &run->warnings, message->warnings, message->n_warnings);
}

int
run_from_message(struct arena *arena, const Wire__Run *message, struct run **out, struct err *err)
{
	struct run *run = run_new(arena, arena_strdup(arena, message->format));

	if (message->n_steps > RUN_MAX_STEPS || message->n_edges / 2 > RUN_MAX_EDGES)
		return err_set(err, ERR_LIMIT, "the run has more than %d steps or %d edges",
		               RUN_MAX_STEPS, RUN_MAX_EDGES);
	if (message->n_edges % 2 != 0)
		return err_set(err, ERR_INVALID, "the run is invalid: its edges are not in pairs");
	run->title = arena_strdup(arena, message->title);
	run->error = arena_strdup(arena, message->error);
	run->key_version = message->key_version;
	run->kind = (enum run_kind)message->kind;
	run->outcome = (enum run_outcome)message->outcome;
	run->started_at = WIRE_TIME(message, started_at_ms);
	run->duration = WIRE_TIME(message, duration_ms);
	run->resolution = WIRE_TIME(message, resolution_ms);
	run->first_line = message->first_line;
	run->naming = message->naming;
	run->widened = message->widened_ms;
	add_lists(arena, run, message);
	*out = run;
	return run_check(run, err);
}

int
run_decode(struct arena *arena, struct str frame, struct run **run, struct err *err)
{
	struct arena *scratch = arena_open();
	const Wire__Run *message = wire_unpack_zstd(scratch, &wire__run__descriptor, frame, err);
	int result = message ? run_from_message(arena, message, run, err) : -1;

	arena_close(scratch);
	return result;
}

static bool
spread_from_message(const Wire__Spread *message, struct spread *spread)
{
	*spread = (struct spread){message->count, WIRE_TIME(message, fastest_ms),
	                          WIRE_TIME(message, slowest_ms), WIRE_TIME(message, deviation_ms)};
	return MIN(message->fastest_ms, MIN(message->slowest_ms, message->deviation_ms)) >= 0 &&
	       MAX(message->fastest_ms, MAX(message->slowest_ms, message->deviation_ms)) <=
	               2 * MSEC_LONGEST;
}

static bool
pattern_from_message(struct arena *arena, const Wire__Pattern *message, struct pattern *pattern)
{
	size_t count = message->n_steps_ms / WIRE_PLACING_TIMES;
	struct placing *steps = ARENA_ARRAY(arena, struct placing, count);
	const int64_t *next = message->steps_ms;
	bool valid = message->has_duration_ms &&
	             MIN(message->duration_ms, message->outside_ms) >= 0 &&
	             MAX(message->duration_ms, message->outside_ms) <= MSEC_LONGEST;

	for (struct placing *step = steps; step < steps + count; step++) {
		msec *times[WIRE_PLACING_TIMES] = {&step->start, &step->duration, &step->pause,
		                                   &step->own};

		for (size_t i = 0; i < COUNT_OF(times); i++, next++) {
			valid &= *next >= -1 && *next <= MSEC_LONGEST;
			*times[i] = *next < 0 ? MSEC_UNKNOWN : *next;
		}
	}
	*pattern = (struct pattern){steps, message->duration_ms, WIRE_TIME(message, outside_ms)};
	return valid;
}

static int
baseline_from_message(struct arena *arena, const Wire__Baseline *message, struct baseline *baseline,
                      struct err *err)
{
	struct spread *spreads;
	struct run *usual;
	bool valid;

	if (!message->usual || !message->wall || message->n_steps != message->usual->n_steps ||
	    (message->pattern &&
	     message->pattern->n_steps_ms != message->n_steps * WIRE_PLACING_TIMES))
		return err_set(err, ERR_INVALID, "the baseline is incomplete");
	if (run_from_message(arena, message->usual, &usual, err) < 0)
		return -1;
	spreads = ARENA_ARRAY(arena, struct spread, message->n_steps);
	*baseline = (struct baseline){
		.run_count = message->run_count, .usual = usual, .steps = spreads};
	valid = spread_from_message(message->wall, &baseline->wall);
	for (size_t i = 0; i < message->n_steps; i++)
		valid &= spread_from_message(message->steps[i], &spreads[i]);
	if (message->pattern)
		valid &= pattern_from_message(arena, message->pattern, &baseline->pattern);
	return valid ? 0 : err_set(err, ERR_INVALID, "a time in the baseline is out of range");
}

int
baseline_decode(struct arena *arena, struct str frame, struct baseline **baseline, struct err *err)
{
	struct arena *scratch = arena_open();
	const Wire__Baseline *message =
		wire_unpack_zstd(scratch, &wire__baseline__descriptor, frame, err);
	int result;

	*baseline = ARENA_NEW(arena, struct baseline);
	result = message ? baseline_from_message(arena, message, *baseline, err) : -1;
	arena_close(scratch);
	return result;
}
