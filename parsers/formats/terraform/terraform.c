/*
 * Terraform and OpenTofu. One log can mix every form, so the forms differ only in their bids, and
 * one reader sends each line to the file that knows its shape:
 *     aws_lb.public: Creating...                                  wording.c
 *     {"@level":"info",...,"type":"apply_start"}                  record.c
 *     2025-04-01T16:37:12.345Z [TRACE] vertex "aws_lb.public": ...   trace.c
 *     16:37:12.345 STDOUT [eu] tofu: ...                          terragrunt.c
 */
#include "parsers/format.h"
#include "parsers/formats/terraform/record.h"
#include "parsers/formats/terraform/wrapper.h"
#include "parsers/input/escapes.h"

/* An object that a JSON tool has spread over several lines. */
struct spread_record {
	VEC(char) text;
	size_t indent;
	uint32_t line;
	bool open;
};

struct reader {
	struct runs runs;
	struct spread_record spread;
	struct unit *unnamed;
	struct fields record;
	struct fields wrapper_record;
};

static inline bool
is_record(struct str text)
{
	return str_starts(text, "{\"@") ||
	       (str_starts(text, "{") && str_has(text, "\"@timestamp\"") &&
	        str_has(text, "\"@message\""));
}

/* As against a line of TF_LOG=json. */
static bool
is_for_people(const struct line *line)
{
	return str_has(line->text, "\"terraform.ui\"") || str_has(line->text, "\"tofu.ui\"");
}

/* True when `line` completes the object. */
static bool
gather_record(struct arena *arena, struct spread_record *spread, const struct line *line)
{
	size_t indent = (size_t)(line->text.data - line->indented.data);
	struct str text = line->text;
	bool ends = spread->open && indent <= spread->indent;

	if ((!spread->open || ends) && str_is(text, "{")) {
		*spread = (struct spread_record){spread->text, indent, line->number, true};
		spread->text.count = 0;
	} else if (!spread->open) {
		return false;
	} else if (ends || spread->text.count > MIB(1)) {
		spread->open = false;
		text = str_first(text, 1);
	}
	for (size_t i = 0; i < text.len; i++)
		*VEC_PUSH(arena, &spread->text) = text.data[i];
	return ends && str_is(text, "}");
}

static inline bool
is_wrapper_record(struct str text)
{
	return str_starts(text, "{\"") && !is_record(text) && str_has(text, "\"msg\":") &&
	       (str_has(text, "\"working-dir\":") || str_has(text, "\"tf-path\":"));
}

/* Messages about the whole command name no directory, so they look like any program's. */
static bool
is_command_record(const struct reader *reader, struct str text)
{
	return str_starts(text, "{\"time\":") &&
	       (str_has(text, "\"msg\":\"- Unit ") ||
	        str_has(text, "\"msg\":\"The following units ") ||
	        (reader->wrapper_record.of[FIELD_LEVEL].len > 0 && str_has(text, " occurred:\\n")));
}

/* Takes the first line of a JSON string. */
static struct str
take_line(struct str *text)
{
	struct str first = *text;

	if (!str_take_until(text, "\n", &first))
		*text = (struct str){0};
	str_take_suffix(&first, "\r");
	return str_trim_right(first);
}

/* Among lines with microseconds, these have whole seconds, so time would seem to go back. */
static struct stamp
mend_stamp(const struct draft *draft, struct str type, struct stamp stamp)
{
	if (!draft || !msec_known(draft->end) || stamp.resolution <= draft->resolution ||
	    (!str_is(type, "init_output") && !str_starts(type, "state_lock_")))
		return stamp;
	return (struct stamp){stamp.kind, MAX(stamp.at, draft->end), draft->resolution};
}

