/* Simulated deployments: steps of five kinds, with outliers and a factor for each run. */
#include <math.h>

#include "tests/bench/detect.h"

enum {
	CLOCKLESS_STEPS = 150,
	RESOURCES = 60,
	WORKERS = 10,
	MOST_CHANGED = 6,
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
	const char *key;
	size_t needs[2]; /* earlier steps, or itself for none */
	double weight;   /* how often an incremental run changes it */
};

static const struct kind phase = {0};
/* A script's fixed phases. The last comes after the resources. */
static const struct model phases[] = {
	{&phase, 4, 0.25, .resolution = 1, .key = "checkout"},
	{&phase, 15, 0.2, .resolution = 1, .key = "init"},
	{&phase, 45, 0.1, .resolution = 1, .key = "plan"},
	{&phase, 25, 0.12, .resolution = 1, .key = "smoke test"},
};

struct graph {
	enum shape shape;
	size_t count;
	size_t target;
	struct model models[CLOCKLESS_STEPS];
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
draw_model(uint64_t *state, size_t step, size_t steps)
{
	struct model model = {.kind = kinds};
	double variation = random_scale(state, 0.03, 0.3);

	while ((2 * step + 1) * 50 >= model.kind->up_to_percent * steps)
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

static size_t
random_index(uint64_t *state, size_t count)
{
	return (size_t)(random_share(state) * (double)count);
}

/* Starts each step that has a duration once its needs and a worker allow. Returns the last end. */
static msec
schedule(const struct graph *graph, const msec *durations, msec *starts)
{
	msec now = 0;

	for (size_t i = 0; i < graph->count; i++)
		starts[i] = MSEC_UNKNOWN;
	for (;;) {
		msec next = MSEC_UNKNOWN;
		size_t busy = 0;

		for (size_t i = 0; i < graph->count; i++)
			busy += msec_add(starts[i], durations[i]) > now;
		for (size_t i = 0; i < graph->count; i++) {
			bool ready = msec_known(durations[i]) && !msec_known(starts[i]) &&
			             busy < WORKERS;

			for (size_t at = 0; at < COUNT_OF(graph->models[i].needs); at++) {
				size_t need = graph->models[i].needs[at];

				ready &= need == i || !msec_known(durations[need]) ||
				         (msec_known(starts[need]) &&
				          starts[need] + durations[need] <= now);
			}
			starts[i] = ready ? now : starts[i];
			busy += ready && durations[i] > 0;
			if (msec_add(starts[i], durations[i]) > now)
				next = msec_min(next, starts[i] + durations[i]);
		}
		if (!msec_known(next))
			return now;
		now = next;
	}
}

/* How much a step matters: by its effect on a whole run, or by how often a long one changes. */
static double
importance(const struct graph *graph, size_t step)
{
	msec durations[RESOURCES], starts[RESOURCES];

	if (graph->shape == SHAPE_INCREMENTAL)
		return graph->models[step].seconds >= 30 ? graph->models[step].weight : 0;
	for (size_t i = 0; i < graph->count; i++)
		durations[i] = llround(graph->models[i].seconds * SECOND * (i == step ? 1.5 : 1));
	return (double)schedule(graph, durations, starts);
}

static void
draw_graph(struct arena *arena, uint64_t *state, struct graph *graph)
{
	graph->count = graph->shape == SHAPE_NO_CLOCK ? CLOCKLESS_STEPS : RESOURCES;
	for (size_t i = 0; i < graph->count; i++) {
		size_t place = random_index(state, i + 1);

		graph->models[i] = graph->models[place];
		graph->models[place] = draw_model(state, i, graph->count);
	}
	while (graph->shape == SHAPE_JOB && !graph->models[--graph->count].kind->cached)
		continue;
	if (graph->shape == SHAPE_JOB) {
		graph->models[0] = graph->models[graph->count];
		graph->models[0].seconds = 900;
		graph->count = 1;
	}
	for (size_t i = 0; i < graph->count; i++) {
		struct model *model = &graph->models[i];
		size_t needs = i ? random_index(state, COUNT_OF(model->needs) + 1) : 0;

		model->key = arena_printf(arena, "step%zu", i);
		model->weight = 1 / (double)(1 + random_index(state, RESOURCES));
		for (size_t at = 0; at < COUNT_OF(model->needs); at++)
			model->needs[at] = at < needs ? random_index(state, i) : i;
	}
	while (graph->shape == SHAPE_NO_CLOCK &&
	       graph->models[graph->target = random_index(state, graph->count)].seconds <
	               SHORTEST_TARGET_SECONDS)
		continue;
	for (size_t i = 1; graph->shape != SHAPE_NO_CLOCK && i < graph->count; i++)
		graph->target =
			importance(graph, i) > importance(graph, graph->target) ? i : graph->target;
}

/* A third of the runs change nothing. */
static void
choose_changed(uint64_t *state, const struct graph *graph, bool *changed)
{
	size_t wanted = random_share(state) * 3 < 1 ? 0 : 1 + random_index(state, MOST_CHANGED);

	while (wanted > 0) {
		size_t i = random_index(state, graph->count);

		if (!changed[i] && random_share(state) < graph->models[i].weight) {
			changed[i] = true;
			wanted--;
		}
	}
}

static void
add_step(struct arena *arena, struct run *run, const struct model *model, msec start, msec duration)
{
	struct step *step = run_add_step(arena, run, model->key);

	step->start = start;
	step->duration = duration;
	step->resolution = model->resolution;
	run->duration = msec_max(run->duration, step_end(step));
}

static struct run *
draw_run(struct arena *arena, uint64_t state, const struct graph *graph, double slowing,
         bool every_step)
{
	double pace = exp(RUN_DEVIATION * random_normal(&state)) * (every_step ? slowing : 1);
	msec durations[CLOCKLESS_STEPS], starts[CLOCKLESS_STEPS], from;
	struct run *run = run_new(arena, "simulated");
	bool changed[CLOCKLESS_STEPS] = {0};
	size_t last = COUNT_OF(phases) - 1;

	if (graph->shape == SHAPE_INCREMENTAL)
		choose_changed(&state, graph, changed);
	for (size_t i = 0; i < graph->count; i++) {
		durations[i] = draw_time(&state, &graph->models[i],
		                         i == graph->target && !every_step ? pace * slowing : pace);
		if (graph->shape == SHAPE_INCREMENTAL && !changed[i])
			durations[i] = MSEC_UNKNOWN;
		if (graph->shape == SHAPE_NO_CLOCK)
			add_step(arena, run, &graph->models[i], MSEC_UNKNOWN, durations[i]);
	}
	if (graph->shape == SHAPE_NO_CLOCK)
		return run;
	run->resolution = 1;
	for (size_t i = 0; i < last; i++)
		add_step(arena, run, &phases[i], msec_max(run->duration, 0),
		         draw_time(&state, &phases[i], pace));
	from = run->duration;
	schedule(graph, durations, starts);
	for (size_t i = 0; i < graph->count; i++) {
		if (msec_known(durations[i]))
			add_step(arena, run, &graph->models[i], from + starts[i], durations[i]);
	}
	add_step(arena, run, &phases[last], run->duration, draw_time(&state, &phases[last], pace));
	return run;
}

struct history
simulate(struct arena *arena, enum shape shape, uint64_t seed, const struct plant *plant)
{
	struct history history = {.before = shape == SHAPE_NO_CLOCK ? 30 : 20};
	struct graph graph = {shape};
	uint64_t state = seed << 16;

	draw_graph(arena, &state, &graph);
	history.target = plant->every_step ? NULL : graph.models[graph.target].key;
	for (size_t run = 1; run <= history.before + plant->runs; run++) {
		size_t age = run - MIN(run, history.before);
		bool slow = age > 0 && (!plant->lasts || age <= plant->lasts);

		*VEC_PUSH(arena, &history.runs) =
			draw_run(arena, (seed << 16) + 1000 + run, &graph,
		                 slow ? pow(plant->factor, plant->compounds ? (double)age : 1) : 1,
		                 plant->every_step);
	}
	return history;
}
