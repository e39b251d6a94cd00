/*
 * A span with a printed duration is a witness: what its stamps give beyond that is the size of a
 * jump between its two lines. The jump is placed in the gap between two stamps that fits it best,
 * and is believed only if all witnesses then agree with the clock.
 */
#include "parsers/jumps.h"

#include <stdlib.h>

#define SUMMER_TIME_STEP (30 * MINUTE)
#define ROUNDING (5 * SECOND)

enum {
	MOST_JUMPS = 4,
	MOST_GUESSED_ENDS = 16,
};

/* The start or end of a span, as it was stamped. */
struct clock_mark {
	const struct span *span;
	msec at;
	uint32_t line;
	bool is_end;
};

struct jump {
	uint32_t line; /* the first that is known to come after it */
	msec size;     /* negative when the clock goes back */
	msec before;   /* the last stamp before it */
	bool measured; /* a witness gave the size */
};

struct jump_timeline {
	struct draft *draft;
	VEC(struct clock_mark) marks; /* in the order of their lines */
	struct jump jumps[MOST_JUMPS];
	size_t count;
};

/* A span that waited is first written of before it starts. */
static uint32_t
start_line(const struct span *span)
{
	return msec_known(span->wait) && span->end_line > 0 ? span->end_line : span->line;
}

static msec
steady(const struct jump_timeline *timeline, msec at, uint32_t line)
{
	for (size_t i = 0; i < timeline->count; i++) {
		if (line >= timeline->jumps[i].line)
			at = msec_sub(at, timeline->jumps[i].size);
	}
	return at;
}

/* For an end with no line of its own, one that is on the same side of every jump. */
static uint32_t
end_line(const struct jump_timeline *timeline, const struct span *span)
{
	uint32_t line = MAX(span->line, span->end_line);
	msec due = msec_add(span->start, msec_max(span->printed, 0));

	for (size_t i = 0; i < timeline->count && span->end_line == 0 && msec_known(due); i++) {
		const struct jump *jump = &timeline->jumps[i];

		if (jump->line > line &&
		    (jump->size < 0
		             ? span->end < due - LEAST_JUMP / 2
		             : span->end >= MAX(due, jump->before) + jump->size - ROUNDING)) {
			line = jump->line;
			due += jump->size;
		}
	}
	return line;
}

/* How much longer the span is by the clock than as printed; 0 unless it is a witness. */
static msec
excess_of(const struct jump_timeline *timeline, const struct span *span)
{
	if (!msec_known(span->start) || !msec_known(span->end) || !msec_known(span->printed) ||
	    span->lower_bound || span->outcome == STEP_UNFINISHED || span->attempts > 1 ||
	    span->end_line == start_line(span))
		return 0;
	return steady(timeline, span->end, end_line(timeline, span)) -
	       steady(timeline, span->start, span->line) - span->printed;
}

/* The change of zone that `excess` is within rounding of, or 0. */
static msec
as_change_of_zone(msec excess)
{
	msec size = (llabs(excess) + ROUNDING) / SUMMER_TIME_STEP * SUMMER_TIME_STEP;

	if (llabs(excess) - size > ROUNDING)
		return 0;
	return excess < 0 ? -size : size;
}

/* A line that a buffer held back also makes a span too short or too long, but not in these ways. */
static bool
is_sure_jump(const struct span *span, msec excess)
{
	msec measured = msec_add(span->printed, excess);

	return llabs(excess) >= LEAST_JUMP &&
	       (measured < -ROUNDING || excess > DAY ||
	        (measured > ROUNDING && as_change_of_zone(excess) != 0));
}

static int
compare_marks(const void *left, const void *right)
{
	const struct clock_mark *a = left, *b = right;

	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->at, b->at);
}

/* An end with no line comes before the first later span that starts soon after it. */
static uint32_t
guess_end_line(const struct draft *draft, const struct span *span)
{
	uint32_t first = UINT32_MAX, last = span->line;

	VEC_EACH(other, &draft->spans) {
		msec pause = msec_sub((*other)->start, span->end);

		last = MAX(last, (*other)->line);
		if ((*other)->line > span->line && msec_known(pause) && pause >= -ROUNDING &&
		    pause < SUMMER_TIME_STEP / 2)
			first = MIN(first, (*other)->line);
	}
	return MIN(first, last + 1);
}

static void
collect_marks(struct arena *scratch, struct jump_timeline *timeline)
{
	size_t guessed = 0;

	VEC_EACH(item, &timeline->draft->spans) {
		const struct span *span = *item;
		uint32_t line = span->end_line;

		if (line == 0 && is_sure_jump(span, excess_of(timeline, span)) &&
		    guessed++ < MOST_GUESSED_ENDS)
			line = guess_end_line(timeline->draft, span);
		if (msec_known(span->start) && span->line > 0)
			*VEC_PUSH(scratch, &timeline->marks) =
				(struct clock_mark){span, span->start, start_line(span), false};
		if (msec_known(span->end) && line > 0)
			*VEC_PUSH(scratch, &timeline->marks) =
				(struct clock_mark){span, span->end, line, true};
	}
	VEC_SORT(&timeline->marks, compare_marks);
}

static msec
gap_before(const struct jump_timeline *timeline, size_t index)
{
	const struct clock_mark *mark = &timeline->marks.items[index], *before = mark - 1;

	return steady(timeline, mark->at, mark->line) - steady(timeline, before->at, before->line);
}

