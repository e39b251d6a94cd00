/*
 * `cdk deploy` and `cdk destroy`, versions 1 and 2, with --progress events (the default in CI):
 *
 *   Synthesis time: 3.1s
 *   Shop: deploying... [1/2]
 *   Shop | 3/7 | 11:41:33 PM | CREATE_COMPLETE | AWS::SQS::Queue | Jobs/Queue (JobsQueue1A2B3C4D)
 * why Deployment time: 16.13s
 *
 * Redirection garbles the signs before some lines, and PowerShell breaks a row at the screen's
 * edge. Older versions have no first column. Failures are listed again at the end, without the
 * counter.
 */
#include "core/base/clipped.h"
#include "parsers/formats/cloudformation/command.h"
#include "parsers/nest/key.h"

struct reader {
	struct cdk_command *command;
	struct cdk_target *ticked; /* the next "Deployment time" is its own */
	const char *stack;         /* for events that name none */
	struct clipped broken_row; /* waits for its last cell */
	struct span *prompt;       /* which waits for its answer */
	msec previous_at;          /* the time of the line before */
	bool begun;                /* that stack's operation has had its first event */
};

struct cdk_row {
	struct str stack;
	struct str time;
	struct str status;
	struct str type;
	struct str resource;
	struct str reason;
};

static bool
take_cell(struct str *text, struct str *cell)
{
	if (!str_take_until(text, " | ", cell))
		return false;
	*cell = str_trim(*cell);
	return true;
}

/* "Path/With Blanks (LogicalId) reason", or "LogicalId reason". A reason can hold brackets too. */
static void
split_name(struct str text, struct cdk_row *row)
{
	const char *alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
	struct str rest = text, path, id;

	row->resource = str_take_word(&text);
	row->reason = str_trim(text);
	if (str_take_until(&rest, " (", &path) && str_take_until(&rest, ")", &id) &&
	    str_only(id, alphanumeric) &&
	    (path.len == row->resource.len || str_has(row->resource, "/") ||
	     (id.len > 8 && str_only(str_skip(id, id.len - 8), "0123456789ABCDEF")))) {
		row->resource = id;
		row->reason = str_trim(rest);
	}
}

