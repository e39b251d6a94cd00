/* Measures a step's pause from the same predecessor as a profile would, but without a sort. */
#include "core/profile/pauses.h"

#include "core/profile/profile.h"

enum {
	/* A pause is unknown if its beginning is not among so many ends. */
	MOST_ENDS_TRIED = 48,
};

/* What the steps directly inside a step, or the run, cover. */
struct extent {
	msec start;
	msec end;
};

struct stretch {
	msec start;
	msec end; /* unknown for a step that is no timed work */
	int32_t step;
	int32_t scope; /* the nearest timed ancestor, or NO_STEP */
};

struct survey {
	const struct run *run;
	msec blur;              /* by which a step may seem to outlast the start of the next */
	struct stretch *spans;  /* for each step */
	struct extent *extents; /* for each step, and for the run at NO_STEP */
	/* The timed spans, in buckets of 2^`shift` ms by their ends; each stops at its `limits`. */
	struct stretch *ends;
	uint32_t *limits;
	size_t buckets;
	int shift;
};

/* Returns the latest end. */
static msec
find_spans(struct survey *survey)
{
	msec latest = 0;

	survey->extents[NO_STEP] = (struct extent){INT64_MAX, MSEC_UNKNOWN};
	for (size_t i = 0; i < survey->run->steps.count; i++) {
		const struct step *step = &survey->run->steps.items[i];
		struct stretch span = {step->start, MSEC_UNKNOWN, (int32_t)i, step->parent};

		if (span.scope != NO_STEP && !msec_known(survey->spans[span.scope].end))
			span.scope = survey->spans[span.scope].scope;
		survey->extents[i] = (struct extent){INT64_MAX, MSEC_UNKNOWN};
		if (step_is_work(step))
			span.end = msec_add(step->start, step->duration);
		survey->spans[i] = span;
		if (msec_known(span.end)) {
			struct extent *extent = &survey->extents[span.scope];

			extent->start = MIN(extent->start, span.start);
			extent->end = MAX(extent->end, span.end);
			latest = MAX(latest, span.end);
		}
	}
	return latest;
}

static size_t
bucket_of(const struct survey *survey, msec time)
{
	return MIN((size_t)(time >> survey->shift), survey->buckets - 1);
}

static void
fill_buckets(struct arena *scratch, struct survey *survey, msec latest)
{
	size_t count = survey->run->steps.count;

	survey->buckets = 2 * count + 1;
	while ((size_t)(latest >> survey->shift) >= survey->buckets)
		survey->shift++;
	survey->limits = ARENA_ARRAY(scratch, uint32_t, survey->buckets + 1);
	survey->ends = ARENA_ARRAY(scratch, struct stretch, count);
	for (const struct stretch *span = survey->spans; span < survey->spans + count; span++) {
		if (msec_known(span->end))
			survey->limits[bucket_of(survey, span->end) + 1]++;
	}
	for (size_t i = 1; i < survey->buckets; i++)
		survey->limits[i] += survey->limits[i - 1];
	for (const struct stretch *span = survey->spans; span < survey->spans + count; span++) {
		if (msec_known(span->end))
			survey->ends[survey->limits[bucket_of(survey, span->end)]++] = *span;
	}
}

static bool
can_follow(const struct survey *survey, const struct stretch *later, const struct stretch *first)
{
	if (first->start == later->start)
		return first->end == first->start &&
		       (later->end > later->start || first->step < later->step);
	return first->start < later->start && first->end <= later->start + survey->blur;
}

/* Since the last sibling ended or, if none has, since the first began. */
static msec
pause_among_siblings(const struct survey *survey, const struct stretch *span)
{
	size_t at = survey->limits[bucket_of(survey, span->start + survey->blur)];
	msec since = survey->extents[span->scope].start;

	for (int tried = 0; at > 0 && since < span->start; tried++) {
		const struct stretch *other = &survey->ends[--at];

		if (other->end >> survey->shift < since >> survey->shift)
			break;
		if (tried == MOST_ENDS_TRIED)
			return MSEC_UNKNOWN;
		if (other->scope == span->scope && can_follow(survey, span, other))
			since = MAX(since, other->end);
	}
	return MAX(span->start - since, 0);
}

