#include "core/profile/what_if.h"

#include <math.h>

enum {
	MOST_WISHES = 100,
	MOST_PERCENT = 100000,
};

static int
find_step(const struct run *run, const char *key, const struct step **found, struct err *err)
{
	*found = run_find_step(run, key);
	if (*found)
		return 0;
	VEC_EACH(step, &run->steps) {
		if (!strstr(step->key, key))
			continue;
		if (*found)
			return err_set(err, ERR_INVALID,
			               "'%s' is part of several keys, such as '%s' and '%s'", key,
			               (*found)->key, step->key);
		*found = step;
	}
	return *found ? 0 : err_set(err, ERR_NOT_FOUND, "the run has no step '%s'", key);
}

/* Unknown if the text is no time. */
static msec
wished_time(struct str text, msec now)
{
	int sign = str_take(&text, "-") ? -1 : str_take(&text, "+");
	bool is_share = str_take_suffix(&text, "%");
	msec time;

	if (!(is_share ? msec_take_seconds : msec_take_duration)(&text, &time) || text.len > 0 ||
	    (is_share && time > MOST_PERCENT * SECOND))
		return MSEC_UNKNOWN;
	if (is_share)
		time = llround((double)now * (double)time / (100.0 * SECOND));
	return MIN(sign == 0 ? time : now + sign * time, MSEC_LONGEST);
}

static int
read_wish(struct arena *arena, const struct run *run, const char *wish, struct supposition *change,
          struct err *err)
{
	struct str key = str_of(wish), time = {0};
	const struct step *step;

	if (!str_take_last(&key, "=", &time) || key.len == 0 || !msec_known(wished_time(time, 0)))
		return err_set(err, ERR_INVALID,
		               "'%s' is no what-if; write KEY=-8s, KEY=+1m, KEY=30s or KEY=50%%",
		               wish);
	if (find_step(run, arena_str(arena, key), &step, err) < 0)
		return -1;
	if (!msec_known(step->duration) || step->background)
		return err_set(err, ERR_INVALID, "'%s' %s", step->key,
		               step->background ? "is periodic work, and no part of the run"
		                                : "has no time in this run");
	*change = (struct supposition){step, wished_time(time, step->duration)};
	if (change->duration < 0)
		return err_set(err, ERR_INVALID, "'%s' took only %s", step->key,
		               msec_format(step->duration).text);
	return 0;
}

int
what_if_ask(struct arena *arena, const struct profile *profile, const text_list *wishes,
            const struct what_if **answer, struct err *err)
{
	const struct run *run = profile->run;
	struct what_if *result = ARENA_NEW(arena, struct what_if);
	struct rerun *rerun;
	msec *growth;

	*answer = NULL;
	if (wishes->count == 0)
		return 0;
	if (wishes->count > MOST_WISHES)
		return err_set(err, ERR_LIMIT, "a what-if changes at most %d steps", MOST_WISHES);
	if (!msec_known(run->duration))
		return err_set(err, ERR_INVALID,
		               "a what-if needs a wall time, and this log has no clock; use "
		               "`lapwing run`");
	growth = ARENA_ARRAY(arena, msec, run->steps.count);
	VEC_EACH(wish, wishes) {
		struct supposition *change = VEC_PUSH(arena, &result->changes);

		if (read_wish(arena, run, *wish, change, err) < 0)
			return -1;
		growth[change->step - run->steps.items] = change->duration - change->step->duration;
	}
	rerun = rerun_open(arena, profile);
	result->wall_time = rerun_wall_time(rerun, growth);
	result->next_key = rerun_next_limit(rerun, growth);
	*answer = result;
	return 0;
}
