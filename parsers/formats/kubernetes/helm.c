/*
 * Helm 3 and 4. Without --debug there is only the closing summary, or an error:
 *   wait.go:50: 2026-03-01 09:00:04.1 +0000 UTC m=+4.1 [debug] beginning wait for 3 resources ...
 *   level=DEBUG msg="waiting for resource" namespace=shop name=migrate kind=Job ...
 *   LAST DEPLOYED: Sun Mar  1 09:00:00 2026
 * With it, values and manifests follow. They are never looked at.
 */
#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/command.h"

#define WAIT_KEY "helm (wait)"
#define LONGEST_RELEASE (2 * HOUR)
#define ZONE_STEP (30 * MINUTE)

static bool
starts_with_any(struct str text, const char *const *starts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (str_starts(text, starts[i]))
			return true;
	}
	return false;
}

/* Leaves the message, and Helm 4's attributes after it. */
static bool
take_debug_prefix(struct str *text, struct stamp *stamp)
{
	struct str rest = *text, before;

	if (str_take(&rest, "level=DEBUG msg=\"") || str_take(&rest, "level=WARN msg=\"")) {
		*text = rest;
		return true;
	}
	if (!str_has(str_first(rest, 32), ".go:") || !str_take_until(&rest, "[debug] ", &before))
		return false;
	str_take_word(&before);
	if (stamp->kind == STAMP_NONE)
		stamp_scan(str_trim_left(before), stamp);
	*text = rest;
	return true;
}

static bool
is_opening(struct str message)
{
	static const char *const openings[] = {"getting history for release", "preparing upgrade",
	                                       "preparing rollback", "Original chart version"};

	return starts_with_any(message, openings, COUNT_OF(openings));
}

static bool
is_error(struct str text)
{
	static const char *const errors[] = {"UPGRADE FAILED: ", "INSTALLATION FAILED: "};

	return str_take(&text, "Error: ") &&
	       (starts_with_any(text, errors, COUNT_OF(errors)) ||
	        (str_starts(text, "release ") && str_has(text, " failed, and has been ")));
}

int
helm_bid(struct str text)
{
	struct stamp stamp = {STAMP_DATED};

	if (str_starts(text, "LAST DEPLOYED: ") || is_error(text))
		return BID_SURE;
	return take_debug_prefix(&text, &stamp) && is_opening(text) ? BID_SURE : BID_NONE;
}

static struct str
word_after(struct str text, const char *label)
{
	struct str before;

	return str_take_until(&text, label, &before) ? str_take_word(&text) : (struct str){0};
}

static void
begin_hook(struct command_reader *reader, struct str kind, struct str name)
{
	struct command_wait *wait = command_find_wait(reader, str_of(WAIT_KEY));
	struct clipped room;
	struct str key = CLIPPED_JOIN(&room, str_of(str_is(kind, "Job") ? "job/" : "pod/"), name);

	if (!str_is(kind, "Job") && !str_is(kind, "Pod"))
		return;
	command_name(reader, name);
	/* Helm 4 waits for a hook as it does for anything, and names it only afterwards. */
	if (wait && wait->outcome == STEP_UNFINISHED)
		wait->key = arena_str(reader->parse->arena, key);
	else
		command_begin_wait(reader, key);
	reader->waits_for_one = false;
}

/* "Deployment is not ready: shop/web. 0 out of 2 expected pods are ready" */
static void
name_unready(struct command_reader *reader, struct str message)
{
	struct str path = word_after(message, " is not ready: "), name;

	str_take_suffix(&path, ".");
	if (str_take_last(&path, "/", &name))
		command_name(reader, name);
}

/* Helm 4 says that all resources achieved their status after a failed hook too. */
static void
fail_last_wait(struct command_reader *reader, struct str error)
{
	const struct deploy_command *command = reader->latest;
	struct command_wait *last =
		command->waits.count ? command->waits.items[command->waits.count - 1] : NULL;

	command_end_waits(reader, STEP_FAILED);
	if (last && str_has(error, "hook") && !str_is(str_of(last->key), WAIT_KEY))
		last->outcome = STEP_FAILED;
}

static void
read_debug(struct command_reader *reader, struct str message)
{
	static const char *const ends[] = {"all resources achieved",
	                                   "wait for resources succeeded",
	                                   "checking ",
	                                   "creating ",
	                                   "Starting delete",
	                                   "starting delete",
	                                   "updating status"};

	if (str_starts(message, "waiting for resources\"") ||
	    (str_starts(message, "beginning wait for ") && !str_has(message, "deleted"))) {
		command_end_waits(reader, STEP_OK);
		command_begin_wait(reader, str_of(WAIT_KEY));
		reader->waits_for_one = str_has(message, " count=1 ");
	} else if (str_starts(message, "waiting for resource\"")) {
		if (reader->waits_for_one)
			begin_hook(reader, word_after(message, " kind="),
			           word_after(message, " name="));
		command_name(reader, word_after(message, " name="));
	} else if (str_take(&message, "Watching for changes to ")) {
		struct str kind = str_take_word(&message);

		command_end_waits(reader, STEP_OK);
		begin_hook(reader, kind, str_take_word(&message));
	} else if (str_starts(message, "upgrade failed") ||
	           str_starts(message, "warning: Upgrade ") ||
	           str_starts(message, "wait for resources failed")) {
		fail_last_wait(reader, message);
	} else if (starts_with_any(message, ends, COUNT_OF(ends))) {
		command_end_waits(reader, STEP_OK);
	} else {
		name_unready(reader, message);
	}
}

