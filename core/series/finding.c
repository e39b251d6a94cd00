/* Tests on one subject's readings: has its level changed, and is it back? */
#include <math.h>

#include "core/series/stages.h"
#include "core/stats/change.h"

/* The Bayes factor that confirms a change in a track that has all of a series' false alerts. */
#define ODDS 40
#define RECOVERY_ODDS 80

enum {
	/* A start further back is looked for only if the median of these has moved too. */
	RECENT_READINGS = 12,
	/* So many with a usual median are a recovery, however noisy they are. */
	AMPLE_READINGS = 16,
};

struct finding
finding_at(const struct comparison *c, const struct sample *sample, int64_t first_run)
{
	size_t start = sample_count_before(sample, first_run), critical = 0;

	for (size_t i = start; i < sample->count; i++)
		critical += sample->items[i].critical;
	return (struct finding){start < sample->count ? sample->items[start].run : first_run,
	                        start > 0 ? sample->items[start - 1].run : 0,
	                        start,
	                        sample->count - start,
	                        sample_usual(sample, start, c->series->policy),
	                        sample_median(sample, start, sample->count),
	                        critical > 0 && critical * 2 >= sample->count - start};
}

static void
take_levels(const struct sample *sample, int sign, double *levels)
{
	for (size_t i = 0; i < sample->count; i++)
		levels[i] = sign * level_of(sample->items[i].time);
}

/* The older readings count too, or a slow drift would carry the usual time along with it. */
static msec
screening_time(const struct comparison *c, const struct sample *sample, int sign, size_t earlier)
{
	msec usual = sample_usual(sample, earlier, c->series->policy);

	if (sample->pinned || sign < 0)
		return usual;
	return MIN(usual,
	           sample_median(sample, 0, MAX(earlier / 3, MIN(earlier, RECENT_READINGS))));
}

bool
finding_confirm(const struct comparison *c, const struct sample *sample, int sign, size_t fewest,
                double share, int64_t since, struct finding *finding)
{
	struct thresholds thresholds = c->series->policy->thresholds;
	size_t count = sample->count,
	       first = MAX(sample_count_before(sample, since + 1), MAX(sample->pinned, 1));
	size_t longest = MIN(count - MIN(first, count), CHANGE_LONGEST);
	double levels[SAMPLE_MAX], least;
	struct rise rise;
	msec usual;

	if (longest < fewest)
		return false;
	usual = screening_time(c, sample, sign, count - fewest);
	for (size_t i = count - fewest; i < count; i++) {
		if (!thresholds_reached(sign * (sample->items[i].time - usual), usual, thresholds))
			return false;
	}
	if (longest > RECENT_READINGS &&
	    !thresholds_reached(
		    sign * (sample_median(sample, count - RECENT_READINGS, count) - usual), usual,
		    thresholds))
		longest = RECENT_READINGS;
	least = level_of(usual +
	                 MAX(llround((double)usual * thresholds.percent / 100), thresholds.time)) -
	        level_of(usual);
	take_levels(sample, sign, levels);
	rise = change_find_rise(levels, count, fewest, longest, least);
	*finding = finding_at(c, sample, sample->items[count - rise.length].run);
	return rise.odds * share >= ODDS &&
	       thresholds_reached(sign * (finding->after - finding->before), finding->before,
	                          thresholds);
}

/* Page's CUSUM of the usual level against the slow one. */
size_t
finding_recovery(const struct comparison *c, const struct sample *sample,
                 const struct sample *healthy, msec usual, msec slow, int64_t since)
{
	struct thresholds thresholds = c->series->policy->thresholds;
	size_t count = sample->count, most = count - sample_count_before(sample, since + 1),
	       known = healthy->count;
	double levels[SAMPLE_MAX], rise = level_of(slow) - level_of(usual), sum = 0,
				   lowest = INFINITY;

	take_levels(healthy, 1, levels);
	if (known < FEWEST_READINGS) {
		levels[0] = level_of(usual);
		known = 1;
	}
	for (size_t i = 0; i < known; i++)
		lowest = fmin(lowest, levels[i]);
	for (size_t length = 1; length <= MIN(most, AMPLE_READINGS); length++) {
		double level = level_of(sample->items[count - length].time);
		/* A fix may leave it faster than it ever was. */
		double evidence = change_evidence_against(levels, known, rise,
		                                          level < lowest ? level_of(usual) : level);

		sum += evidence;
		if (length < FEWEST_READINGS ||
		    (length < AMPLE_READINGS && (evidence <= 0 || sum < log(RECOVERY_ODDS))) ||
		    thresholds_reached(sample_median(sample, count - length, count) - usual, usual,
		                       thresholds))
			continue;
		while (length < most &&
		       !thresholds_reached(sample->items[count - length - 1].time - usual, usual,
		                           thresholds))
			length++;
		return length;
	}
	return 0;
}
