/*
 * What Pulumi 3 prints with --non-interactive, or leaves on a terminal:
 *     Updating (dev):
 *      +  aws:s3:Bucket site creating (0s)
 *      +  aws:s3:Bucket site created (5s)
 *     Duration: 16s
 */
#include <stdio.h>

#include "parsers/formats/pulumi/update.h"

/* " +  TYPE NAME STATUS (DURATION) INFO" */
struct progress_row {
	struct str type;
	struct str name;
	const struct pulumi_action *action; /* NULL for any other status */
	enum step_outcome outcome;
	msec printed;
};

struct text_reader {
	struct stack_update update;
	struct managed *diagnosed; /* whose diagnostics are being listed */
	bool in_summary;
	bool has_changes; /* by its summary */
};

static const struct heading {
	const char *words;
	const char *title;
	enum run_kind kind;
} headings[] = {
	{"Updating (", "update", RUN_DEPLOYMENT},
	{"Importing (", "import", RUN_AUXILIARY},
	{"Destroying (", "destroy", RUN_TEARDOWN},
	{"Refreshing (", "refresh", RUN_AUXILIARY},
	{"Previewing update (", "preview", RUN_AUXILIARY},
	{"Previewing destroy (", "preview", RUN_AUXILIARY},
	{"Previewing refresh (", "preview", RUN_AUXILIARY},
	{"Previewing import (", "preview", RUN_AUXILIARY},
};

static bool
is_duration(struct str text)
{
	return msec_take_duration(&text, &(msec){0}) && text.len == 0;
}

static const struct heading *
heading_of(struct str text)
{
	str_take_suffix(&text, ":");
	if (!str_take_suffix(&text, ")"))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(headings); i++) {
		if (str_take(&text, headings[i].words))
			return text.len > 0 && !is_duration(text) && !str_has(text, " ")
			               ? &headings[i]
			               : NULL;
	}
	return NULL;
}

/* Takes the mark of the operation and the branches of a terminal's tree too. */
static bool
take_type(struct str *text, struct str *type)
{
	struct str rest, part;

	do
		*type = str_take_word(text);
	while (type->len > 0 && ((type->data[0] & 0x80) || str_only(*type, "+-~<>=*")));
	rest = *type;
	return type->len > 0 && type->data[0] >= 'A' && str_take_until(&rest, ":", &part) &&
	       str_take_until(&rest, ":", &part) && rest.len > 0 && rest.data[0] >= 'A' &&
	       !str_ends(rest, ":");
}

static bool
take_words(struct str *text, const char *words)
{
	struct str rest = *text;

	if (!str_take(&rest, words) || (rest.len > 0 && !str_only(str_first(rest, 1), " .[")))
		return false;
	*text = rest;
	return true;
}

static bool
read_status(struct str text, struct progress_row *row)
{
	bool failed = str_take(&text, "**");

	for (size_t i = 0; i < PULUMI_ACTION_COUNT && !row->action; i++) {
		if (take_words(&text, pulumi_actions[i].doing))
			row->outcome = failed ? STEP_FAILED : STEP_UNFINISHED;
		else if (!take_words(&text, pulumi_actions[i].done))
			continue;
		row->action = &pulumi_actions[i];
	}
	if (!row->action)
		return false;
	str_take(&text, "[retain]");
	if (!str_take(&text, " (") || !msec_take_duration(&text, &row->printed) ||
	    !str_take(&text, ")"))
		row->printed = MSEC_UNKNOWN;
	return true;
}

/* A name may hold blanks, so it ends at a status, or at the two blanks around an empty one. */
static bool
read_row(struct str text, struct progress_row *row)
{
	struct str name;

	*row = (struct progress_row){.outcome = STEP_OK, .printed = MSEC_UNKNOWN};
	if (!take_type(&text, &row->type))
		return false;
	name = str_trim_left(text);
	while (str_take_word(&text).len > 0 && !read_status(str_trim_left(text), row) &&
	       !str_starts(text, "  ") && !str_starts(text, " **"))
		continue;
	row->name = str_first(name, name.len - text.len);
	if (str_starts(str_trim_left(text), "**failed**"))
		row->outcome = STEP_FAILED;
	return name.len > 0;
}

static struct managed *
resource_of_row(struct stack_update *update, struct str type, struct str name)
{
	char key[KEY_MAX_BYTES];
	struct managed *resource;

	snprintf(key, sizeof(key), "%.*s %.*s", STR_ARG(type), STR_ARG(name));
	resource = update_resource(update, str_of(key));
	if (!resource->key)
		resource->key = arena_strdup(update->draft->parse->arena, key);
	return resource;
}

