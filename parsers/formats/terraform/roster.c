/*
 *     - Unit vpc                        "- Module" in older versions; from 1.1 it may be a tree:
 *     The following units will be run, starting with dependencies and then their dependents:
 *     ╰── vpc
 *         ╰── app
 *     ❯❯ Run Summary  2 units  4s
 *        Succeeded    1                 "Succeeded (1)" with --summary-per-unit
 *        Failed       1
 */
#include "parsers/formats/terraform/roster.h"

#define TREE_HEADING "The following units will be run"

static bool
is_list_item(struct str text)
{
	return str_starts(text, "- Unit ") || str_starts(text, "- Module ");
}

bool
roster_is_listing(struct str text)
{
	return is_list_item(text) || str_starts(text, TREE_HEADING);
}

static bool
read_branch(struct arena *arena, struct roster *roster, struct str text)
{
	struct str name;
	void **slot;

	if (!str_take_last(&text, "── ", &name))
		return str_is(text, ".");
	slot = map_slot(arena, &roster->in_tree, str_first(name, KEY_MAX_BYTES));
	roster->listed += !*slot;
	*slot = roster;
	return true;
}

/* Redirection can garble the arrows, so any first word that is no text will do. */
static bool
is_summary_heading(struct str text)
{
	if (text.len == 0 || ((unsigned char)text.data[0] < 0x80 && text.data[0] != '?'))
		return false;
	str_take_word(&text);
	return str_starts(text, " Run Summary");
}

static bool
read_count(struct roster *roster, struct str text)
{
	bool succeeded = str_take(&text, "Succeeded ");
	int64_t count;

	if (!succeeded && !str_take(&text, "Failed ") && !str_take(&text, "Early Exits "))
		return false;
	text = str_trim_left(text);
	str_take(&text, "(");
	if (!str_take_number(&text, &count) || (text.len > 0 && !str_is(text, ")")))
		return false;
	*(succeeded ? &roster->succeeded : &roster->failed) += MIN(count, RUN_MAX_STEPS);
	return true;
}

bool
roster_read(struct arena *arena, struct roster *roster, struct str text)
{
	if (roster->draws_tree && (text.len == 0 || read_branch(arena, roster, text)))
		return true;
	roster->draws_tree = str_starts(text, TREE_HEADING);
	if (roster->draws_tree)
		return true;
	if (is_list_item(text))
		roster->listed++;
	else if (is_summary_heading(text))
		roster->summarised = true;
	else
		return roster->summarised && read_count(roster, str_trim_left(text));
	return true;
}
