#include "parsers/input/line.h"

#include <stdlib.h>

#include "core/base/attributes.h"
#include "parsers/input/escapes.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Time zones differ by multiples of this. */
#define ZONE_STEP (15 * MINUTE)

static inline struct str
skip_blanks(struct str s)
{
	while (str_take(&s, "    "))
		continue;
	return str_trim_left(s);
}

/* A web page's code listing pastes as "| LINE | |". A real table has more cells. */
static inline struct str
without_listing_row(struct str text)
{
	struct str cell = text;

	if (str_take(&cell, "| ") && str_take_suffix(&cell, " | |") && !str_has(cell, " | "))
		return cell;
	return text;
}

/* Seconds since 1970, as from `ts %.s` or `journalctl -o short-unix`. */
static inline bool
take_epoch(struct str *s, struct stamp *stamp)
{
	const size_t digits = 10;
	struct str rest = *s;
	msec at = 0, resolution = SECOND;

	if (rest.len < digits || rest.data[0] != '1')
		return false;
	for (size_t i = 0; i < digits; i++) {
		if (!is_digit(rest.data[i]))
			return false;
		at = at * 10 + (rest.data[i] - '0') * SECOND;
	}
	rest = str_skip(rest, digits);
	if (str_take(&rest, ".")) {
		for (; rest.len > 0 && is_digit(rest.data[0]); rest = str_skip(rest, 1)) {
			at += (rest.data[0] - '0') * (resolution / 10);
			resolution = MAX(resolution / 10, 1);
		}
	}
	*stamp = (struct stamp){STAMP_DATED, at, resolution};
	*s = rest;
	return true;
}

static inline bool
may_begin_stamp(struct str s)
{
	return s.len >= 8 && (is_digit(s.data[0]) ||
	                      (s.data[3] == ' ' && (is_digit(s.data[4]) || is_digit(s.data[5]))));
}

/* The bar of "STAMP | TEXT", unless it is the left edge of a table's row. */
static inline bool
take_bar(struct str *s)
{
	return (!str_ends(*s, " |") || str_starts(*s, " | | ")) && str_take(s, " | ");
}

/* A bare number is a stamp only at the very start of a line. */
static inline bool
take_leading_stamp(struct str *s, bool outermost, struct line_history *history, struct stamp *stamp)
{
	struct str rest = str_trim_left(*s);
	bool at_margin = outermost && rest.len == s->len, bracketed = str_take(&rest, "[");

	if (!may_begin_stamp(rest) ||
	    !(stamp_take_next(&rest, &history->memos[!outermost], stamp) ||
	      (at_margin && take_epoch(&rest, stamp))) ||
	    (bracketed && !str_take(&rest, "]")))
		return false;
	if (rest.len > 0 && !take_bar(&rest) && !str_take(&rest, " ") && !str_take(&rest, "\t") &&
	    !str_take(&rest, ": "))
		return false;
	*s = rest;
	return true;
}

static inline bool
is_host_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '.' ||
	       c == '-' || c == '_';
}

/* "HOST UNIT[PID]: ". Without the PID, it cannot be told from a tool's own words. */
static inline void
take_system_log_origin(struct str *s, struct line *line)
{
	struct str rest, origin;
	size_t len = 0;
	int64_t pid;

	/* Tools' lines often begin with a long name, which this saves reading. */
	if (s->len == 0 || !is_host_character(s->data[0]) || !str_has(*s, "]:"))
		return;
	while (len < s->len && is_host_character(s->data[len]))
		len++;
	rest = str_skip(*s, len);
	if (!str_take(&rest, " "))
		return;
	for (len = 0; len < rest.len && rest.data[len] != '[' && rest.data[len] != ' ';)
		len++;
	rest = str_skip(rest, len);
	origin = str_first(*s, s->len - rest.len);
	if (len > 0 && str_take(&rest, "[") && str_take_number(&rest, &pid) && pid > 0 &&
	    str_take(&rest, "]:") && (rest.len == 0 || str_take(&rest, " "))) {
		*s = rest;
		line->origin = origin;
		line->pid = pid;
	}
}

/* `gh run view --log` puts the job and the step, each with a tab, before the runner's line. */
static inline bool
take_job_and_step(struct str *s)
{
	const size_t stamp_bytes = 28;
	struct str rest = *s, job, step;

	if (rest.len < stamp_bytes || !str_take_until(&rest, "\t", &job) ||
	    !str_take_until(&rest, "\t", &step))
		return false;
	str_take(&rest, BYTE_ORDER_MARK);
	if (rest.len < stamp_bytes || rest.data[19] != '.' || rest.data[27] != 'Z')
		return false;
	*s = rest;
	return true;
}

/* "##[debug]" stays, as such lines repeat the tool's output. */
static inline bool
take_marker(struct str *s)
{
	return str_starts(*s, "##[") && (str_take(s, "##[error]") || str_take(s, "##[warning]") ||
	                                 str_take(s, "##[notice]"));
}

/* Picks the day or year that puts the stamp nearest to the one before it. */
static void
roll_over(struct stamp *stamp, struct line_history *history)
{
	msec period = stamp->kind == STAMP_TIME_OF_DAY ? DAY : 366 * DAY;

	if (history->seen[stamp->kind])
		stamp->at +=
			(history->latest[stamp->kind] - stamp->at + period / 2) / period * period;
	history->latest[stamp->kind] = stamp->at;
	history->seen[stamp->kind] = true;
}

