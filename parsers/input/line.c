#include "parsers/input/line.h"

#define ESCAPE '\033'
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* `s` follows an escape character. */
static struct str
skip_escape_sequence(struct str s)
{
	size_t len = 0;

	if (!str_take(&s, "["))
		return s;
	while (len < s.len && s.data[len] >= ' ' && s.data[len] <= '?')
		len++;
	return str_skip(s, len + 1);
}

static struct str
without_colour(struct str raw, struct buffer *scratch)
{
	struct str plain;

	if (raw.len == 0 || !memchr(raw.data, ESCAPE, raw.len))
		return raw;
	buffer_truncate(scratch, 0);
	while (str_take_until(&raw, "\033", &plain)) {
		buffer_add(scratch, plain);
		raw = skip_escape_sequence(raw);
	}
	buffer_add(scratch, raw);
	return buffer_str(scratch);
}

/* A web page's code listing pastes as "| LINE | |". A real table has more cells. */
static struct str
without_listing_row(struct str text)
{
	struct str cell = text;

	if (str_take(&cell, "| ") && str_take_suffix(&cell, " | |") && !str_has(cell, " | "))
		return cell;
	return text;
}

static bool
take_leading_stamp(struct str *s, struct stamp *stamp)
{
	struct str rest = str_trim_left(*s);
	bool bracketed = str_take(&rest, "[");
	struct stamp found;

	if (!stamp_take(&rest, &found) || (bracketed && !str_take(&rest, "]")))
		return false;
	if (rest.len > 0 && !str_take(&rest, " | ") && !str_take(&rest, " ") &&
	    !str_take(&rest, "\t"))
		return false;
	*stamp = found;
	*s = rest;
	return true;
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

void
line_unwrap(struct line *line, struct str raw, struct line_history *history, struct buffer *scratch)
{
	struct str text;

	str_take(&raw, BYTE_ORDER_MARK);
	line->whole = without_colour(raw, scratch);
	text = without_listing_row(str_trim_right(line->whole));
	line->stamp = NO_STAMP;
	while (take_leading_stamp(&text, &line->stamp))
		continue;
	if (line->stamp.kind == STAMP_NO_YEAR)
		skip_unseen_leap_day(&line->stamp, history);
	if (line->stamp.kind == STAMP_TIME_OF_DAY || line->stamp.kind == STAMP_NO_YEAR)
		roll_over(&line->stamp, history);
	line->indented = text;
	line->text = str_trim_left(text);
}