OUT_OF_LINE static void
read_record(struct reader *reader, struct unit *unit, const struct line *line, bool wrapped)
{
	struct runs *runs = &reader->runs;
	const struct str *fields = reader->record.of;
	struct stamp stamp;

	/* Provisioners can write most of a log, and their output holds no event. */
	if (str_ends(line->text, ",\"type\":\"provision_progress\"}"))
		return;
	if (!record_read(runs->parse->arena, &reader->record, line)) {
		runs->command.unreadable++;
		return;
	}
	if (str_is(fields[FIELD_TYPE], "provision_progress"))
		return;
	stamp = wrapped ? line->stamp : stamp_parse(fields[FIELD_TIME]);
	if (fields[FIELD_TYPE].len > 0) {
		struct terraform_event event = record_event(&reader->record);

		event.line = line->number;
		runs_record(runs, unit, &event,
		            mend_stamp(runs->command.draft, fields[FIELD_TYPE], stamp));
	} else if (stamp.kind != STAMP_NONE && fields[FIELD_LEVEL].len > 0 &&
	           !is_for_people(line)) {
		struct str message = fields[FIELD_MESSAGE];

		runs_trace(runs, unit, take_line(&message), stamp, line->number);
		while (message.len > 0 && unit->trace.in_listing)
			trace_continuation(runs->parse, &unit->trace, take_line(&message),
			                   line->number);
	}
}

static bool
is_tracing(const struct unit *unit)
{
	return unit->active && msec_known(unit->trace_at) &&
	       unit->ledger.phase < PHASE_PLAN_ENDED && !unit->ledger.error_is_sure;
}

/* The names in a cut line may be those of other resources; a quoted one shows that it is whole. */
static bool
read_trace(struct reader *reader, struct unit *unit, const struct line *line, bool wrapped)
{
	struct str message = line->text;
	struct stamp inner;

	if (wrapped && stamp_take(&message, &inner))
		message = str_trim_left(message);
	if (line->stamp.kind == STAMP_NONE || !trace_take_level(&message))
		return unit->active && unit->trace.in_listing &&
		       trace_continuation(reader->runs.parse, &unit->trace, line->indented,
		                          line->number);
	if (line->unterminated && !str_has(message, "\""))
		return true;
	/* Other programs write these levels too. */
	if (trace_is_typical(message) || is_tracing(unit))
		runs_trace(&reader->runs, unit, message, line->stamp, line->number);
	return true;
}

/* False when the line is not Terraform's. `wrapped` lines keep the clock of their wrapper. */
static bool
read_output(struct reader *reader, struct unit *unit, const struct line *line, bool wrapped)
{
	struct terraform_event event;

	unit->wrapped = wrapped;
	if (is_record(line->text)) {
		read_record(reader, unit, line, wrapped);
		return true;
	}
	if (read_trace(reader, unit, line, wrapped))
		return true;
	wording_read(&unit->wording, line->text, &event);
	if (event.kind == EVENT_NONE) {
		if (unit->active)
			ledger_record(&unit->ledger, &event);
		return false;
	}
	if (line->unterminated && (event.kind == EVENT_COMPLETE || event.kind == EVENT_PLANNED) &&
	    !msec_known(event.elapsed))
		return true;
	event.line = line->number;
	runs_record(&reader->runs, unit, &event, line->stamp);
	return true;
}

static enum verb
verb_of_command(struct str command)
{
	struct str program = str_take_word(&command), word;

	str_take_suffix(&program, "-bin");
	if (!str_ends(program, "terraform") && !str_ends(program, "tofu") &&
	    !str_ends(program, "terragrunt"))
		return VERB_UNKNOWN;
	do
		word = str_take_word(&command);
	while (str_starts(word, "-") || str_is(word, "run") || str_is(word, "run-all"));
	if (str_is(word, "apply") || str_is(word, "destroy"))
		return VERB_APPLY;
	if (str_is(word, "init"))
		return VERB_INIT;
	return str_is(word, "plan") ? VERB_PLAN : VERB_UNKNOWN;
}

/* A shell's echo of the command is the only sign of when a quiet command began. */
static void
read_echo(struct runs *runs, const struct line *line)
{
	struct str rest = line->indented;
	bool new_job_step = str_take(&rest, "##[group]Run ");
	enum verb verb;

	if (!new_job_step && !str_take(&rest, "$ ") && !str_take(&rest, "+ ") &&
	    !str_take(&rest, "[command]"))
		return;
	verb = verb_of_command(rest);
	if (verb == VERB_UNKNOWN && runs->command.draft && !runs->command.roster.summarised &&
	    !new_job_step)
		return;
	runs_end(runs);
	runs->command.verb = verb;
	if (verb != VERB_UNKNOWN)
		runs->command.echo = (struct milestone){line->stamp.at, line->number};
	if (verb != VERB_UNKNOWN && verb != VERB_INIT)
		runs->command.opening = line->stamp;
}