/* Stamps with no year count as in a leap year, but three years in four have no 29 February. */
static void
skip_unseen_leap_day(struct stamp *stamp, struct line_history *history)
{
	const msec leap_day = (31 + 28) * DAY;

	if (stamp->at / DAY * DAY == leap_day)
		history->seen_leap_day = true;
	if (stamp->at < leap_day + DAY || history->seen_leap_day)
		return;
	if (history->seen[STAMP_NO_YEAR] && history->latest[STAMP_NO_YEAR] < leap_day)
		history->skipped_leap_day = true;
	if (history->skipped_leap_day)
		stamp->at -= DAY;
}

static inline void
count_on(struct stamp *stamp, struct line_history *history)
{
	if (stamp->kind == STAMP_NO_YEAR)
		skip_unseen_leap_day(stamp, history);
	if (stamp->kind == STAMP_TIME_OF_DAY || stamp->kind == STAMP_NO_YEAR)
		roll_over(stamp, history);
}

/*
 * Moves a tool's stamp to its wrapper's date and zone, so that lines with and without one share
 * a clock. The distance is kept while the wrapper's clock stands still, as it does when a job
 * prints a finished log.
 */
static void
anchor_to_wrapper(struct stamp *stamp, struct stamp wrapper, struct line_history *history)
{
	msec distance = wrapper.at - stamp->at;

	if (!history->anchored || (llabs(distance - history->anchor) > 10 * MINUTE &&
	                           llabs(wrapper.at - history->anchor_used_at) > 2 * SECOND))
		history->anchor = (distance + (distance < 0 ? -1 : 1) * ZONE_STEP / 2) / ZONE_STEP *
		                  ZONE_STEP;
	history->anchored = true;
	history->anchor_used_at = wrapper.at;
	stamp->at += history->anchor;
	stamp->kind = wrapper.kind;
}

/* Quick, and true for any text that take_leading_stamp or take_marker wants. It has no indent. */
static inline bool
may_begin_wrapper(struct str text)
{
	str_take(&text, "[");
	return may_begin_stamp(text) || str_starts(text, "##[");
}

/* Returns the stamp before the innermost that says most about the date. */
static inline struct stamp
take_wrappers(struct line *line, struct line_history *history, bool may_have_tab, int *count)
{
	const char *line_end = line->whole.data + line->whole.len;
	struct str text = line->indented;
	struct stamp wrapper = NO_STAMP;

	do {
		struct str before = {text.data, (size_t)(line_end - text.data)};
		struct stamp outside = line->stamp;
		bool outermost = *count == 0;

		if (!take_leading_stamp(&text, outermost, history, &line->stamp)) {
			line->stamp = outside;
			if (take_marker(&text) ||
			    (outermost && may_have_tab && take_job_and_step(&text)))
				continue;
			break;
		}
		if (outside.kind >= wrapper.kind)
			wrapper = outside;
		if ((*count)++ == 0 && line->stamp.kind == STAMP_DATED)
			line->outer = line->stamp;
		if (has_gitlab_header(before))
			text = str_skip(text, GITLAB_HEADER_BYTES - GITLAB_STREAM_AT);
		else if (line->stamp.kind != STAMP_TIME_OF_DAY)
			take_system_log_origin(&text, line);
		str_take(&text, BYTE_ORDER_MARK);
	} while (*count == 0 || may_begin_wrapper(skip_blanks(text)));
	line->indented = text;
	line->text = skip_blanks(text);
	return wrapper;
}

OUT_OF_LINE static void
read_wrappers(struct line *line, struct line_history *history, bool may_have_tab)
{
	int count = 0;
	struct stamp wrapper = take_wrappers(line, history, may_have_tab, &count);

	if (line->stamp.kind == STAMP_DATED && count == 1)
		return;
	count_on(&line->stamp, history);
	if (wrapper.kind > line->stamp.kind) {
		count_on(&wrapper, history);
		anchor_to_wrapper(&line->stamp, wrapper, history);
	}
	if (count == 1)
		line->outer = line->stamp;
}

static inline void
unwrap(struct line *line, struct str raw, struct line_history *history, bool may_have_tab)
{
	while (raw.len > 0 && raw.data[0] == '\0')
		raw = str_skip(raw, 1);
	str_take(&raw, BYTE_ORDER_MARK);
	line->whole = raw;
	line->indented = without_listing_row(str_trim_right(raw));
	line->text = skip_blanks(line->indented);
	line->stamp = NO_STAMP;
	line->outer = NO_STAMP;
	line->origin = (struct str){0};
	line->pid = 0;
	if (line->text.len > 0 && (may_have_tab || may_begin_wrapper(line->text)))
		read_wrappers(line, history, may_have_tab);
}

void
line_unwrap_usual(struct line *line, struct str raw, struct line_history *history)
{
	unwrap(line, raw, history, false);
}

void
line_unwrap_plain(struct line *line, struct str raw, struct line_history *history)
{
	unwrap(line, raw, history, true);
}

void
line_unwrap(struct line *line, struct str raw, struct line_history *history, struct buffer *scratch)
{
	line_unwrap_plain(line, without_escapes(raw, scratch), history);
}
