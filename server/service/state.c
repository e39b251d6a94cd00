#include "server/service/state.h"

#include <xxhash.h>

#include "core/diff/baseline.h"
#include "server/service/history.h"
#include "server/service/saved_tracks.h"

enum {
	RUNS_BETWEEN_SAVES = 32,
};

static int
list_bodies(const struct series_state *state, struct body_filter filter, body_list *bodies,
            struct err *err)
{
	filter.kind = state->request.kind;
	filter.until = state->request.until;
	return store_list_bodies(state->call->store, state->arena, state->request.series, filter,
	                         bodies, err);
}

/* Skips the older runs that the newer ones would push out of the tracks. */
static int
add_runs(const struct series_state *state, struct tracks *tracks, const body_list *bodies,
         size_t from, struct err *err)
{
	const struct kept_series *kept = state->kept;
	size_t first = bodies->count;
	int result = 0;

	for (int64_t steps = 0;
	     first > from && (steps += bodies->items[first - 1].step_count) <= TRACKS_MAX_STEPS;)
		first--;
	for (size_t i = tracks->column_count ? from : first; i < bodies->count && result == 0;
	     i++) {
		struct body_ref body = bodies->items[i].body;
		struct arena *scratch = arena_open();
		struct run *run;

		if (kept->judged && body_ref_same(body, kept->judged_body)) {
			tracks_add(tracks, kept->judged);
		} else {
			result = history_load_body(state->call, scratch, body, &run, err);
			if (run)
				tracks_add(tracks, observe(scratch, run, body.number));
		}
		arena_close(scratch);
	}
	return result;
}

static void
start_anew(struct series_state *state)
{
	struct kept_series *kept = state->kept;

	kept_series_clear(kept);
	kept->epoch = state->request.series->epoch;
	kept->newest.series_id = state->request.series->id;
	kept->recent =
		tracks_open(state->request.key_version, series_readings_kept(&state->policy));
}

static bool
fits(const struct series_state *state)
{
	const struct kept_series *kept = state->kept;

	return kept->recent && kept->epoch == state->request.series->epoch &&
	       kept->newest.number < state->request.until &&
	       kept->recent->key_version == state->request.key_version &&
	       kept->recent->kept == series_readings_kept(&state->policy);
}

/* From memory, or else from the saved tracks; then the runs that came since are added. */
static int
load_recent(struct series_state *state, struct err *err)
{
	struct kept_series *kept = state->kept;
	struct body_filter filter = {.limit = TRACKS_MAX_RUNS};
	bool continues;
	body_list bodies;
	struct str saved;

	if (!fits(state)) {
		start_anew(state);
		if (store_read_tracks(state->call->store, state->arena, state->request.series,
		                      state->request.kind, &saved, err) < 0)
			return -1;
		saved_tracks_decode(saved, state->request.until, kept);
	}
	filter.from = kept->newest.number;
	if (list_bodies(state, filter, &bodies, err) < 0)
		return -1;
	/* The newest run in memory may belong to a transaction that was lost. */
	continues = bodies.count > 0 && body_ref_same(bodies.items[0].body, kept->newest);
	if (!continues && filter.from > 0) {
		start_anew(state);
		filter.from = 0;
		if (list_bodies(state, filter, &bodies, err) < 0)
			return -1;
	}
	if (add_runs(state, kept->recent, &bodies, continues, err) < 0)
		return -1;
	kept->unsaved += bodies.count - continues;
	kept->newest = bodies.count ? bodies.items[bodies.count - 1].body : kept->newest;
	return 0;
}

static uint64_t
hash_numbers(const number_list *numbers)
{
	return numbers->count ? XXH3_64bits(numbers->items, numbers->count * sizeof(int64_t)) : 0;
}

static int
list_pins(struct series_state *state, body_list *bodies, struct err *err)
{
	const number_list *then = state->request.pins;

	*bodies = (body_list){0};
	if (!then)
		return list_bodies(state,
		                   (struct body_filter){.limit = MAX_BASELINE_RUNS, .pinned = true},
		                   bodies, err);
	VEC_EACH(number, then) {
		struct run_record *record;

		if (store_find_run(state->call->store, state->arena, state->request.series, *number,
		                   &record, err) < 0)
			return -1;
		if (record && !record->damaged)
			*VEC_PUSH(state->arena, bodies) =
				(struct body_entry){record->body, record->summary.step_count};
	}
	return 0;
}

