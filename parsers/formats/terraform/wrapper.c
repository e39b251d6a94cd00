/*
 *     WARN   [app] Encountered retryable error: NAME
 *     ERROR  Run failed: 2 errors occurred:
 *     * Failed to execute "tofu apply" in ./app
 *       TERRAFORM'S ERROR, AGAIN
 */
#include "parsers/formats/terraform/wrapper.h"

bool
wrapper_read_roster(struct runs *runs, struct str text)
{
	struct terraform_command *command = &runs->command;

	if (roster_is_listing(text) && (command->draft || command->roster.summarised))
		runs_end(runs);
	return roster_read(runs->parse->arena, &command->roster, text);
}

void
wrapper_read_message(struct runs *runs, struct unit *unit, const struct wrapped *wrapped,
                     struct str text)
{
	struct terraform_command *command = &runs->command;
	bool is_error =
		!wrapped->from_terraform && str_is_nocase(str_first(wrapped->level, 4), "erro");

	if (wrapper_read_roster(runs, text) && command->draft)
		return;
	/* Only errors and tips follow a summary, so this is the next command. */
	if (command->roster.summarised && !is_error && !str_starts(text, "TIP ") && text.len > 0 &&
	    !wrapped->from_terraform &&
	    (wrapped->unit.len > 0 || str_is_nocase(wrapped->level, "info")))
		runs_end(runs);
	if (!command->draft && command->wrapper_opening.kind == STAMP_NONE)
		command->wrapper_opening = wrapped->stamp;
	if (!command->draft || wrapped->from_terraform)
		return;
	if (str_starts(text, "Encountered an error eligible for retrying") ||
	    str_starts(text, "Encountered retryable error")) {
		/* In the bare preset, only Terragrunt's own lines name their unit. */
		unit = unit->active ? unit : runs_unit(runs, str_of(""));
		if (unit->active)
			ledger_retry(&unit->ledger);
		command->wrapper_error = NULL;
	} else if (is_error &&
	           (str_ends(text, "error occurred:") || str_ends(text, "errors occurred:"))) {
		runs->in_error_list = command->wrapper_gave_up = true;
	} else if (is_error && !command->wrapper_error) {
		command->wrapper_error = draft_excerpt(command->draft, text);
	}
}

/* A unit that never ran is listed too, but is no cause. */
bool
wrapper_read_errors(struct runs *runs, const struct line *line)
{
	struct terraform_command *command = &runs->command;
	struct str text = line->text;

	if (!str_take(&text, "* "))
		runs->in_error_list = text.len == 0 || text.len < line->indented.len;
	else if (command->draft && !command->wrapper_error &&
	         !str_has(text, " did not run due to "))
		command->wrapper_error = draft_excerpt(command->draft, text);
	return runs->in_error_list;
}
