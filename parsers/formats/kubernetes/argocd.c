/*
 * `argocd app sync` and `wait` print a row for each change, and then a summary:
 *   2026-03-01T09:00:04Z  batch  Job  shop  migrate  Running  Synced  PreSync  job.batch/migrate
 * ... Phase:              Succeeded Columns shift and cells are blank, so a row is read by what its
 * words are.
 */
#include "parsers/formats/kubernetes/command.h"
#include "parsers/nest/key.h"

enum row_word {
	WORD_PROGRESSING,
	WORD_RUNNING,
	WORD_HEALTHY,
	WORD_SUCCEEDED,
	WORD_DEGRADED,
	WORD_FAILED,
	WORD_ERROR,
	WORD_SYNC_FAILED,
	WORD_SYNCED,
	WORD_PRE_SYNC,
};

#define HAS(row, word) (((row)->words & 1U << (word)) != 0)

struct argocd_row {
	struct str kind, name, message;
	unsigned words;
};

static bool
is_capital(struct str word)
{
	return word.len > 0 && word.data[0] >= 'A' && word.data[0] <= 'Z';
}

static bool
read_row(const struct line *line, struct argocd_row *row)
{
	static const char *const words[] = {
		"Progressing", "Running",    "Healthy", "Succeeded", "Degraded", "Failed",
		"Error",       "SyncFailed", "Synced",  "PreSync",   "PostSync", "Sync",
		"SyncFail",    "OutOfSync",  "Missing", "Suspended", "Unknown",  "Pruned"};
	struct str rest = line->text, word;
	int index;

	if (line->stamp.kind != STAMP_DATED || line->stamp.resolution != SECOND)
		return false;
	*row = (struct argocd_row){str_take_word(&rest)};
	if (!is_capital(row->kind))
		row->kind = str_take_word(&rest);
	if (!is_capital(row->kind) || !str_starts(rest, "  "))
		return false;
	row->message = rest;
	for (int names = 0; names < 2 && !is_capital(word = str_take_word(&rest)); names++) {
		row->name = word.len ? word : row->name;
		row->message = rest;
	}
	rest = row->message;
	while ((index = str_index(str_take_word(&rest), words, COUNT_OF(words))) >= 0) {
		row->words |= 1U << index;
		row->message = str_trim_left(rest);
	}
	return row->name.len > 0 && row->words != 0;
}

static bool
is_header(struct str text)
{
	return str_starts(text, "TIMESTAMP ") && str_has(text, " HOOK ");
}

int
argocd_bid(const struct line *line)
{
	return is_header(line->text) || str_starts(line->text, "Sync Revision: ") ? BID_SURE
	                                                                          : BID_NONE;
}

static struct str
key_of(struct arena *arena, const struct argocd_row *row)
{
	char *key = arena_printf(arena, "%.*s/%.*s", STR_ARG(str_first(row->kind, KEY_MAX_BYTES)),
	                         STR_ARG(str_first(row->name, KEY_MAX_BYTES)));

	for (char *letter = key; *letter != '/'; letter++)
		*letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
	return key_of_name(arena, str_of(key));
}

/* A hook's last row can be seconds late, but nothing is applied until it has ended. */
static void
end_first_hook(struct command_reader *reader)
{
	const struct deploy_command *command = reader->latest;
	struct command_wait *last =
		command->waits.count ? command->waits.items[command->waits.count - 1] : NULL;

	if (last && last->comes_first)
		command_end_wait(reader, last, STEP_OK);
}

