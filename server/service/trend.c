/* The time of one step, or of the whole run, across a series. */
#include "server/service/history.h"

/* Sets `found` if any run has the step, and notes a few keys that contain `trend->key`. */
static int
fill_points(struct call *call, struct trend *trend, bool *found, text_list *similar,
            struct err *err)
{
	struct series_record series;

	if (history_find_series(call, ROLE_READ, trend->series, &series, err) < 0)
		return -1;
	VEC_EACH(point, &trend->points) {
		struct step step;

		if (history_find_step(call, &series, point->run.number, trend->key, &step, similar,
		                      err) < 0)
			return -1;
		point->duration = step.duration;
		point->finished = step.outcome == STEP_OK && !step.lower_bound;
		*found |= step.key != NULL;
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
