/* Real CI times. In shuffled order they have real noise and no change, so every alert is false. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "core/stats/spread.h"
#include "parsers/input/csv.h"
#include "tests/bench/detect.h"

enum {
	FEWEST_TIMES = 100,
	HEALTHY_RUNS = 20,
};

int
jobs_read(struct arena *arena, const char *path, job_list *jobs, struct err *err)
{
	VEC(time_list *) all = {0};
	struct csv_record record = {0};
	struct map by_name = {0};
	FILE *file = fopen(path, "r");
	char line[KEY_MAX_BYTES];

	if (!file)
		return err_set(err, ERR_INVALID, "cannot read %s: %s", path, strerror(errno));
	while (fgets(line, sizeof(line), file)) {
		void **slot;
		msec time;

		line[strcspn(line, "\r\n")] = '\0';
		if (csv_record_add_line(arena, &record, str_of(line), ',') != CSV_RECORD_READY ||
		    record.fields.count != 4 || !msec_take_seconds(&record.fields.items[3], &time))
			continue;
		slot = map_slot(arena, &by_name, record.fields.items[2]);
		if (!*slot)
			*slot = *VEC_PUSH(arena, &all) = ARENA_NEW(arena, time_list);
		*VEC_PUSH(arena, (time_list *)*slot) = time;
	}
	fclose(file);
	VEC_EACH(times, &all) {
		if ((*times)->count >= FEWEST_TIMES &&
		    median_of((*times)->items, (*times)->count) > MINUTE)
			*VEC_PUSH(arena, jobs) = **times;
	}
	return jobs->count ? 0 : err_set(err, ERR_INVALID, "%s has no job with enough times", path);
}

struct history
shuffle_job(struct arena *arena, const job_list *jobs, uint64_t seed, const struct plant *plant)
{
	struct history history = {.before = HEALTHY_RUNS, .target = "build"};
	time_list times = jobs->items[seed % jobs->count];
	uint64_t state = seed << 16;

	VEC_DETACH(arena, &times);
	for (size_t number = 1; number <= HEALTHY_RUNS + plant->runs; number++) {
		msec *time = &times.items[(size_t)(random_share(&state) * (double)times.count)];
		size_t age = number - MIN(number, HEALTHY_RUNS);
		bool slow = age > 0 && (!plant->lasts || age <= plant->lasts);
		struct run *run = run_new(arena, "real");
		struct step *step = run_add_step(arena, run, history.target);

		step->start = 0;
		run->resolution = SECOND;
		run->duration = step->duration = llround(
			(double)*time *
			(slow ? pow(plant->factor, plant->compounds ? (double)age : 1) : 1));
		*time = times.items[--times.count];
		*VEC_PUSH(arena, &history.runs) = run;
	}
	return history;
}
