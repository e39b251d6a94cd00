/* The time of one step, or of the whole run, across a series. */
#include "server/service/history.h"

static void
note_similar_keys(struct call *call, const struct run *run, const char *part, text_list *keys)
{
	VEC_EACH(step, &run->steps) {
		bool listed = keys->count >= 3 || !strstr(step->key, part);

		VEC_EACH(key, keys)
			listed = listed || strcmp(*key, step->key) == 0;
		if (!listed)
			*VEC_PUSH(call->arena, keys) = arena_strdup(call->arena, step->key);
	}
}

/* Sets `found` if any run has the step, and notes a few keys that contain `trend->key`. */
static int
fill_points(struct call *call, struct trend *trend, bool *found, text_list *similar,
            struct err *err)
{
	VEC_EACH(point, &trend->points) {
		const struct step *step;
		const struct run *run;

		if (history_load_alone(call, trend->series, point->run.number, &run, err) < 0)
			return -1;
		step = run_find_step(run, trend->key);
		point->duration = step ? step->duration : MSEC_UNKNOWN;
		point->finished = step && step->outcome == STEP_OK && !step->lower_bound;
		*found |= step != NULL;
		if (!*found)
			note_similar_keys(call, run, trend->key, similar);
	}
	return 0;
}

int
service_get_trend(struct call *call, const char *name, const char *key, struct paging page,
                  struct trend *out, struct err *err)
{
	text_list similar = {0};
	struct run_page runs;
	bool found = false;

	if (service_list_runs(call, name, page, &runs, err) < 0)
		return -1;
	*out = (struct trend){.series = name, .key = key, .next = runs.next};
	VEC_EACH(run, &runs.runs)
		*VEC_PUSH(call->arena, &out->points) = (struct trend_point){
			*run, run->duration, run->outcome == RUN_OK && run->step_count > 0};
	if (!key)
		return 0;
	if (fill_points(call, out, &found, &similar, err) < 0)
		return -1;
	/* A later page may well lie after the step was removed. */
	if (found || (page.after > 0 && similar.count == 0))
		return 0;
	if (similar.count == 0)
		return err_set(err, ERR_NOT_FOUND,
		               "none of these runs has the step '%s'; see `lapwing show --steps "
		               "%s@latest`",
		               key, name);
	if (similar.count > 1)
		return err_set(err, ERR_INVALID,
		               "'%s' is part of several keys, such as '%s' and '%s'", key,
		               similar.items[0], similar.items[1]);
	out->key = similar.items[0];
	return fill_points(call, out, &found, &similar, err);
}