static bool
add_jump(struct jump_timeline *timeline, size_t index, msec size, bool measured)
{
	const struct clock_mark *marks = timeline->marks.items;
	size_t place = timeline->count;

	if (place == MOST_JUMPS || gap_before(timeline, index) - size < -ROUNDING)
		return false;
	for (; place > 0 && timeline->jumps[place - 1].line > marks[index].line; place--)
		timeline->jumps[place] = timeline->jumps[place - 1];
	timeline->jumps[place] =
		(struct jump){marks[index].line, size, marks[index - 1].at, measured};
	timeline->count++;
	return true;
}

/* Within the span that ends at mark `end`: where time goes back, or else the longest silence. */
static size_t
likeliest_gap(const struct jump_timeline *timeline, size_t end, msec size)
{
	const struct clock_mark *marks = timeline->marks.items;
	size_t longest = end, shortest = end;

	for (size_t i = end; i > 0 && marks[i].line > marks[end].span->line; i--) {
		if (gap_before(timeline, i) > gap_before(timeline, longest))
			longest = i;
		if (gap_before(timeline, i) < gap_before(timeline, shortest))
			shortest = i;
	}
	return size < 0 && gap_before(timeline, shortest) < -ROUNDING ? shortest : longest;
}

static bool
find_witnessed(struct jump_timeline *timeline)
{
	for (size_t i = 1; i < timeline->marks.count; i++) {
		const struct clock_mark *mark = &timeline->marks.items[i];
		msec excess = mark->is_end ? excess_of(timeline, mark->span) : 0;
		msec size = as_change_of_zone(excess) != 0 ? as_change_of_zone(excess) : excess;

		if (!is_sure_jump(mark->span, excess) &&
		    !(timeline->draft->stamped_live && excess >= LEAST_JUMP))
			continue;
		if (!add_jump(timeline, likeliest_gap(timeline, i, size), size, true))
			return false;
	}
	return true;
}

/* With no witness, most of an hour is taken for the end of summer time. */
static bool
find_steps_back(struct jump_timeline *timeline)
{
	for (size_t i = 1; i < timeline->marks.count && timeline->draft->stamped_live; i++) {
		msec gap = gap_before(timeline, i);

		if (gap <= -LEAST_JUMP &&
		    !add_jump(timeline, i, gap < -HOUR / 2 ? MIN(gap, -HOUR) : gap, false))
			return false;
	}
	return true;
}

static bool
witnesses_agree(const struct jump_timeline *timeline)
{
	VEC_EACH(span, &timeline->draft->spans) {
		if (llabs(excess_of(timeline, *span)) > LEAST_JUMP / 2)
			return false;
	}
	return true;
}

/* Where time goes back, the run's least and greatest stamps may be those beside the jump. */
static void
move_extent(const struct jump_timeline *timeline)
{
	struct draft *draft = timeline->draft;
	const struct clock_mark *first = timeline->marks.items,
				*last = first + timeline->marks.count - 1;
	bool goes_back = false;

	for (size_t i = 0; i < timeline->count; i++)
		goes_back |= timeline->jumps[i].size < 0;
	if (goes_back && msec_sub(first->at, draft->start) >= LEAST_JUMP)
		draft->start = first->at;
	if (goes_back && msec_sub(draft->end, last->at) >= LEAST_JUMP)
		draft->end = msec_max(last->at, draft->last_tick);
	draft->end = steady(timeline, draft->end, last->line);
}

static void
move_times(const struct jump_timeline *timeline)
{
	struct draft *draft = timeline->draft;

	move_extent(timeline);
	VEC_EACH(item, &draft->spans) {
		struct span *span = *item;

		span->end = steady(timeline, span->end, end_line(timeline, span));
		span->start = steady(timeline, span->start, start_line(span));
	}
	VEC_EACH(note, &draft->notes)
		note->at = steady(timeline, note->at, note->line);
	for (size_t i = 0; i < timeline->count; i++) {
		const struct jump *jump = &timeline->jumps[i];

		draft_warn(draft, "the clock jumps %s by %s%s before line %u (%s); %s",
		           jump->size < 0 ? "back" : "forward", jump->measured ? "" : "about ",
		           msec_format(llabs(jump->size)).text, jump->line,
		           llabs(jump->size) == HOUR ? "summer time?" : "was it set?",
		           jump->measured ? "later times are corrected by the printed durations"
		                          : "later times are corrected by that estimate");
	}
}

void
jumps_mend(struct arena *scratch, struct draft *draft)
{
	struct jump_timeline timeline = {.draft = draft};
	const struct span *witness = NULL;

	VEC_EACH(span, &draft->spans) {
		/* The lines of several files have no order. */
		if ((*span)->source != draft->spans.items[0]->source)
			return;
		if (!witness && is_sure_jump(*span, excess_of(&timeline, *span)))
			witness = *span;
	}
	if (!witness && !draft->stamped_live)
		return;
	collect_marks(scratch, &timeline);
	if (find_witnessed(&timeline) && find_steps_back(&timeline) && witnesses_agree(&timeline)) {
		if (timeline.count > 0)
			move_times(&timeline);
	} else if (witness || timeline.count > 0) {
		draft_warn(
			draft,
			"the clock jumps near line %u, or lines were stamped late; starts and the "
			"wall time may be wrong",
			witness ? MAX(witness->line, witness->end_line) : timeline.jumps[0].line);
	}
}
