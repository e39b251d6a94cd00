/*
 * Reads `juju show-status-log UNIT` as a table, JSON or YAML:
 *
 *   Time                        Type       Status       Message
 *   09 Mar 2024 10:00:05+01:00  juju-unit  executing    running install hook
 *   2024-03-09 09:00:09Z        workload   maintenance  installing packages
 *   [{"status": "error", "message": "hook failed: \"install\"", "since": "...", "type":
 * "juju-unit"}]
 *
 * A row marks the entry into a state, so a hook lasts until the unit agent's next row. In 2015
 * that type was called "agent".
 */
#include <stdio.h>

#include "parsers/formats/juju/timeline.h"
#include "parsers/input/fields.h"

enum field {
	FIELD_SINCE,
	FIELD_TYPE,
	FIELD_STATUS,
	FIELD_MESSAGE,
};

struct status_row {
	struct stamp stamp;
	struct str type;
	struct str status;
	struct str message;
	uint32_t line;
};

enum status_kind {
	CHANGE_OTHER,
	CHANGE_RUNNING,
	CHANGE_FAILED,
};

/* What is kept of one of the unit agent's rows. */
struct status_change {
	enum status_kind kind;
	const char *name; /* of the hook */
	msec at;
	uint32_t line;
	size_t order;
};

struct status_log {
	struct juju_timeline timeline;
	struct juju_agent *agent;
	VEC(struct status_change) changes;
	uint32_t source;
	msec latest;
	struct fields fields;
};

static bool
is_agent_type(struct str type)
{
	return str_is(type, "juju-unit") || str_is(type, "agent");
}

static bool
may_begin_type(struct str text)
{
	return str_starts(text, "juju-unit") || str_starts(text, "agent") ||
	       str_starts(text, "workload");
}

static bool
is_type(struct str type)
{
	return is_agent_type(type) || str_is(type, "workload");
}

/* From "install hook", "db-relation-joined hook for db/1" or "action backup". */
static const char *
name_running(struct parse *parse, struct juju_timeline *timeline, struct str text)
{
	struct str first = str_take_word(&text), second = str_take_word(&text), remote = {0};

	if (str_is(first, "action"))
		remote = second;
	else if (str_take(&text, " for "))
		remote = text;
	return juju_name(parse, timeline, first, remote);
}

/* From `"db-relation-joined"`, which ` for db:server` may follow. */
static const char *
name_failed(struct parse *parse, struct juju_timeline *timeline, struct str text)
{
	struct str hook = text;

	str_take_until(&text, "\"", &hook);
	return juju_name(parse, timeline, hook, (struct str){0});
}

static void
add_row(struct parse *parse, struct status_log *log, struct status_row row)
{
	struct status_change change = {
		.at = row.stamp.at, .line = row.line, .order = log->changes.count};

	log->latest = msec_max(log->latest, juju_tick(&log->timeline, row.stamp));
	if (!is_agent_type(row.type))
		return;
	if (str_is(row.status, "executing") && str_take(&row.message, "running ")) {
		change.kind = CHANGE_RUNNING;
		change.name = name_running(parse, &log->timeline, row.message);
	} else if (str_is(row.status, "error") && str_take(&row.message, "hook failed: \"")) {
		change.kind = CHANGE_FAILED;
		change.name = name_failed(parse, &log->timeline, row.message);
	}
	*VEC_PUSH(parse->arena, &log->changes) = change;
	if (log->changes.count > 2 * (size_t)RUN_MAX_STEPS)
		parse_fail(parse, ERR_LIMIT, "it has more than %d rows; ask for fewer with -n",
		           2 * RUN_MAX_STEPS);
}

static int
compare_changes(const void *left, const void *right)
{
	const struct status_change *a = left, *b = right;

	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->order, b->order);
}

/* A failure does not repeat the remote unit that the hook ran for. */
static bool
is_hook(const struct juju_activity *activity, const char *hook)
{
	struct str name = str_of(activity ? activity->name : NULL);

	return activity && str_take(&name, hook) && (name.len == 0 || name.data[0] == ':');
}

static struct juju_activity *
add_hook(struct parse *parse, struct status_log *log, const struct status_change *change)
{
	struct juju_activity *hook =
		juju_add(parse, &log->timeline, log->agent, change->name, change->line);

	hook->source = log->source;
	return hook;
}

static void
end_file(struct parse *parse, struct status_log *log)
{
	struct juju_activity *hook = NULL;

	VEC_SORT(&log->changes, compare_changes);
	VEC_EACH(change, &log->changes) {
		if (hook && hook->outcome == STEP_UNFINISHED) {
			hook->end = change->at;
			hook->outcome = STEP_OK;
			hook->upper_bound = true;
		}
		if (change->kind == CHANGE_RUNNING) {
			hook = add_hook(parse, log, change);
			hook->start = change->at;
			hook->end = log->latest;
			hook->outcome = STEP_UNFINISHED;
		} else if (change->kind == CHANGE_FAILED) {
			if (!is_hook(hook, change->name)) {
				hook = add_hook(parse, log, change);
				hook->end = change->at;
			}
			hook->outcome = STEP_FAILED;
			hook->error = "hook failed";
		}
	}
	log->changes.count = 0;
}

static void
begin_file(struct parse *parse, void *state)
{
	struct status_log *log = state;

	end_file(parse, log);
	log->agent = juju_agent_of_file(parse, &log->timeline);
	log->source = parse->source;
	log->latest = MSEC_UNKNOWN;
}