OUT_OF_LINE static void
read_wrapped(struct reader *reader, const struct wrapped *wrapped, const struct line *line)
{
	struct unit *unit = runs_unit(&reader->runs, terragrunt_unit(wrapped->unit));
	struct str rest = wrapped->text;
	struct line inner = *line;
	struct buffer scratch = {0};

	inner.stamp = wrapped->stamp;
	/* What Terragrunt says next is no part of Terraform's error. */
	if (unit->from_terraform && !wrapped->from_terraform)
		unit->wording.detail = DETAIL_NONE;
	unit->from_terraform = wrapped->from_terraform;
	/* Older versions wrap each line of the list. */
	reader->runs.in_error_list &= !wrapped->from_terraform;
	while (rest.len > 0) {
		inner.whole = take_line(&rest);
		/* Inside a JSON string, colours are out of the input layer's reach. */
		if (memchr(inner.whole.data, ESCAPE, inner.whole.len))
			inner.whole = str_trim_right(without_escapes(inner.whole, &scratch));
		inner.indented = inner.whole;
		inner.text = str_trim_left(inner.indented);
		if (reader->runs.in_error_list && wrapper_read_errors(&reader->runs, &inner))
			continue;
		if (!read_output(reader, unit, &inner, true))
			wrapper_read_message(&reader->runs, unit, wrapped, inner.indented);
	}
	buffer_free(&scratch);
}

static bool
unwrap_record(struct reader *reader, const struct line *line, struct wrapped *wrapped)
{
	const struct str *fields = reader->wrapper_record.of;

	if (!is_wrapper_record(line->text) && !is_command_record(reader, line->text))
		return false;
	if (!record_read(reader->runs.parse->arena, &reader->wrapper_record, line)) {
		reader->runs.command.unreadable++;
		return false;
	}
	*wrapped = (struct wrapped){
		.unit = fields[FIELD_UNIT],
		.level = fields[FIELD_LEVEL],
		.text = fields[FIELD_WRAPPED_MESSAGE],
		.stamp = stamp_parse(fields[FIELD_TIME]),
		.from_terraform = str_has(line->text, "\"tf-path\":"),
	};
	/* A unit's init is logged under its absolute directory, and the rest under its name. */
	if (str_is(wrapped->level, "info"))
		wrapped->unit = runs_known_name(&reader->runs, terragrunt_unit(wrapped->unit));
	return true;
}

/* With --terragrunt-include-module-prefix, older versions write "[UNIT] TEXT". */
static bool
unwrap_module_prefix(const struct reader *reader, const struct line *line, struct wrapped *wrapped)
{
	struct str rest = line->text, probe = rest, unit;

	if (!(str_starts(rest, "[/") || reader->runs.command.roster.listed > 0) ||
	    trace_take_level(&probe) || !str_take(&rest, "[") ||
	    !str_take_until(&rest, "] ", &unit))
		return false;
	*wrapped = (struct wrapped){
		.unit = unit, .text = rest, .stamp = line->stamp, .from_terraform = true};
	return true;
}

static void
begin_file(struct parse *parse, void *state)
{
	struct reader *reader = state;

	reader->runs.parse = parse;
	reader->unnamed = runs_unit(&reader->runs, str_of(""));
}

OUT_OF_LINE static void
read_any_line(struct parse *parse, struct reader *reader, const struct line *line)
{
	struct wrapped wrapped;
	struct line whole;

	if (line->text.len == 0) {
		struct terraform_event none;

		wording_read(&reader->unnamed->wording, line->text, &none);
		return;
	}
	if (gather_record(parse->arena, &reader->spread, line)) {
		whole = *line;
		whole.whole = whole.indented = whole.text =
			(struct str){reader->spread.text.items, reader->spread.text.count};
		whole.number = reader->spread.line;
		line = &whole;
	}
	if ((terragrunt_may_wrap(line->text) && terragrunt_unwrap(line, &wrapped)) ||
	    unwrap_record(reader, line, &wrapped) || unwrap_module_prefix(reader, line, &wrapped)) {
		read_wrapped(reader, &wrapped, line);
	} else if (reader->runs.in_error_list && wrapper_read_errors(&reader->runs, line)) {
		return;
	} else if (!read_output(reader, reader->unnamed, line, false)) {
		read_echo(&reader->runs, line);
		wrapper_read_roster(&reader->runs, line->indented);
	}
}

