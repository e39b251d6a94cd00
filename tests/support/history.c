#include "tests/support/history.h"

#include "tests/support/sketch.h"

int
open_test_history(void **state)
{
	struct arena *arena = arena_open();
	struct history *history = *state = ARENA_NEW(arena, struct history);

	history->arena = arena;
	history_restart(history, 0, NULL);
	return 0;
}

int
close_test_history(void **state)
{
	struct history *history = *state;

	replay_close(&history->replay);
	arena_close(history->arena);
	return 0;
}

void
history_restart(struct history *history, int count, const char *sketch)
{
	replay_close(&history->replay);
	history->policy = DEFAULT_POLICY;
	history->replay = (struct replay){history->arena, &history->policy, "test"};
	history_add(history, count, sketch);
}

enum verdict
history_add(struct history *history, int count, const char *sketch)
{
	enum verdict verdict = VERDICT_UNKNOWN;

	while (count-- > 0)
		verdict = replay_add(&history->replay, sketch_run(history->arena, sketch));
	return verdict;
}

void
history_act(struct history *history, int64_t alert_id, enum alert_action action)
{
	struct series series = replay_state(history->arena, &history->replay, RUN_DEPLOYMENT);
	struct series_event event = {SERIES_ACT, history->replay.runs, {0, action}, alert_id};
	struct transition transition = series_apply(history->arena, &series, &event);

	replay_keep(&history->replay, RUN_DEPLOYMENT, &transition);
}

const char *
history_alerts(const struct history *history)
{
	const char *text = "";

	VEC_EACH(alert, &history->replay.alerts)
		text = arena_printf(history->arena, "%s%s%s %d-%d %s", text, *text ? ", " : "",
		                    alert->key ? alert->key : "run", (int)alert->first_run,
		                    (int)alert->opened_run, alert_state_name(alert->state));
	return text;
}