static int
load_pinned(struct series_state *state, struct err *err)
{
	struct kept_series *kept = state->kept;
	body_list bodies;

	if (list_pins(state, &bodies, err) < 0)
		return -1;
	VEC_EACH(entry, &bodies)
		*VEC_PUSH(state->arena, &state->pins) = entry->body.number;
	if (kept->pins_hash == hash_numbers(&state->pins))
		return 0;
	tracks_close(kept->pinned);
	kept->pinned =
		bodies.count ? tracks_open(state->request.key_version, MAX_BASELINE_RUNS) : NULL;
	kept->pins_hash = hash_numbers(&state->pins);
	return kept->pinned ? add_runs(state, kept->pinned, &bodies, 0, err) : 0;
}

static int
load_trial(struct series_state *state, struct err *err)
{
	body_list bodies;

	if (str_of(state->request.trial).len == 0)
		return 0;
	state->earlier = tracks_open(state->request.key_version, TRIAL_RUNS);
	if (list_bodies(state,
	                (struct body_filter){.limit = TRIAL_RUNS, .trial = state->request.trial},
	                &bodies, err) < 0)
		return -1;
	return add_runs(state, state->earlier, &bodies, 0, err);
}

static int
load_changes(struct series_state *state, struct err *err)
{
	const struct tracks *recent = state->kept->recent;
	struct body_filter filter = {state->request.kind, state->request.until - DISMISSAL_RUNS,
	                             state->request.until, .pinned = state->pins.count > 0};

	filter.from = recent->column_count ? MIN(filter.from, recent->columns[0].run) : filter.from;
	state->series = (struct series){&state->policy, recent, state->kept->pinned};
	return store_read_changes(state->call->store, state->arena, state->request.series, filter,
	                          &state->series.alerts, &state->series.changes, err);
}

int
state_open(struct call *call, struct state_request request, struct series_state *state,
           struct err *err)
{
	const struct series_record *series = request.series;
	bool past = request.until <= series->last_number;

	*state =
		(struct series_state){call, arena_open(), request,
	                              track_cache_take(call->cache, series->id, request.kind, past),
	                              settings_policy(call->arena, call->settings, series->name)};
	/* A reader's view of the database can be older than the cache; the writer's cannot. */
	if (!past && !call->writes && state->kept->epoch == series->epoch &&
	    state->kept->newest.number >= request.until) {
		state->overtaken = request.only_if_latest;
		if (state->overtaken)
			return 0;
		track_cache_return(call->cache, state->kept);
		state->kept = track_cache_take(call->cache, series->id, request.kind, true);
	}
	if (load_recent(state, err) < 0 || load_pinned(state, err) < 0) {
		kept_series_clear(state->kept);
		return -1;
	}
	return load_trial(state, err) < 0 ? -1 : load_changes(state, err);
}

static int
load_newest(struct call *call, const struct series_record *series, struct body_filter filter,
            struct run **run, struct err *err)
{
	body_list bodies;

	while (!*run) {
		if (store_list_bodies(call->store, call->arena, series, filter, &bodies, err) < 0)
			return -1;
		if (bodies.count == 0)
			return 0;
		if (history_load_body(call, call->arena, bodies.items[0].body, run, err) < 0)
			return -1;
		filter.until = bodies.items[0].body.number;
	}
	return 0;
}

int
state_open_latest(struct call *call, const struct series_record *series, enum run_kind first_kind,
                  struct series_state *state, struct err *err)
{
	struct run *run = NULL;

