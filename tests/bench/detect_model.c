/* Simulated deployments: 150 steps of five kinds, with outliers and a factor for each run. */
#include <math.h>

#include "tests/bench/detect.h"

enum {
	STEPS = 150,
	POLL_SECONDS = 10,
	SHORTEST_TARGET_SECONDS = 10,
};

#define RUN_DEVIATION 0.05
#define OUTLIER_SHARE 0.02

static const struct kind {
	size_t up_to_percent; /* of the steps are of this kind or an earlier one */
	double shortest;
	double longest;
	bool may_be_exact;
	bool cached;
	bool polled;
} kinds[] = {
	{30, 0.05, 0.9, .may_be_exact = true}, {55, 1, 10},
	{82, 10, 600, .may_be_exact = true},   {92, 10, 200, .cached = true},
	{100, 15, 200, .polled = true},
};

struct model {
	const struct kind *kind;
	double seconds;
	double deviation;
	double miss_share;
	double miss_factor;
	msec resolution;
};

/* SplitMix64, whose streams are unrelated even for neighbouring states. */
double
random_share(uint64_t *state)
{
	uint64_t bits = *state += 0x9e3779b97f4a7c15;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return ldexp((double)((bits ^ (bits >> 31)) >> 11), -53);
}

static double
random_normal(uint64_t *state)
{
	double radius = sqrt(-2 * log1p(-random_share(state)));

	return radius * sin(2 * M_PI * random_share(state));
}

static double
random_scale(uint64_t *state, double least, double most)
{
	return least * pow(most / least, random_share(state));
}

static struct model
draw_model(uint64_t *state, size_t step)
{
	struct model model = {.kind = kinds};
	double variation = random_scale(state, 0.03, 0.3);

	while ((2 * step + 1) * 50 >= model.kind->up_to_percent * STEPS)
		model.kind++;
	model.deviation = sqrt(log1p(variation * variation));
	model.seconds = random_scale(state, model.kind->shortest, model.kind->longest);
	model.resolution = model.kind->may_be_exact && random_share(state) < 0.5 ? 1 : SECOND;
	model.miss_share = model.kind->cached ? 0.1 + 0.3 * random_share(state) : 0;
	model.miss_factor = random_scale(state, 1.3, 2.5);
	return model;
}

static msec
draw_time(uint64_t *state, const struct model *model, double factor)
{
	double seconds = model->seconds * factor * exp(model->deviation * random_normal(state));

	if (random_share(state) < model->miss_share)
		seconds *= model->miss_factor;
	if (random_share(state) < OUTLIER_SHARE)
		seconds *= random_scale(state, 2, 5);
	if (model->kind->polled)
		seconds = POLL_SECONDS * ceil(seconds / POLL_SECONDS) + 1.5 * random_share(state);
	return llround(seconds * SECOND / (double)model->resolution) * model->resolution;
}

struct table
table_new(struct arena *arena, size_t baseline, size_t later, size_t steps)
{
	return (struct table){baseline,
	                      baseline + later,
	                      steps,
	                      ARENA_ARRAY(arena, const char *, steps),
	                      ARENA_ARRAY(arena, msec, steps),
	                      ARENA_ARRAY(arena, msec, steps * (baseline + later))};
}

struct table
simulate(struct arena *arena, uint64_t seed, size_t baseline, const struct plant *plant,
         size_t *target)
{
	struct table table = table_new(arena, baseline, plant->within, STEPS);
	struct model models[STEPS];
	uint64_t state = seed << 16;

	for (size_t step = 0; step < STEPS; step++) {
		models[step] = draw_model(&state, step);
		table.keys[step] = arena_printf(arena, "step%zu", step);
		table.resolutions[step] = models[step].resolution;
	}
	do
		*target = (size_t)(random_share(&state) * STEPS);
	while (models[*target].seconds < SHORTEST_TARGET_SECONDS);
	for (size_t run = 0; run < table.runs; run++) {
		double age = (double)run - (double)baseline + 1, pace;
		double slowing = age < 1 ? 1 : pow(plant->factor, plant->compounds ? age : 1);

		state = (seed << 16) + 1000 + run - baseline;
		pace = exp(RUN_DEVIATION * random_normal(&state));
		for (size_t step = 0; step < STEPS; step++)
			table.times[step * table.runs + run] = draw_time(
				&state, &models[step],
				plant->every_step || step == *target ? pace * slowing : pace);
	}
	if (plant->every_step)
		*target = WHOLE_RUN;
	return table;
}