/* "Sun Mar  1 09:00:00 2026" */
static msec
local_time(struct str text)
{
	int64_t day, year;
	struct stamp time;
	int month;

	str_take_word(&text);
	text = str_trim_left(text);
	if (!stamp_take_month(&text, &month))
		return MSEC_UNKNOWN;
	text = str_trim_left(text);
	if (!str_take_number(&text, &day) || !str_take(&text, " ") || !stamp_take(&text, &time) ||
	    time.kind != STAMP_TIME_OF_DAY || !str_take(&text, " ") ||
	    !str_take_number(&text, &year) || day < 1 || day > 31 || year < 1970 || year > 9999)
		return MSEC_UNKNOWN;
	return stamp_midnight((int)year, month, (int)day) + time.at;
}

/* If the summary is all that there is, it has the start, in a zone that it does not name. */
static void
read_start(struct deploy_command *command, struct str text)
{
	msec took = msec_sub(command->until, local_time(text));

	command->from_summary = true;
	if (!msec_known(took) || command->echo || command->until - command->from >= SECOND)
		return;
	took = command->clock.kind == STAMP_DATED ? took : (took % DAY + DAY) % DAY;
	command->zone_guessed = took < 0 || took > LONGEST_RELEASE;
	if (command->zone_guessed)
		took = (took % ZONE_STEP + ZONE_STEP) % ZONE_STEP;
	command->from = command->until - took;
}

static bool
read_summary(struct command_reader *reader, struct str text)
{
	struct arena *arena = reader->parse->arena;
	struct stamp stamp = reader->line->stamp;
	struct deploy_command *command = command_at_work(reader, TOOL_HELM);

	if (str_take(&text, "NAME: ")) {
		command = command_at_line(reader, TOOL_HELM, stamp);
		command->release = arena_str(arena, str_first(text, KEY_MAX_BYTES));
	} else if (str_starts(text, "Release \"") &&
	           str_has(text, "\" does not exist. Installing")) {
		command_at_line(reader, TOOL_HELM, stamp);
	} else if (command && str_take(&text, "LAST DEPLOYED: ")) {
		/* `helm status` prints the same summary again. */
		command->deploys_nothing =
			str_same(text, str_of(reader->last_deployed)) &&
			reader->commands.count > 1 &&
			str_same(str_of(command->release),
		                 str_of(reader->commands.items[reader->commands.count - 2]
		                                ->release));
		reader->last_deployed = arena_str(arena, str_first(text, KEY_MAX_BYTES));
		read_start(command, text);
	} else if ((command && command->from_summary && str_take(&text, "STATUS: ")) ||
	           str_starts(text, "Rollback was a success")) {
		command = command_at_line(reader, TOOL_HELM, stamp);
		command_end_waits(reader, STEP_OK);
		command->deploys_nothing |=
			!str_is(text, "deployed") && !str_starts(text, "Rollback");
		command->rolls_back = str_starts(text, "Rollback");
		command->outcome = RUN_OK;
		command->ended = true;
	} else {
		return false;
	}
	return true;
}

/* "resource Deployment/shop/web not ready. status: ..." */
static void
read_error(struct command_reader *reader, struct str text)
{
	struct deploy_command *command = command_at_line(reader, TOOL_HELM, reader->line->stamp);
	struct str path = word_after(text, "resource "), name;

	if (str_take_last(&path, "/", &name))
		command_name(reader, name);
	command->release = command->release ? command->release : reader->failed_release;
	reader->failed_release = NULL;
	command->waited |= str_has(text, "deadline exceeded") || str_has(text, "timed out") ||
	                   str_has(text, "not ready") || str_has(text, "hooks failed") ||
	                   str_has(text, "failed pre-") || str_has(text, "failed post-");
	/* With nothing before its error, all that is known is when it ended. */
	if (command->line == command->last_line && command->waited)
		command->from = MSEC_UNKNOWN;
	fail_last_wait(reader, text);
	command_give_up(reader, text);
	reader->error_goes_on = str_ends(text, ":");
}

bool
helm_read(struct command_reader *reader)
{
	struct deploy_command *command = command_at_work(reader, TOOL_HELM);
	struct stamp stamp = reader->line->stamp;
	struct str text = reader->line->text;

	if (reader->error_goes_on) {
		reader->error_goes_on = false;
		reader->latest->error =
			arena_printf(reader->parse->arena, "%s %.*s", reader->latest->error,
		                     STR_ARG(str_first(text, TEXT_MAX_BYTES)));
	} else if (take_debug_prefix(&text, &stamp)) {
		if (str_starts(text, "upgrade failed\" name="))
			reader->failed_release =
				arena_str(reader->parse->arena,
			                  str_first(word_after(text, " name="), KEY_MAX_BYTES));
		if (!command && !is_opening(text))
			return false;
		command = command_at_line(reader, TOOL_HELM, stamp);
		if (!command->release && str_starts(text, "getting history for release"))
			command->release =
				arena_str(reader->parse->arena,
			                  word_after(text, str_has(text, "release=") ? "release="
			                                                             : "release "));
		read_debug(reader, text);
		command->waited |=
			command_find_wait(reader, str_of(WAIT_KEY)) && !reader->waits_for_one;
	} else if (is_error(text) || (command && str_starts(text, "Error: "))) {
		read_error(reader, str_skip(text, strlen("Error: ")));
	} else {
		return read_summary(reader, text);
	}
	return true;
}
