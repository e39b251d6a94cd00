/*
 * `flux reconcile`, for each object in turn:
 *   ► annotating HelmRelease shop in apps namespace
 *   ◎ waiting for HelmRelease reconciliation
 *   ✔ applied revision 6.3.5
 */
#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/command.h"

/* Redirection garbles the signs, so only the words after them are relied on. */
static struct str
without_sign(struct str text)
{
	if (text.len == 0 || ((unsigned char)text.data[0] < 0x80 && text.data[0] != '?'))
		return (struct str){0};
	str_take_word(&text);
	return str_trim_left(text);
}

int
flux_bid(struct str text)
{
	text = without_sign(text);
	return str_starts(text, "annotating ") && str_ends(text, " namespace") ? BID_SURE
	                                                                       : BID_NONE;
}

bool
flux_read(struct command_reader *reader)
{
	struct str text = reader->line->text, words = without_sign(text);
	struct deploy_command *command;
	struct clipped key;

	if (!flux_bid(text) && (words.len == 0 || !command_at_work(reader, TOOL_FLUX)))
		return false;
	command = command_at_line(reader, TOOL_FLUX, reader->line->stamp);
	if (str_starts(text, "✗")) {
		command->waited = true;
		command_give_up(reader, words);
	} else if (str_take(&words, "waiting for ")) {
		command_end_waits(reader, STEP_OK);
		command_begin_wait(reader,
		                   CLIPPED_JOIN(&key, str_of("flux "), str_take_word(&words)));
		command->outcome = RUN_INCOMPLETE;
	} else if (str_has(words, "revision ") || str_ends(words, "completed")) {
		command_end_waits(reader, STEP_OK);
		command->outcome = RUN_OK;
		command->ended = str_starts(words, "applied ");
	}
	return true;
}
