#include "core/series/story.h"

#include <stdlib.h>

#include "core/series/comparison.h"

enum {
	/* A third of so many readings shows a level. */
	FEWEST_FOR_DRIFT = 24,
};

static void
add_move(struct arena *arena, struct story *story, struct move move, bool stands)
{
	*VEC_PUSH(arena, &story->moves) = move;
	story->standing = stands ? move : story->standing;
}

/* Under one alert, a step has moved from where it was before the first change. */
static void
add_changes(struct arena *arena, struct story *story, const struct subject *subject,
            const struct sample *all)
{
	struct move first = {0};

	for (const struct change_link *link = subject->changes; link; link = link->next) {
		const struct change_point *point = link->point;
		const struct alert *alert = link->alert;
		struct move move = {msec_known(point->before) ? MOVE_STEP : MOVE_NEW,
		                    point->first_run, point->before, point->after, point->alert_id};
		bool again = alert && first.alert_id == alert->id,
		     last = !link->next || link->next->alert != alert;
		size_t back;

		if (alert && alert->state == ALERT_DISMISSED)
			continue;
		move.kind = again && move.after < move.before ? MOVE_PARTIAL_FIX : move.kind;
		first = again ? first : move;
		add_move(arena, story, move, !alert);
		if (alert && last && alert->state != ALERT_RESOLVED) {
			story->standing = first;
			story->standing.after = alert_is_live(alert) ? story->present : move.after;
		} else if (alert && last) {
			back = sample_count_before(all, alert->last_slow_run + 1);
			add_move(arena, story,
			         (struct move){MOVE_RECOVERY,
			                       back < all->count ? all->items[back].run
			                                         : alert->last_slow_run + 1,
			                       move.after, msec_max(first.before, 0), alert->id},
			         false);
		}
	}
}

/* A step that has been in every run since its first, and was not in the ones before. */
static void
add_arrival(struct arena *arena, struct story *story, const struct tracks *tracks,
            const struct sample *all)
{
	size_t count = all->count;

	if (count >= FEWEST_READINGS && count < tracks->kept &&
	    count + FEWEST_READINGS <= tracks->column_count &&
	    tracks->columns[tracks->column_count - count].run == all->items[0].run)
		add_move(arena, story,
		         (struct move){MOVE_NEW, all->items[0].run, MSEC_UNKNOWN, story->present},
		         true);
}

/* The first and last thirds differ by both thresholds, and few readings lie on the wrong side. */
static void
add_drift(struct arena *arena, struct story *story, const struct sample *learned,
          struct thresholds thresholds)
{
	size_t count = learned->count, third = count / 3, astray = 0;
	msec before = sample_median(learned, 0, third),
	     after = sample_median(learned, count - third, count);

	if (count < FEWEST_FOR_DRIFT ||
	    !thresholds_reached(llabs(after - before), before, thresholds))
		return;
	for (size_t i = 0; i < third; i++) {
		astray += (learned->items[i].time * (msec)2 > before + after) == (after > before);
		astray += (learned->items[count - 1 - i].time * (msec)2 > before + after) !=
		          (after > before);
	}
	if (astray * 4 <= third)
		add_move(arena, story,
		         (struct move){MOVE_GRADUAL, learned->items[0].run, before, after}, true);
}

struct story
story_of(struct arena *arena, const struct comparison *c, const char *key)
{
	struct subject subject = comparison_subject(c, key);
	struct story story = {arena_strdup(arena, key), .present = subject.usual,
	                      .spread = subject.spread};
	struct sample all, learned;

	subject.seen = NULL; /* the model run is not the next one */
	comparison_readings(c, &subject, &all);
	comparison_learned(c, &subject, &learned);
	for (size_t i = all.count - MIN(all.count, TRACK_READINGS); i < all.count; i++) {
		*VEC_PUSH(arena, &story.times) = all.items[i].time;
		story.last_run = all.items[i].run;
		story.critical = all.items[i].critical && msec_known(c->now->column.idle);
	}
	if (subject.holder)
		story.present = sample_latest(&all);
	add_changes(arena, &story, &subject, &all);
	if (story.moves.count == 0)
		add_arrival(arena, &story, c->series->recent, &all);
	if (!subject.holder)
		add_drift(arena, &story, &learned, c->series->policy->thresholds);
	return story;
}
