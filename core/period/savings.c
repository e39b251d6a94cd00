#include "core/period/savings.h"

#include "core/profile/rerun.h"
#include "core/stats/spread.h"

enum {
	/* Halving a step saves at most half of it, so only a run's longest critical ones are tried.
	 */
	MOST_TRIED = 12,
	MOST_IN_SERIES = 5,
	/* A saving below this share of the run is not worth a row. */
	LEAST_SHARE_DIVISOR = 200,
};

struct step_tally {
	const char *key;
	const char *next_key; /* in the latest run where it was tried */
	int64_t runs;
	msec low, high; /* sums of what was saved */
	VEC(msec) times;
};

static struct step_tally *
tally_of(struct savings_tally *tally, const char *key)
{
	struct step_tally **slot =
		(struct step_tally **)map_slot(tally->arena, &tally->by_key, str_of(key));

	if (!*slot) {
		*slot = *VEC_PUSH(tally->arena, &tally->steps) =
			ARENA_NEW(tally->arena, struct step_tally);
		(*slot)->key = arena_strdup(tally->arena, key);
	}
	return *slot;
}

static void
try_halving(struct savings_tally *tally, struct arena *scratch, const struct profile *profile)
{
	const struct run *run = profile->run;
	struct rerun *rerun = rerun_open(scratch, profile);
	msec *growth = ARENA_ARRAY(scratch, msec, run->steps.count);
	size_t tried = 0;

	VEC_EACH(index, &profile->longest) {
		const struct step *step = &run->steps.items[*index];
		msec half = profile->timings[*index].own / 2;
		struct step_tally *own;
		struct time_range wall;

		if (tried == MOST_TRIED || half * LEAST_SHARE_DIVISOR <= run->duration)
			break;
		if (step->manual || (!profile->timings[*index].critical && msec_known(step->start)))
			continue;
		own = tally_of(tally, step->key);
		growth[*index] = -half;
		wall = rerun_wall_time(rerun, growth);
		own->low += MIN(MAX(run->duration - wall.high, 0), half);
		own->high += MIN(MAX(run->duration - wall.low, 0), half);
		if (!own->next_key)
			own->next_key = arena_strdup(tally->arena, rerun_next_limit(rerun, growth));
		growth[*index] = 0;
		tried++;
	}
}

void
savings_add_run(struct savings_tally *tally, const struct run *run)
{
	struct arena *scratch = arena_open();

	tally->runs++;
	VEC_EACH(step, &run->steps) {
		struct step_tally *own = step_is_work(step) ? tally_of(tally, step->key) : NULL;

		if (own)
			own->runs++;
		if (own && tally->with_medians && step_is_timed_in_full(step))
			*VEC_PUSH(tally->arena, &own->times) = step->duration;
	}
	try_halving(tally, scratch, profile_run(scratch, run));
	arena_close(scratch);
}

static int
compare_savings(const void *left, const void *right)
{
	const struct saving *a = left, *b = right;
	int order = strcmp(a->series, b->series);

	return saving_total(a) != saving_total(b) ? COMPARE(saving_total(b), saving_total(a))
	       : order                            ? order
	                                          : strcmp(a->key, b->key);
}

void
savings_report(const struct savings_tally *tally, struct arena *arena, const char *series,
               int64_t timed, struct period_report *report)
{
	VEC(struct saving) all = {0};

	VEC_EACH(item, &tally->steps) {
		const struct step_tally *step = *item;

		if (step->high > 0 && step->runs > 0)
			*VEC_PUSH(tally->arena, &all) = (struct saving){
				series,
				step->key,
				step->next_key,
				(step->runs * timed + tally->runs / 2) / tally->runs,
				step->low / step->runs,
				step->high / step->runs};
	}
	VEC_SORT(&all, compare_savings);
	for (size_t i = 0; i < MIN(all.count, MOST_IN_SERIES); i++) {
		struct saving *saving = VEC_PUSH(arena, &report->savings);

		*saving = all.items[i];
		saving->key = arena_strdup(arena, saving->key);
		saving->next_key = arena_strdup(arena, saving->next_key);
	}
}

void
savings_lay_beside(const struct savings_tally *tally, struct arena *arena, struct map *rows,
                   struct period_report *report)
{
	VEC_EACH(item, &tally->steps) {
		struct step_tally *step = *item;
		size_t **place;

		if (step->times.count == 0)
			continue;
		place = (size_t **)map_slot(arena, rows, str_of(step->key));
		if (!*place) {
			struct step_medians row = {arena_strdup(arena, step->key)};

			for (size_t i = 0; i < COUNT_OF(row.medians); i++)
				row.medians[i] = MSEC_UNKNOWN;
			*place = arena_copy(arena, &report->steps.count, 1, sizeof(size_t));
			*VEC_PUSH(arena, &report->steps) = row;
		}
		report->steps.items[**place].medians[report->series.count - 1] =
			median_of(step->times.items, step->times.count);
	}
}

/* A step that only one series has differs by all of its time. */
static msec
difference(const struct step_medians *row)
{
	msec least = MSEC_UNKNOWN, most = 0;
	size_t known = 0;

	for (size_t i = 0; i < COUNT_OF(row->medians); i++) {
		least = msec_min(least, row->medians[i]);
		most = msec_max(most, row->medians[i]);
		known += msec_known(row->medians[i]);
	}
	return known > 1 ? most - least : most;
}

static int
compare_rows(const void *left, const void *right)
{
	const struct step_medians *a = left, *b = right;

	return difference(a) != difference(b) ? COMPARE(difference(b), difference(a))
	                                      : strcmp(a->key, b->key);
}

void
savings_rank(struct period_report *report)
{
	VEC_SORT(&report->savings, compare_savings);
	VEC_SORT(&report->steps, compare_rows);
	report->steps.count = MIN(report->steps.count, SIDE_BY_SIDE_MAX_STEPS);
}
