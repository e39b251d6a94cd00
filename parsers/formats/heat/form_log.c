/*
 * The log form: the default of `openstack stack event list`, and what `--wait` and TripleO print.
 *     2024-03-05 10:00:02Z [shop.Web.0]: CREATE_IN_PROGRESS  state changed
 *     2024-03-05 10:00:02Z <event id> [shop.Web.0]: ...     clients 0.7, 0.8, and 5.2 and later
 *      Stack shop CREATE_COMPLETE                           TripleO's closing line
 * The time is the one just before the name; a wrapper's is when the line was printed. TripleO's
 * other output can land in the middle of a line, whose rest then follows on a line of its own.
 */
#include "parsers/formats/heat/forms.h"
#include "parsers/formats/heat/runs.h"

enum {
	DATE_LENGTH = 10,
	TIME_MAX_LENGTH = 24,
	STATE_MAX_LENGTH = 24, /* with the "]: " before it */
	PIECE_MAX_BYTES = 512,
	MAX_LINES_BETWEEN_PIECES = 64,
};

struct log_reader {
	struct heat_events events;
	char head[PIECE_MAX_BYTES]; /* a line that may be the first piece of an event */
	size_t head_len;
	uint32_t head_line; /* 0 when there is none */
	bool head_is_event; /* it surely is */
	bool after_event;
};

static struct str
take_last_word(struct str *s)
{
	struct str word;
	size_t start;

	*s = str_trim_right(*s);
	for (start = s->len; start > 0 && !is_blank(s->data[start - 1]);)
		start--;
	word = str_skip(*s, start);
	*s = str_first(*s, start);
	return word;
}

/* The time at the end of `text`, where an event id may follow it. */
static msec
time_before_name(struct str text)
{
	char stamp[DATE_LENGTH + 1 + TIME_MAX_LENGTH];
	struct str time = take_last_word(&text), date;

	if (str_only(time, "0123456789abcdef-"))
		time = take_last_word(&text);
	date = take_last_word(&text);
	if (date.len < DATE_LENGTH || time.len == 0 || time.len > TIME_MAX_LENGTH)
		return MSEC_UNKNOWN;
	memcpy(stamp, date.data + date.len - DATE_LENGTH, DATE_LENGTH);
	stamp[DATE_LENGTH] = ' ';
	memcpy(stamp + DATE_LENGTH + 1, time.data, time.len);
	return heat_parse_time((struct str){stamp, DATE_LENGTH + 1 + time.len});
}

/* True if the text has "]: STATE". The time is unknown unless the rest is there too. */
static bool
find_event(struct str text, struct heat_report *report)
{
	struct str rest = text, before;

	while (str_take_until(&rest, "]", &before)) {
		if (!str_take(&rest, ": ") || !heat_take_state(&rest, &report->state))
			continue;
		report->reason = str_trim(rest);
		report->at = str_take_last(&before, "[", &report->name) ? time_before_name(before)
		                                                        : MSEC_UNKNOWN;
		return true;
	}
	return false;
}

static int
bid(const struct line *line)
{
	struct heat_report report;

	return find_event(line->whole, &report) && msec_known(report.at) ? BID_SURE : BID_NONE;
}

/* Other output is glued to the head, so a cut inside a name must give a name that is known. */
static bool
join_at(const struct log_reader *reader, size_t cut, struct str tail, char *joined,
        struct heat_report *report)
{
	size_t name_start;

	memcpy(joined, reader->head, cut);
	memcpy(joined + cut, tail.data, tail.len);
	if (!find_event((struct str){joined, cut + tail.len}, report) || !msec_known(report->at))
		return false;
	name_start = (size_t)(report->name.data - joined);
	if (cut < name_start)
		return name_start >= 3 && memcmp(joined + name_start - 3, "Z [", 3) == 0;
	return cut > name_start + report->name.len || map_get(&reader->events.names, report->name);
}

/* Tries each place where the head may have been cut. */
static bool
join(struct parse *parse, struct log_reader *reader, struct str tail, bool tail_has_state)
{
	struct str head = {reader->head, reader->head_len}, rest = head, before;
	struct heat_report report = {.line = reader->head_line};
	char joined[2 * PIECE_MAX_BYTES];
	size_t first = 0, last = head.len;

	if (!reader->head_line || tail.len == 0)
		return false;
	if (!tail_has_state) {
		if (!reader->head_is_event || !str_take_until(&rest, "Z [", &before) ||
		    !str_take_until(&rest, "]", &before))
			return false;
		first = head.len - rest.len - 1;
		last = MIN(last, first + STATE_MAX_LENGTH);
	}
	for (size_t cut = last; cut > first; cut--) {
		if (join_at(reader, cut, str_first(tail, PIECE_MAX_BYTES), joined, &report)) {
			heat_add(parse, &reader->events, &report);
			reader->head_line = 0;
			return true;
		}
	}
	return false;
}

static void
drop_head(struct log_reader *reader)
{
	if (reader->head_line && reader->head_is_event)
		unreadable_add(&reader->events.unreadable, reader->head_line);
	reader->head_line = 0;
}

/* A first piece follows an event directly, or has got as far as the name. */
static void
keep_head(struct log_reader *reader, const struct line *line)
{
	struct str head = str_first(line->whole, PIECE_MAX_BYTES);
	size_t indent = (size_t)(line->text.data - line->whole.data);
	bool is_event = str_starts(line->text, "[") && indent >= sizeof("00:00:00Z") &&
	                str_ends(str_first(line->whole, indent), "Z ") &&
	                line->stamp.resolution == SECOND;

	if (head.len == 0 || (!is_event && !reader->after_event))
		return;
	drop_head(reader);
	memcpy(reader->head, head.data, head.len);
	reader->head_len = head.len;
	reader->head_line = line->number;
	reader->head_is_event = is_event;
}

static void
read_summary(struct parse *parse, struct heat_events *events, const struct line *line)
{
	struct heat_report report = {.line = line->number, .summary = true};
	struct str text = line->text, name;

	if (events->list.count == 0 || !str_take(&text, "Stack "))
		return;
	name = str_take_word(&text);
	if (!str_take_until(&name, "/", &report.name))
		report.name = name;
	text = str_trim(text);
	report.at = events->list.items[events->list.count - 1].at;
	if (heat_take_state(&text, &report.state) && text.len == 0 &&
	    report.state.status != HEAT_IN_PROGRESS)
		heat_add(parse, events, &report);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct log_reader *reader = state;
	struct heat_report report = {.line = line->number};
	bool has_state = find_event(line->whole, &report);

	if (has_state && msec_known(report.at)) {
		drop_head(reader);
		heat_add(parse, &reader->events, &report);
		reader->after_event = true;
		return;
	}
	if (line->number - reader->head_line > MAX_LINES_BETWEEN_PIECES)
		drop_head(reader);
	if (join(parse, reader, line->whole, has_state) ||
	    (line->stamp.kind != STAMP_NONE && join(parse, reader, line->indented, has_state))) {
		reader->after_event = true;
		return;
	}
	if (has_state) {
		reader->head_line = 0;
		unreadable_add(&reader->events.unreadable, line->number);
	} else {
		read_summary(parse, &reader->events, line);
		keep_head(reader, line);
	}
	reader->after_event = false;
}

static void
finish(struct parse *parse, void *state)
{
	struct log_reader *reader = state;

	drop_head(reader);
	heat_finish(parse, &reader->events);
}

const struct form heat_log_form = {
	.name = "log",
	.summary = "openstack stack event list, stack create --wait, TripleO",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct log_reader),
	.bid = bid,
	.line = read_line,
	.finish = finish,
};
