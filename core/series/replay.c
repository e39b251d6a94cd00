#include "core/series/replay.h"

struct series
replay_state(struct arena *arena, struct replay *replay, enum run_kind kind)
{
	const struct replayed_kind *kept = &replay->kinds[kind];
	struct series series = {replay->policy, kept->recent, kept->pinned,
	                        .changes = kept->changes};

	VEC_EACH(alert, &replay->alerts) {
		if (alert->run_kind == kind)
			*VEC_PUSH(arena, &series.alerts) = *alert;
	}
	return series;
}

void
replay_keep(struct replay *replay, enum run_kind kind, struct transition *t)
{
	struct replayed_kind *kept = &replay->kinds[kind];

	VEC_EACH(update, &t->updates) {
		struct alert *alert = &t->next.alerts.items[update->alert];

		if (alert->id < 0) {
			VEC_PUSH(replay->arena, &replay->alerts);
			series_name_changes(&t->next, alert->id, (int64_t)replay->alerts.count);
			alert->id = (int64_t)replay->alerts.count;
		}
		alert->series = replay->series;
		replay->alerts.items[alert->id - 1] = update->is_news
		                                              ? alert_copy(replay->arena, alert)
		                                              : replay->alerts.items[alert->id - 1];
		replay->alerts.items[alert->id - 1].current = alert->current;
		replay->alerts.items[alert->id - 1].current_run = alert->current_run;
	}
	for (size_t i = t->first_new_change; i < t->next.changes.count; i++) {
		struct change_point *point = VEC_PUSH(replay->arena, &kept->changes);

		*point = t->next.changes.items[i];
		point->key = arena_strdup(replay->arena, point->key);
	}
}

static void
use_key_rules(struct tracks **tracks, const struct run *run, size_t kept)
{
	if (*tracks && (*tracks)->key_version == run->key_version)
		return;
	tracks_close(*tracks);
	*tracks = tracks_open(run->key_version, kept);
}

enum verdict
replay_add(struct replay *replay, const struct run *run)
{
	struct replayed_kind *kept = &replay->kinds[run->kind];
	struct arena *scratch = arena_open();
	int64_t number = ++replay->runs;
	struct series_event event = {
		SERIES_RUN, number, {run->started_at}, .seen = observe(scratch, run, number)};
	struct transition t;
	struct series series;

	use_key_rules(&kept->recent, run, series_readings_kept(replay->policy));
	use_key_rules(&kept->pinned, run, MAX_BASELINE_RUNS);
	series = replay_state(scratch, replay, run->kind);
	t = series_apply(scratch, &series, &event);
	if (number > replay->pins)
		replay_keep(replay, run->kind, &t);
	else if (run->outcome == RUN_OK)
		t.judgement.verdict = VERDICT_UNKNOWN;
	if (t.counts)
		tracks_add(number > replay->pins ? kept->recent : kept->pinned, event.seen);
	arena_close(scratch);
	return t.judgement.verdict;
}

void
replay_close(struct replay *replay)
{
	for (enum run_kind kind = 0; kind < RUN_KIND_COUNT; kind++) {
		tracks_close(replay->kinds[kind].recent);
		tracks_close(replay->kinds[kind].pinned);
	}
}