/* A row is printed again with each message about it. */
static void
apply_row(struct stack_update *update, const struct progress_row *row, const struct line *line)
{
	msec at = draft_tick(update->draft, line->stamp);
	struct managed *resource;
	bool ends_refresh;

	update->draft->last_line = line->number;
	update->failed |= row->outcome == STEP_FAILED;
	if (update->is_preview || str_is(row->type, STACK_TYPE))
		return;
	resource = resource_of_row(update, row->type, row->name);
	ends_refresh =
		managed_is_working(resource) && str_is(str_of(resource->action->suffix), REFRESH);
	if (row->outcome == STEP_UNFINISHED) {
		if (resource->action != row->action)
			update_begin_operation(update, resource, row->action, at, line->number);
		resource->is_timed = msec_known(row->printed);
		return;
	}
	if (!row->action && !ends_refresh)
		return;
	if (!managed_is_working(resource) && resource->ended_as != row->action &&
	    resource->action != row->action)
		update_begin_operation(update, resource, row->action, MSEC_UNKNOWN, line->number);
	if (!managed_is_working(resource))
		return;
	/* A component that never said it was done is closed at the very end, with no time. */
	resource->latest->dropped = resource->is_timed && row->outcome == STEP_OK &&
	                            !ends_refresh && !msec_known(row->printed);
	resource->ended_as = row->action;
	resource->latest->printed = row->printed;
	if (row->printed < SECOND && row->printed > 0)
		resource->latest->printed_resolution = SECOND / 100;
	update_end_operation(update, resource, row->outcome == STEP_FAILED, at, line->number);
}

/* A program's own output may say "error: " too, so that alone fails nothing. */
static void
read_text_error(struct text_reader *reader, const struct line *line, struct str message)
{
	static const char *const verdicts[] = {"update failed",   "preview failed",
	                                       "refresh failed",  "destroy failed",
	                                       "update canceled", "preview canceled"};
	struct stack_update *update = &reader->update;

	if (reader->diagnosed)
		update_keep_error(update, &reader->diagnosed->error, message);
	update_keep_error(update, &update->error, message);
	update->failed |= str_index(message, verdicts, COUNT_OF(verdicts)) >= 0 ||
	                  (line->indented.len == line->text.len && update->by_name.count == 0);
}

static void
close_text(struct text_reader *reader, bool summed_up)
{
	/* The end of a component is not always printed. */
	VEC_EACH(operation, &reader->update.operations)
		operation->span->dropped |=
			summed_up && operation->span->outcome == STEP_UNFINISHED;
	update_close(&reader->update,
	             summed_up || (reader->in_summary && reader->update.is_preview));
	*reader = (struct text_reader){0};
}

static void
read_summary(struct text_reader *reader, const struct line *line)
{
	struct draft *draft = reader->update.draft;
	struct str text = line->text;
	msec printed;

	/* A preview prints no duration. */
	if (text.len == 0 && reader->update.is_preview) {
		close_text(reader, true);
		return;
	}
	reader->update.failed |= str_ends(text, " errored");
	reader->has_changes |= str_ends(text, " created") || str_ends(text, " updated") ||
	                       str_ends(text, " deleted") || str_ends(text, " replaced");
	if (!str_take(&text, "Duration: ") || !msec_take_duration(&text, &printed) ||
	    (line->unterminated && !str_ends(line->text, "s")))
		return;
	draft_tick(draft, line->stamp);
	draft->last_line = line->number;
	/* A clock also sees what comes before the engine starts. */
	if (msec_sub(draft->end, draft->start) < printed)
		draft->printed = printed;
	if (reader->has_changes && draft->spans.count == 0 && draft->kind != RUN_AUXILIARY)
		draft_warn(draft, "no line times a resource; leave out --diff, or pass --json");
	close_text(reader, true);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	const struct heading *heading = heading_of(line->text);
	struct text_reader *reader = state;
	struct stack_update *update = &reader->update;
	struct str text = line->text;
	struct progress_row row = {0};
	bool is_row = !heading && read_row(text, &row);

	if (heading || (is_row && row.action && parse->drafts.count == 0)) {
		close_text(reader, false);
		update_begin(parse, update, line->number);
	}
	if (heading) {
		update->draft->title = heading->title;
		update->draft->kind = heading->kind;
		update->is_preview = str_is(str_of(heading->title), "preview");
		draft_tick(update->draft, line->stamp);
	} else if (!update->draft) {
		return;
	} else if (reader->in_summary) {
		read_summary(reader, line);
	} else if (str_is(text, "Resources:")) {
		reader->in_summary = true;
		draft_tick(update->draft, line->stamp);
		update->draft->last_line = line->number;
	} else if (str_take(&text, "error: ")) {
		read_text_error(reader, line, text);
	} else if (is_row && str_take(&row.name, "(") && str_take_suffix(&row.name, "):")) {
		reader->diagnosed = resource_of_row(update, row.type, row.name);
	} else if (is_row && !reader->diagnosed && !line->unterminated) {
		apply_row(update, &row, line);
	}
}

static void
finish_text(struct parse *parse, void *state)
{
	close_text(state, false);
}

static bool
is_marked(struct str text)
{
	return str_starts(text, "+") || str_starts(text, "-") || str_starts(text, "~") ||
	       str_starts(text, "=");
}

static int
bid_text(const struct line *line)
{
	struct progress_row row;

	if (heading_of(line->text))
		return BID_SURE;
	if (!is_marked(line->text) || !read_row(line->text, &row) || !row.action)
		return BID_NONE;
	return str_is(row.type, STACK_TYPE) ? BID_SURE : BID_LIKELY;
}

const struct form pulumi_text_form = {
	.name = "text",
	.summary = "pulumi up --non-interactive",
	.state_size = sizeof(struct text_reader),
	.bid = bid_text,
	.line = read_line,
	.finish = finish_text,
};
