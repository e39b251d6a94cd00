/*
 * `openstack stack event list -f value`: no header, and one space between fields.
 *     NAME ID STATUS REASON... TIME PHYSICAL_ID [STACK] NAME
 * The physical id can be empty, the stack comes with --nested-depth, and a reason can have
 * several lines.
 */
#include "parsers/formats/heat/forms.h"
#include "parsers/formats/heat/row.h"
#include "parsers/formats/heat/runs.h"

enum {
	UUID_LENGTH = 36,
	TIME_SEPARATOR_AT = 10,
};

struct value_reader {
	struct heat_events events;
	struct heat_row row;
};

static bool
is_uuid(struct str word)
{
	return word.len == UUID_LENGTH && str_only(word, "0123456789abcdef-");
}

/* Takes "NAME ID STATUS", or "NAME STATUS" if `-c` left the id out. */
static bool
take_opening(struct str *text, struct str *name, struct str *status)
{
	struct str rest = *text;
	struct heat_state state;

	*name = str_take_word(&rest);
	*status = str_take_word(&rest);
	if (is_uuid(*status) || str_only(*status, "0123456789"))
		*status = str_take_word(&rest);
	if (!heat_take_state(&(struct str){status->data, status->len}, &state) ||
	    str_is(*name, "|"))
		return false;
	*text = rest;
	return true;
}

/* Splits at the last time in the text, since a reason may quote one. */
static bool
split_at_time(struct str text, struct str *reason, struct str *time, struct str *after)
{
	*reason = text;
	while (str_take_last(reason, " ", time)) {
		if (time->len > TIME_SEPARATOR_AT && time->data[TIME_SEPARATOR_AT] == 'T' &&
		    msec_known(heat_parse_time(*time))) {
			*after = str_skip(text, reason->len + 1 + time->len);
			return true;
		}
	}
	*reason = text;
	return false;
}

static int
bid(const struct line *line)
{
	struct str text = line->text, name, status, reason, time, after;

	/* Every time has a T, and most lines of other tools have none. */
	return str_has(text, "T") && take_opening(&text, &name, &status) &&
	                       split_at_time(text, &reason, &time, &after)
	               ? BID_SURE
	               : BID_NONE;
}

/* Finds the stack in what follows the time. False if that is cut short. */
static bool
find_stack(struct str after, struct str name, bool unterminated, struct str *stack)
{
	struct str before = after, last = {0};
	bool has_logical_id = str_take_last(&before, " ", &last) && str_same(last, name);

	*stack = (struct str){0};
	if (has_logical_id) {
		if (str_take_last(&before, " ", &last) && before.len > 0)
			*stack = last;
		return true;
	}
	/* Columns were chosen with -c. */
	if (!is_uuid(last) && !str_is(last, "None"))
		*stack = last;
	return !unterminated;
}

static void
abandon_row(struct value_reader *reader)
{
	if (reader->row.line)
		unreadable_add(&reader->events.unreadable, reader->row.line);
	heat_row_clear(&reader->row);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct value_reader *reader = state;
	struct clipped *cells = reader->row.cells;
	struct str text = line->text, name, status, reason, time, after, stack;
	bool has_time;

	if (take_opening(&text, &name, &status)) {
		abandon_row(reader);
		reader->row.line = line->number;
		clipped_add(&cells[FIELD_NAME], name);
		clipped_add(&cells[FIELD_STATUS], status);
	} else if (reader->row.line) {
		text = str_trim_right(line->whole);
		clipped_add(&cells[FIELD_REASON], str_of(" "));
	} else {
		return;
	}
	has_time = split_at_time(text, &reason, &time, &after);
	clipped_add(&cells[FIELD_REASON], reason);
	if (!has_time || !find_stack(after, str_trim(clipped_str(&cells[FIELD_NAME])),
	                             line->unterminated, &stack))
		return;
	clipped_add(&cells[FIELD_TIME], time);
	clipped_add(&cells[FIELD_STACK], stack);
	heat_row_flush(parse, &reader->events, &reader->row);
}

static void
finish(struct parse *parse, void *state)
{
	struct value_reader *reader = state;

	abandon_row(reader);
	heat_finish(parse, &reader->events);
}

const struct form heat_value_form = {
	.name = "value",
	.summary = "openstack stack event list -f value",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct value_reader),
	.bid = bid,
	.line = read_line,
	.finish = finish,
};