/* A step that took over no sibling's worker has paused since its last dependency ended. */
static void
pause_after_dependencies(struct arena *scratch, const struct survey *survey,
                         struct step_pauses *steps)
{
	bool *has_edge = ARENA_ARRAY(scratch, bool, survey->run->steps.count);
	msec prompt = MAX(survey->run->resolution, REACTION_MS);

	VEC_EACH(edge, &survey->run->edges) {
		const struct stretch *span = &survey->spans[edge->step];
		const struct stretch *needed = &survey->spans[edge->needs];
		msec *pause = &steps[edge->step].pause, gap;

		if ((msec_known(*pause) && *pause <= prompt) || !msec_known(span->end) ||
		    !msec_known(needed->end) || !can_follow(survey, span, needed))
			continue;
		gap = MAX(span->start - needed->end, 0);
		*pause = has_edge[edge->step] ? MIN(*pause, gap) : gap;
		has_edge[edge->step] = true;
	}
}

static msec
time_outside(const struct extent *inside, msec start, msec end)
{
	if (!msec_known(inside->end) || !msec_known(end))
		return MSEC_UNKNOWN;
	return end - start - MAX(MIN(inside->end, end) - MAX(inside->start, start), 0);
}

/* Parsers list steps by their starts, so one pass finds what the children of each step cover. */
const msec *
pauses_uncovered(struct arena *arena, const struct run *run)
{
	msec *uncovered = ARENA_ARRAY(arena, msec, run->steps.count);
	msec *reached = ARENA_ARRAY(arena, msec, run->steps.count);
	int32_t *scopes = ARENA_ARRAY(arena, int32_t, run->steps.count);

	for (size_t i = 0; i < run->steps.count; i++) {
		const struct step *step = &run->steps.items[i];
		int32_t parent = step->parent;
		msec from, to;

		if (parent != NO_STEP && run->steps.items[parent].group)
			parent = scopes[parent];
		scopes[i] = parent;
		reached[i] = step->start;
		uncovered[i] = step->continuous && msec_known(step_end(step)) ? step->duration
		                                                              : MSEC_UNKNOWN;
		if (parent == NO_STEP || !msec_known(uncovered[parent]) || !step_is_work(step) ||
		    !msec_known(step_end(step)))
			continue;
		from = MAX(step->start - msec_max(step->wait, 0), reached[parent]);
		to = MIN(step_end(step), step_end(&run->steps.items[parent]));
		uncovered[parent] -= MAX(to - from, 0);
		reached[parent] = MAX(reached[parent], to);
	}
	return uncovered;
}

const struct pauses *
pauses_measure(struct arena *arena, const struct run *run)
{
	struct pauses *pauses = ARENA_NEW(arena, struct pauses);
	struct arena *scratch = arena_open();
	struct survey survey = {
		.run = run,
		.blur = msec_max(run->resolution, 0),
		.spans = ARENA_ARRAY(scratch, struct stretch, run->steps.count),
		.extents = ARENA_ARRAY(scratch, struct extent, run->steps.count + 1) + 1};
	const msec *uncovered = pauses_uncovered(scratch, run);

	pauses->steps = ARENA_ARRAY(arena, struct step_pauses, run->steps.count);
	fill_buckets(scratch, &survey, find_spans(&survey));
	for (size_t i = 0; i < run->steps.count; i++) {
		const struct stretch *span = &survey.spans[i];

		pauses->steps[i] = (struct step_pauses){
			.pause = msec_known(span->end) ? pause_among_siblings(&survey, span)
		                                       : MSEC_UNKNOWN,
			.own = time_outside(&survey.extents[i], span->start, span->end)};
		if (msec_known(uncovered[i]) && msec_known(pauses->steps[i].own))
			pauses->steps[i].own = uncovered[i];
		if (span->scope != NO_STEP && run->steps.items[span->scope].continuous)
			pauses->steps[i].pause = run->steps.items[i].wait;
	}
	pause_after_dependencies(scratch, &survey, pauses->steps);
	pauses->outside = time_outside(&survey.extents[NO_STEP], 0, run->duration);
	arena_close(scratch);
	return pauses;
}