static void
finish(struct parse *parse, void *state)
{
	struct status_log *log = state;

	end_file(parse, log);
	juju_split_runs(
		parse, &log->timeline,
		"each lasts until the unit's next status, which can follow a lock wait or a "
		"pause of 2s; machine-lock.log has the real durations");
}

/* Takes "09 Mar 2024 10:00:05+01:00". */
static bool
take_table_time(struct str *text, struct stamp *stamp)
{
	struct str rest = *text, time;
	char iso[64];
	int64_t day, year;
	int month, len;

	if (!str_take_number(&rest, &day) || !str_take(&rest, " ") ||
	    !stamp_take_month(&rest, &month) || !str_take(&rest, " ") ||
	    !str_take_number(&rest, &year))
		return false;
	time = str_take_word(&rest);
	len = snprintf(iso, sizeof(iso), "%04lld-%02d-%02lldT%.*s", (long long)year, month,
	               (long long)day, STR_ARG(time));
	if (len < 0 || (size_t)len >= sizeof(iso))
		return false;
	*stamp = stamp_parse(str_of(iso));
	*text = rest;
	return stamp->kind != STAMP_NONE;
}

static bool
parse_table_row(const struct line *line, struct status_row *row)
{
	struct str text = line->text;

	*row = (struct status_row){.stamp = line->stamp, .line = line->number};
	if (text.len > 0 && is_digit(text.data[0]) && !take_table_time(&text, &row->stamp))
		return false;
	text = str_trim_left(text);
	if (row->stamp.kind == STAMP_NONE || !may_begin_type(text))
		return false;
	row->type = str_take_word(&text);
	row->status = str_take_word(&text);
	row->message = str_trim(text);
	return is_type(row->type) && str_only(row->status, "abcdefghijklmnopqrstuvwxyz");
}

static int
bid_table(const struct line *line)
{
	struct status_row row;

	if (!parse_table_row(line, &row))
		return BID_NONE;
	if (str_is(row.type, "juju-unit") ||
	    (str_is(row.status, "executing") && str_ends(row.message, " hook")))
		return BID_SURE;
	return BID_HINT;
}

/* Whether a last row with no line feed holds all that is read from it. */
static bool
is_whole(const struct status_row *row)
{
	if (!is_agent_type(row->type) || str_is(row->status, "idle"))
		return true;
	if (str_is(row->status, "error"))
		return str_starts(row->message, "hook failed: \"") &&
		       str_has(str_skip(row->message, strlen("hook failed: \"")), "\"");
	return str_ends(row->message, " hook") || str_has(row->message, "/");
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct status_log *log = state;
	struct status_row row;
	bool readable = parse_table_row(line, &row);

	if (readable && (!line->unterminated || is_whole(&row)))
		add_row(parse, log, row);
	else if (line->unterminated && (line->stamp.kind != STAMP_NONE ||
	                                (line->text.len && is_digit(line->text.data[0]))))
		log->timeline.cut_off = true;
	else if (str_has(line->text, " juju-unit ") || str_starts(line->text, "juju-unit "))
		unreadable_add(&log->timeline.unreadable, line->number);
}

static bool
is_item(const struct node *map)
{
	return map->depth == 1;
}

static void
read_node(struct parse *parse, void *state, const struct node *node)
{
	static const struct field_place places[] = {{FIELD_SINCE, {"since"}},
	                                            {FIELD_TYPE, {"type"}},
	                                            {FIELD_STATUS, {"status"}},
	                                            {FIELD_MESSAGE, {"message"}}};
	static const struct field_table table = {places, COUNT_OF(places), is_item,
	                                         .most_bytes = KEY_MAX_BYTES};
	struct status_log *log = state;
	const struct str *of = log->fields.of;
	struct status_row row;

	if (!fields_read(parse->arena, &log->fields, &table, node))
		return;
	row = (struct status_row){stamp_parse(of[FIELD_SINCE]), of[FIELD_TYPE], of[FIELD_STATUS],
	                          of[FIELD_MESSAGE], log->fields.line};
	if (is_type(row.type) && row.stamp.kind != STAMP_NONE)
		add_row(parse, log, row);
	else
		unreadable_add(&log->timeline.unreadable, row.line);
}

static int
bid_json(const struct line *line)
{
	struct str text = line->text;

	if (!str_starts(text, "[") && !str_starts(text, "\"type\"") && !str_starts(text, "{"))
		return BID_NONE;
	return str_has(text, "\"type\":\"juju-unit\"") || str_has(text, "\"type\": \"juju-unit\"")
	               ? BID_SURE
	               : BID_NONE;
}

static int
bid_yaml(const struct line *line)
{
	struct str text = line->text;

	str_take(&text, "- ");
	return str_is(text, "type: juju-unit") ? BID_SURE : BID_NONE;
}

const struct form juju_status_table_form = {
	.name = "status-log",
	.summary = "juju show-status-log",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct status_log),
	.shared_state = "status log",
	.bid = bid_table,
	.begin_file = begin_file,
	.line = read_line,
	.finish = finish,
};

const struct form juju_status_json_form = {
	.name = "status-json",
	.summary = "juju show-status-log --format json",
	.syntax = SYNTAX_JSON,
	.state_size = sizeof(struct status_log),
	.shared_state = "status log",
	.bid = bid_json,
	.begin_file = begin_file,
	.node = read_node,
	.finish = finish,
};

const struct form juju_status_yaml_form = {
	.name = "status-yaml",
	.summary = "juju show-status-log --format yaml",
	.syntax = SYNTAX_YAML,
	.state_size = sizeof(struct status_log),
	.shared_state = "status log",
	.bid = bid_yaml,
	.begin_file = begin_file,
	.node = read_node,
	.finish = finish,
};