	*state = (struct series_state){call};
	/* The newest run says which rules the series' keys follow now. */
	for (enum run_kind kind = first_kind; kind < RUN_KIND_COUNT && !run; kind++) {
		struct body_filter counted = {kind, 0, INT64_MAX, 1},
				   pinned = {kind, 0, INT64_MAX, 1, true};

		if (load_newest(call, series, counted, &run, err) < 0 ||
		    load_newest(call, series, pinned, &run, err) < 0)
			return -1;
	}
	return state_open(call,
	                  (struct state_request){series, run ? run->kind : first_kind,
	                                         run ? run->key_version : 0,
	                                         series->last_number + 1},
	                  state, err);
}

void
state_close(struct series_state *state)
{
	if (state->kept)
		track_cache_return(state->call->cache, state->kept);
	tracks_close(state->earlier);
	arena_close(state->arena);
}

void
state_keep_judged(struct series_state *state, struct arena *arena, const struct observation *seen,
                  struct body_ref body)
{
	struct kept_series *kept = state->kept;

	arena_close(kept->judged_arena);
	kept->judged_arena = arena;
	kept->judged = seen;
	kept->judged_body = body;
}

struct str
state_to_save(struct series_state *state)
{
	struct kept_series *kept = state->kept;

	/* Large runs fill the tracks with fewer. */
	if (kept->unsaved < RUNS_BETWEEN_SAVES &&
	    (kept->unsaved == 0 || kept->recent->column_count == 0 ||
	     (int64_t)kept->unsaved * kept->recent->columns[0].steps < TRACKS_MAX_STEPS / 4))
		return (struct str){0};
	kept->unsaved = 0;
	return saved_tracks_encode(state->call->arena, kept);
}

/* Tracks can hold a run that was damaged since. Until that is marked, the newest stands in. */
static int
load_model(struct series_state *state, struct run **model, struct err *err)
{
	const struct tracks *tracks =
		state->series.pinned ? state->series.pinned : state->series.recent;
	int64_t number = usual_model_run(&state->series);
	size_t untried = tracks->column_count;

	for (*model = NULL; number && !*model;
	     number = untried ? tracks->columns[--untried].run : 0) {
		if (history_load_number(state->call, state->arena, state->request.series, number,
		                        model, err) < 0)
			return -1;
	}
	return 0;
}

int
state_compare_model(struct series_state *state, const struct comparison **comparison,
                    struct err *err)
{
	struct run *model;

	if (load_model(state, &model, err) < 0)
		return -1;
	*comparison =
		model ? usual_compare(state->arena, &state->series, model, state->request.until)
		      : NULL;
	return 0;
}

/* It is kept as a copy, since a baseline points into all of its runs. */
static int
make_shape(struct series_state *state, struct arena *scratch, const number_list *numbers,
           struct err *err)
{
	struct kept_series *kept = state->kept;
	VEC(const struct run *) runs = {0};

	VEC_EACH(number, numbers) {
		struct run *run;

		if (history_load_number(state->call, scratch, state->request.series, *number, &run,
		                        err) < 0)
			return -1;
		if (run)
			*VEC_PUSH(scratch, &runs) = run;
	}
	arena_close(kept->shape_arena);
	kept->shape_arena = arena_open();
	kept->shape = runs.count
	                      ? baseline_copy(kept->shape_arena,
	                                      baseline_from_runs(scratch, runs.items, runs.count))
	                      : NULL;
	kept->shape_hash = hash_numbers(numbers);
	return 0;
}

int
state_baseline(struct series_state *state, const struct transition *transition,
               struct baseline **baseline, struct err *err)
{
	const struct comparison *comparison = transition ? transition->comparison : NULL;
	number_list numbers;
	int result = 0;

	*baseline = NULL;
	if (!comparison && state_compare_model(state, &comparison, err) < 0)
		return -1;
	if (!comparison)
		return 0;
	numbers = usual_shape_runs(comparison);
	if (numbers.count > 0 && state->kept->shape_hash != hash_numbers(&numbers)) {
		struct arena *scratch = arena_open();

		result = make_shape(state, scratch, &numbers, err);
		arena_close(scratch);
	}
	if (result < 0)
		return -1;
	*baseline = usual_baseline(comparison, numbers.count ? state->kept->shape : NULL);
	if (!transition || !transition->comparison)
		usual_add_other_steps(comparison, *baseline);
	return 0;
}
