/* Runs and baselines as messages. A field at its default is left out, to keep them small. */
#include "proto/run.h"

_Static_assert((int)WIRE__RUN_OUTCOME__RUN_INCOMPLETE == RUN_OUTCOME_COUNT - 1, "run outcomes");
_Static_assert((int)WIRE__RUN__KIND__AUXILIARY == RUN_KIND_COUNT - 1, "run kinds");
_Static_assert((int)WIRE__STEP__OUTCOME__SKIPPED == STEP_OUTCOME_COUNT - 1, "step outcomes");

static uint32_t
position_of(int32_t index)
{
	return (uint32_t)(index + 1);
}

static Wire__Step *
step_to_message(struct arena *arena, const struct step *step)
{
	Wire__Step *message = WIRE_NEW(arena, step);

	message->key = wire_text(step->key);
	message->error = wire_text(step->error);
	message->lock = wire_text(step->lock);
	message->name = wire_text(step->name);
	WIRE_SET_IF(step->parent != NO_STEP, message, parent, position_of(step->parent));
	WIRE_SET_TIME(message, start_ms, step->start);
	WIRE_SET_TIME(message, duration_ms, step->duration);
	WIRE_SET_TIME(message, wait_ms, step->wait);
	WIRE_SET_IF(step->resolution != 1, message, resolution_ms, step->resolution);
	WIRE_SET_IF(step->attempts != 1, message, attempts, step->attempts);
	WIRE_SET_IF(step->line, message, line, step->line);
	WIRE_SET_IF(step->source, message, source, step->source);
	WIRE_SET_IF(step->outcome != STEP_OK, message, outcome, (Wire__Step__Outcome)step->outcome);
	WIRE_SET_IF(step->lower_bound, message, lower_bound, true);
	WIRE_SET_IF(step->group, message, group, true);
	WIRE_SET_IF(step->background, message, background, true);
	message->tool = wire_text(step->tool);
	WIRE_SET_IF(step->tool && step->key_version != 1, message, key_version, step->key_version);
	WIRE_SET_IF(step->end_line, message, end_line, step->end_line);
	WIRE_SET_IF(step->continuous, message, continuous, true);
	WIRE_SET_IF(step->manual, message, manual, true);
	WIRE_SET_IF(step->once_unnamed, message, once_unnamed, true);
	return message;
}

static Wire__Note *
note_to_message(struct arena *arena, const struct note *note)
{
	Wire__Note *message = WIRE_NEW(arena, note);

	message->text = wire_text(note->text);
	WIRE_SET_TIME(message, at_ms, note->at);
	WIRE_SET_IF(note->step != NO_STEP, message, step, position_of(note->step));
	WIRE_SET_IF(note->line, message, line, note->line);
	WIRE_SET_IF(note->count != 1, message, count, note->count);
	return message;
}

static void
add_lists(struct arena *arena, Wire__Run *message, const struct run *run)
{
	message->steps = ARENA_ARRAY(arena, Wire__Step *, run->steps.count);
	VEC_EACH(step, &run->steps)
		message->steps[message->n_steps++] = step_to_message(arena, step);
	message->edges = ARENA_ARRAY(arena, uint32_t, 2 * run->edges.count);
	VEC_EACH(edge, &run->edges) {
		message->edges[message->n_edges++] = position_of(edge->step);
		message->edges[message->n_edges++] = position_of(edge->needs);
	}
	message->notes = ARENA_ARRAY(arena, Wire__Note *, run->notes.count);
	VEC_EACH(note, &run->notes)
		message->notes[message->n_notes++] = note_to_message(arena, note);
	message->labels = ARENA_ARRAY(arena, Wire__Label *, run->labels.count);
	VEC_EACH(label, &run->labels) {
		Wire__Label *pair = WIRE_NEW(arena, label);

		pair->name = wire_text(label->name);
		pair->value = wire_text(label->value);
		message->labels[message->n_labels++] = pair;
	}
	message->n_sources = run->sources.count;
	message->sources = (char **)run->sources.items;
	message->n_warnings = run->warnings.count;
	message->warnings = (char **)run->warnings.items;
}

Wire__Run *
run_to_message(struct arena *arena, const struct run *run)
{
	Wire__Run *message = WIRE_NEW(arena, run);

	message->format = wire_text(run->format);
	message->title = wire_text(run->title);
	message->error = wire_text(run->error);
	WIRE_SET(message, key_version, run->key_version);
	WIRE_SET(message, kind, (Wire__Run__Kind)run->kind);
	WIRE_SET(message, outcome, (Wire__RunOutcome)run->outcome);
	WIRE_SET_TIME(message, started_at_ms, run->started_at);
	WIRE_SET_TIME(message, duration_ms, run->duration);
	WIRE_SET_TIME(message, resolution_ms, run->resolution);
	WIRE_SET_IF(run->first_line, message, first_line, run->first_line);
	WIRE_SET_IF(run->naming, message, naming, run->naming);
	WIRE_SET_IF(run->widened, message, widened_ms, run->widened);
	add_lists(arena, message, run);
	return message;
}

int
run_encode(struct arena *arena, const struct run *run, struct str *frame, struct err *err)
{
	struct arena *scratch = arena_open();
	int result = wire_pack_zstd(arena, &run_to_message(scratch, run)->base, WIRE_TO_KEEP, frame,
	                            err);

	arena_close(scratch);
	return result;
}

static Wire__Spread *
spread_to_message(struct arena *arena, const struct spread *spread)
{
	Wire__Spread *message = WIRE_NEW(arena, spread);

	WIRE_SET(message, count, spread->count);
	WIRE_SET_TIME(message, fastest_ms, spread->fastest);
	WIRE_SET_TIME(message, slowest_ms, spread->slowest);
	WIRE_SET_TIME(message, deviation_ms, spread->deviation);
	return message;
}

static Wire__Pattern *
pattern_to_message(struct arena *arena, const struct pattern *pattern, size_t count)
{
	Wire__Pattern *message = WIRE_NEW(arena, pattern);

	message->steps_ms = ARENA_ARRAY(arena, int64_t, count * WIRE_PLACING_TIMES);
	for (const struct placing *step = pattern->steps; step < pattern->steps + count; step++) {
		msec times[WIRE_PLACING_TIMES] = {step->start, step->duration, step->pause,
		                                  step->own};

		for (size_t i = 0; i < COUNT_OF(times); i++)
			message->steps_ms[message->n_steps_ms++] = msec_max(times[i], -1);
	}
	WIRE_SET_TIME(message, duration_ms, pattern->duration);
	WIRE_SET_TIME(message, outside_ms, pattern->outside);
	return message;
}

int
baseline_encode(struct arena *arena, const struct baseline *baseline, struct str *frame,
                struct err *err)
{
	struct arena *scratch = arena_open();
	Wire__Baseline *message = WIRE_NEW(scratch, baseline);
	int result;

	WIRE_SET(message, run_count, baseline->run_count);
	message->usual = run_to_message(scratch, baseline->usual);
	message->wall = spread_to_message(scratch, &baseline->wall);
	message->n_steps = baseline->usual->steps.count;
	message->steps = ARENA_ARRAY(scratch, Wire__Spread *, message->n_steps);
	for (size_t i = 0; i < message->n_steps; i++)
		message->steps[i] = spread_to_message(scratch, &baseline->steps[i]);
	if (baseline->pattern.steps)
		message->pattern =
			pattern_to_message(scratch, &baseline->pattern, message->n_steps);
	result = wire_pack_zstd(arena, &message->base, WIRE_TO_PASS, frame, err);
	arena_close(scratch);
	return result;
}