static bool
read_row(struct str text, struct cdk_row *row)
{
	const char *counter = "0123456789/";
	struct str cell;

	*row = (struct cdk_row){0};
	if (!take_cell(&text, &cell))
		return false;
	if (!str_only(cell, counter)) {
		row->stack = cell;
		if (!take_cell(&text, &cell) || !str_only(cell, counter))
			return false;
	}
	if (!take_cell(&text, &row->time) || !take_cell(&text, &cell))
		return false;
	row->status = str_take_word(&cell); /* "(skipped)" may follow */
	if (!str_only(row->status, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") || !str_has(row->status, "_") ||
	    !take_cell(&text, &row->type) || !str_has(row->type, "::"))
		return false;
	split_name(text, row);
	return row->resource.len > 0;
}

/* In the client's locale: "06:20:15", "1:31:33 PM", "4.23.31 a.m.". */
static msec
time_of_day(struct str text)
{
	int64_t part[3];
	bool morning, evening;

	for (size_t i = 0; i < 3; i++) {
		if ((i > 0 && !str_take(&text, ":") && !str_take(&text, ".")) ||
		    !str_take_number(&text, &part[i]) || part[i] > (i ? 59 : 24))
			return MSEC_UNKNOWN;
	}
	morning = str_has(text, "A") || str_has(text, "a");
	evening = str_has(text, "P") || str_has(text, "p");
	if (text.len > 0 && morning == evening)
		return MSEC_UNKNOWN;
	part[0] = text.len > 0 ? part[0] % 12 + (evening ? 12 : 0) : part[0] % 24;
	return part[0] * HOUR + part[1] * MINUTE + part[2] * SECOND;
}

static void
end_command(struct parse *parse, void *state)
{
	struct reader *reader = state;

	(void)parse;
	if (reader->command)
		cdk_write(reader->command);
	*reader = (struct reader){0};
}

/* The command that the line belongs to. */
static struct cdk_command *
command_at(struct parse *parse, struct reader *reader, const struct line *line)
{
	struct cdk_command *command = reader->command;

	if (!command) {
		reader->command = command = ARENA_NEW(parse->arena, struct cdk_command);
		command->draft = parse_begin_run(parse);
		command->wrapper = NO_STAMP;
		command->least_lag = command->most_lag = command->synthesis = MSEC_UNKNOWN;
	}
	command->draft->last_line = line->number;
	if (line->stamp.kind != STAMP_NONE)
		command->wrapper = line->stamp;
	return command;
}

static void
add_event(struct parse *parse, struct reader *reader, const struct cdk_row *row,
          const struct line *line)
{
	struct arena *arena = parse->arena;
	struct stack_event event = {
		.resource = arena_str(arena, str_first(row->resource, KEY_MAX_BYTES)),
		.status = arena_str(arena, row->status),
		.reason = stack_reason(arena, row->status, row->reason),
		.at = time_of_day(row->time),
		.line = line->number,
		.is_stack = str_is(row->type, "AWS::CloudFormation::Stack"),
	};
	struct cdk_command *command;
	msec lag;

	if (row->stack.len > 0)
		event.stack = arena_str(arena, str_first(row->stack, KEY_MAX_BYTES));
	else if (!reader->stack && event.is_stack)
		event.stack = event.resource;
	else
		event.stack = reader->stack ? reader->stack : "stack";
	/* With nothing but events, a stack that begins again is all that marks a new command. */
	if (str_starts(row->reason, "User Initiated") && stack_event_begins(&event, NULL) &&
	    (!reader->stack || strcmp(reader->stack, event.stack) == 0)) {
		if (reader->begun && reader->command->targets.count == 0)
			end_command(parse, reader);
		reader->stack = event.stack;
		reader->begun = true;
	}
	command = command_at(parse, reader, line);
	if (!msec_known(event.at)) {
		command->unreadable++;
		return;
	}
	if (command->events.count > 0)
		event.at +=
			(command->events.items[command->events.count - 1].at - event.at + DAY / 2) /
			DAY * DAY;
	lag = msec_sub(line->stamp.at, event.at);
	command->least_lag = msec_min(command->least_lag, lag);
	command->most_lag = msec_max(command->most_lag, lag);
	stack_events_add(parse, &command->events, event);
}

/* "Shop", or "Prod/Shop (Prod-Shop)" */
static struct str
stack_name(struct str text)
{
	struct str name;

	text = str_trim(text);
	return str_take_suffix(&text, ")") && str_take_last(&text, " (", &name) ? name : text;
}

/* "Shop: deploying... [1/2]" */
static bool
read_announcement(struct str text, struct str *name, int64_t *planned, bool *destroys)
{
	struct str counter;

	*planned = 0;
	if (str_take_suffix(&text, "]") && str_take_last(&text, "/", &counter) &&
	    str_take_number(&counter, planned))
		str_take_last(&text, " [", &counter);
	*destroys = str_take_suffix(&text, ": destroying...");
	if (!*destroys && !str_take_suffix(&text, ": deploying..."))
		return false;
	*name = stack_name(text);
	return name->len > 0;
}

static void
announce(struct parse *parse, struct reader *reader, const struct line *line)
{
	struct cdk_command *command = reader->command;
	struct cdk_target *target;
	struct str name;
	int64_t planned;
	bool destroys;

	if (!read_announcement(line->text, &name, &planned, &destroys))
		return;
	if (command &&
	    (map_get(&command->named, name) || destroys != (command->draft->kind == RUN_TEARDOWN)))
		end_command(parse, reader);
	command = command_at(parse, reader, line);
	command->draft->kind = destroys ? RUN_TEARDOWN : RUN_DEPLOYMENT;
	command->planned = MAX(command->planned, planned);
	target = cdk_add_target(command, name, line->number);
	target->announced = true;
	target->start = line->stamp.at;
	reader->stack = target->name;
}

/* The line is the name of a stack that was announced. */
static bool
read_tick(struct parse *parse, struct reader *reader, struct str text, const struct line *line)
{
	bool unchanged = str_take_suffix(&text, " (no changes)");
	struct cdk_target *target;

	str_take_suffix(&text, ": destroyed");
	target = map_get(&reader->command->named, stack_name(text));
	if (!target || target->outcome != STEP_UNFINISHED || line->unterminated)
		return false;
	command_at(parse, reader, line);
	reader->ticked = target;
	target->outcome = unchanged ? STEP_SKIPPED : STEP_OK;
	target->end = line->stamp.at;
	return true;
}

static bool
read_cross(struct parse *parse, struct reader *reader, struct str text, const struct line *line)
{
	struct cdk_command *command = reader->command;
	struct cdk_target *target;
	struct str name;

	if (!str_take_until(&text, " failed", &name) || command->error)
		return false;
	str_take_suffix(&name, ": destroy");
	str_take(&text, ":");
	target = map_get(&command->named, stack_name(name));
	if (!target && !str_is(str_trim(name), "Deployment") &&
	    !str_is(str_trim(name), "Building assets"))
		return false;
	command_at(parse, reader, line);
	command->error = draft_excerpt(command->draft, str_trim(text));
	if (!target)
		return true;
	target->outcome = STEP_FAILED;
	target->error = command->error;
	target->end = line->stamp.at;
	return true;
}

static struct span *
add_stretch(struct cdk_command *command, struct str key, msec start, uint32_t line)
{
	struct span *span = draft_add_span(command->draft, key, line);

	span->start = start;
	span->once_unnamed = true;
	return *VEC_PUSH(command->draft->parse->arena, &command->stretches) = span;
}

/* "Shop: start: Publishing Api/Code (ACCOUNT-REGION)", then "Shop: success: Published ...". */
static bool
read_asset(struct arena *arena, struct cdk_command *command, const struct line *line)
{
	struct str text = line->text, stack, verb, place;
	const char *key;
	struct span **span;
	bool starts;

	if (line->stamp.kind == STAMP_NONE || !str_take_until(&text, ":", &stack))
		return false;
	text = str_trim_left(text);
	starts = str_take(&text, "start: ");
	if (!starts && !str_take(&text, "success: "))
		return false;
	verb = str_take_word(&text);
	if (!str_starts(verb, "Buil") && !str_starts(verb, "Publish"))
		return false;
	if (str_ends(text, ")"))
		str_take_last(&text, " (", &place);
	key = arena_printf(arena, "cdk %s%.*s", str_starts(verb, "Buil") ? "build" : "publish",
	                   STR_ARG(str_first(text, KEY_MAX_BYTES)));
	span = (struct span **)map_slot_borrowed(arena, &command->assets, str_of(key));
	if (starts) {
		*span = add_stretch(command, key_of_name(arena, str_of(key)), line->stamp.at,
		                    line->number);
	} else if (*span) {
		(*span)->end = line->stamp.at;
		(*span)->end_line = line->number;
		(*span)->outcome = STEP_OK;
	}
	return true;
}

/* The question has no line end, so its stamp may be that of asking or of the answer. */
static void
read_prompt(struct reader *reader, const struct line *line)
{
	reader->prompt = add_stretch(reader->command, str_of("cdk (prompt)"), reader->previous_at,
	                             line->number);
	reader->prompt->manual = true;
}

static inline struct str
without_sign(struct str text)
{
	if (text.len > 0 && ((unsigned char)text.data[0] >= 0x80 || text.data[0] == '?'))
		str_take_word(&text);
	return str_trim_left(text);
}

/* Puts a row that was broken before its last cell together again. */
static struct str
mend_row(struct reader *reader, struct str text)
{
	struct clipped *row = &reader->broken_row;
	size_t begun = row->len;

	row->len = 0;
	if (begun > 0 && str_starts(text, "| ")) {
		row->len = begun;
		clipped_add(row, str_of(" "));
		clipped_add(row, text);
		text = clipped_str(row);
		row->len = 0;
	} else if (str_has(text, " | AWS::") || str_has(text, " | Custom::")) {
		clipped_add(row, text);
	}
	return text;
}

static inline bool
read_printed(struct str text, const char *label, msec *duration)
{
	text = without_sign(text);
	return str_take(&text, label) && msec_take_seconds(&text, duration) && str_is(text, "s");
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct reader *reader = state;
	struct cdk_command *command = reader->command;
	struct str text = mend_row(reader, line->text);
	struct cdk_row row;
	msec printed;

	if (reader->prompt) {
		reader->prompt->end = line->stamp.at;
		reader->prompt->outcome = STEP_OK;
		reader->prompt = NULL;
	}
	if (read_row(text, &row)) {
		if (!line->unterminated || row.reason.len > 0 || str_ends(line->whole, " ") ||
		    str_ends(text, ")") || str_same(row.stack, row.resource))
			add_event(parse, reader, &row, line);
	} else if (read_printed(text, "Synthesis time: ", &printed)) {
		end_command(parse, reader);
		command = command_at(parse, reader, line);
		command->synthesis = printed;
		command->synthesis_end = line->stamp.at;
		command->synthesis_line = line->number;
	} else if (reader->ticked && read_printed(text, "Deployment time: ", &printed)) {
		command_at(parse, reader, line);
		reader->ticked->printed = printed;
		reader->ticked = NULL;
	} else if (command && str_ends(text, "no resources, skipping deployment.")) {
		command->empty++;
	} else if (command && str_starts(text, "Do you wish to deploy these changes")) {
		read_prompt(reader, line);
	} else if (!command || !(read_tick(parse, reader, without_sign(text), line) ||
	                         read_cross(parse, reader, without_sign(text), line) ||
	                         read_asset(parse->arena, command, line))) {
		announce(parse, reader, line);
	}
	reader->previous_at = line->stamp.at;
}

/* A resource's event is only a hint: there are many, and a CI job around them must be able to win.
 */
static int
bid(const struct line *line)
{
	struct str name;
	struct cdk_row row;
	int64_t planned;
	bool destroys;
	msec printed;

	if (str_has(line->text, "|") && read_row(line->text, &row))
		return str_starts(row.reason, "User Initiated") ? BID_SURE : BID_HINT;
	if (read_printed(line->text, "Synthesis time: ", &printed))
		return BID_SURE;
	if (read_printed(line->text, "Deployment time: ", &printed))
		return BID_LIKELY;
	return read_announcement(line->text, &name, &planned, &destroys) ? BID_LIKELY : BID_NONE;
}

const struct form cloudformation_cdk_form = {
	.name = "cdk",
	.summary = "cdk deploy and cdk destroy, with --progress events",
	.state_size = sizeof(struct reader),
	.bid = bid,
	.line = read_line,
	.finish = end_command,
};