static void
apply_row(struct command_reader *reader, const struct argocd_row *row)
{
	static const char *const workloads[] = {"Deployment", "StatefulSet", "DaemonSet",
	                                        "Job",        "Pod",         "Rollout"};
	struct arena *scratch = arena_open();
	struct str key = key_of(scratch, row);
	struct command_wait *wait;

	command_at_line(reader, TOOL_ARGOCD, reader->line->stamp);
	wait = command_find_wait(reader, key);
	if (str_index(row->kind, workloads, COUNT_OF(workloads)) >= 0)
		command_name(reader, row->name);
	if (HAS(row, WORD_SYNCED) && !HAS(row, WORD_PRE_SYNC))
		end_first_hook(reader);
	if (HAS(row, WORD_DEGRADED) || HAS(row, WORD_FAILED) || HAS(row, WORD_ERROR) ||
	    HAS(row, WORD_SYNC_FAILED)) {
		wait = wait ? wait : command_begin_wait(reader, key);
		command_end_wait(reader, wait, STEP_FAILED);
		wait->outcome = STEP_FAILED;
		if (row->message.len > 0)
			wait->error = arena_str(reader->parse->arena,
			                        str_first(row->message, TEXT_MAX_BYTES));
	} else if (HAS(row, WORD_HEALTHY) || HAS(row, WORD_SUCCEEDED)) {
		if (wait && wait->outcome == STEP_FAILED)
			wait->outcome = STEP_UNFINISHED;
		command_end_wait(reader, wait, STEP_OK);
	} else if (HAS(row, WORD_PROGRESSING) || HAS(row, WORD_RUNNING)) {
		wait = wait && wait->comes_first ? wait : command_begin_wait(reader, key);
		wait->comes_first = HAS(row, WORD_PRE_SYNC);
	}
	arena_close(scratch);
}

/* "2026-03-01 12:00:04 +0300 MSK" */
static struct stamp
go_time(struct str text)
{
	struct stamp stamp = NO_STAMP;
	int64_t zone;
	bool ahead;

	if (!stamp_take(&text, &stamp) || stamp.kind != STAMP_DATED)
		return NO_STAMP;
	ahead = str_take(&text, " +");
	if ((ahead || str_take(&text, " -")) && str_take_number(&text, &zone) && zone < 2400)
		stamp.at -= (ahead ? 1 : -1) * (zone / 100 * HOUR + zone % 100 * MINUTE);
	return stamp;
}

/* After `argocd app wait`, the summary may be that of a sync which was over before it began. */
static void
read_summary(struct command_reader *reader, struct deploy_command *command, struct str label,
             struct str value)
{
	struct stamp stamp = go_time(value);

	if (str_is(label, "Sync Revision")) {
		command->commit = arena_str(reader->parse->arena, str_first(value, KEY_MAX_BYTES));
	} else if (str_is(label, "Phase") && !str_is(value, "Running")) {
		command->outcome = str_is(value, "Succeeded") ? RUN_OK : RUN_FAILED;
	} else if (str_is(label, "Start") || str_is(label, "Finished")) {
		if (!msec_known(command->from) || stamp.at >= command->from - MINUTE)
			command_at_line(reader, TOOL_ARGOCD, stamp);
	} else if (str_is(label, "Message") && command->outcome == RUN_FAILED) {
		command_give_up(reader, value);
	}
}

bool
argocd_read(struct command_reader *reader)
{
	struct deploy_command *command = command_at_work(reader, TOOL_ARGOCD);
	struct str text = reader->line->text, label;
	struct argocd_row row;

	if (is_header(text)) {
		if (command && reader->in_summary)
			command->ended = true;
		reader->in_summary = false;
		command_at_line(reader, TOOL_ARGOCD, NO_STAMP);
	} else if (!reader->in_summary && read_row(reader->line, &row)) {
		apply_row(reader, &row);
	} else if (command && (str_starts(text, "FATA[") || str_has(text, "\"level\":\"fatal\""))) {
		str_take_until(&text, "] ", &label);
		command_give_up(reader, text);
	} else if ((command || str_starts(text, "Sync Revision: ")) &&
	           str_take_until(&text, ": ", &label)) {
		reader->in_summary |= str_starts(label, "Sync ");
		if (reader->in_summary)
			read_summary(reader,
			             command ? command
			                     : command_at_line(reader, TOOL_ARGOCD, NO_STAMP),
			             label, str_trim(text));
	} else {
		return false;
	}
	return true;
}