/* At the margin, "+ " is a shell's echo and "- " an item in Terragrunt's list of units. */
static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct reader *reader = state;

	if (line->text.len == line->indented.len ||
	    !wording_ignores(&reader->unnamed->wording, line->text) || reader->spread.open ||
	    reader->unnamed->trace.in_listing)
		read_any_line(parse, reader, line);
}

static void
finish(struct parse *parse, void *state)
{
	struct reader *reader = state;

	(void)parse;
	runs_finish(&reader->runs);
}

static int
bid_on_wording(struct str text)
{
	struct str place = text;

	if (wording_is_plan_body(text))
		return BID_NONE;
	switch (wording_read_alone(text).kind) {
	case EVENT_NONE:
		str_take(&place, "│");
		place = str_trim_left(place);
		return str_starts(place, "on ") && str_has(place, ".tf line ") ? BID_SURE
		                                                               : BID_NONE;
	case EVENT_PROVISIONING:
	case EVENT_INTERRUPTED:
	case EVENT_UNREADABLE:
	case EVENT_PLAN_ENDS:
	case EVENT_PROMPT:
	case EVENT_ANSWERED:
		return BID_NONE;
	case EVENT_INIT_BEGINS:
		return BID_LIKELY;
	default:
		return BID_SURE;
	}
}

static int
bid_human(const struct line *line)
{
	return bid_on_wording(line->text);
}

static int
bid_json(const struct line *line)
{
	return (is_record(line->text) || str_starts(line->text, "\"@module\"")) &&
	                       is_for_people(line)
	               ? BID_SURE
	               : BID_NONE;
}

static int
bid_trace(const struct line *line)
{
	struct str message = line->text, before;

	if ((is_record(message) || str_starts(message, "\"@")) &&
	    (str_take_until(&message, "\"@message\":\"", &before) ||
	     str_take_until(&message, "\"@message\": \"", &before)))
		return trace_is_typical(message) || str_starts(message, "vertex \\\"") ? BID_SURE
		                                                                       : BID_NONE;
	return trace_take_level(&message) && trace_is_typical(message) ? BID_SURE : BID_NONE;
}

static int
bid_terragrunt(const struct line *line)
{
	struct str rest = line->text, unit;
	struct wrapped wrapped;

	if (str_starts(rest, "\"tf-path\":"))
		return BID_SURE;
	if (is_wrapper_record(rest))
		return str_has(rest, "\"tf-path\":") ? BID_SURE : BID_HINT;
	if (str_take(&rest, "[/") && str_take_until(&rest, "] ", &unit))
		return bid_on_wording(str_trim_left(rest));
	if (!terragrunt_may_wrap(line->text) || !terragrunt_unwrap(line, &wrapped) ||
	    (!wrapped.from_terraform && wrapped.unit.len == 0))
		return BID_NONE;
	return bid_on_wording(str_trim_left(wrapped.text));
}

#define FORM(form_name, form_summary, form_bid)                                                    \
	&(const struct form)                                                                       \
	{                                                                                          \
		.name = (form_name), .summary = (form_summary), .syntax = SYNTAX_LINES,            \
		.state_size = sizeof(struct reader), .bid = (form_bid), .begin_file = begin_file,  \
		.line = read_line, .finish = finish,                                               \
	}

static const struct form *const forms[] = {
	FORM("human", "what terraform or tofu apply and destroy print", bid_human),
	FORM("json", "the same with -json", bid_json),
	FORM("trace", "TF_LOG=trace or TF_LOG=json", bid_trace),
	FORM("terragrunt", "Terragrunt, in any of its log formats", bid_terragrunt),
	NULL,
};

const struct format terraform_format = {.name = "terraform", .key_version = 1, .forms = forms};
