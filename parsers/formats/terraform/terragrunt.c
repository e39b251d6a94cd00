/*
 * pretty      11:31:27.903 STDOUT [UNIT] tofu: TEXT
 * key-value   time=2025-04-01T16:37:12Z level=stdout prefix=UNIT tf-path=tofu msg=TEXT
 * bare        STDO[0003] TEXT prefix=[UNIT]
 * The JSON preset is read as a record.
 */
#include "parsers/formats/terraform/terragrunt.h"

#include "core/base/attributes.h"
#include "parsers/formats/terraform/address.h"

enum {
	LEVEL_WIDTH = 6 /* the pretty preset pads its level to this */
};

static bool
take_program(struct str *s)
{
	struct str rest = *s, word = str_take_word(&rest);
	struct address address;

	if (!str_take_suffix(&word, ":"))
		return false;
	str_take_suffix(&word, ".exe");
	if ((!str_starts(word, "tofu") && !str_starts(word, "terraform")) ||
	    (str_starts(word, "terraform_") && address_take(&word, &address)))
		return false;
	*s = str_skip(rest, 1);
	return true;
}

/* Behind a CI job's prefix the stamp has gained a date, so this looks at how it was written. */
static bool
has_pretty_prefix(const struct line *line)
{
	const size_t time_len = sizeof("11:31:27.903") - 1, date_len = sizeof("2025-04-01 ") - 1;
	struct str before = str_trim_right(
		str_first(line->whole, (size_t)(line->text.data - line->whole.data)));
	struct str time = str_skip(before, before.len - MIN(before.len, time_len));
	struct str dated = str_skip(before, before.len - MIN(before.len, time_len + date_len));

	if (line->stamp.kind == STAMP_TIME_OF_DAY)
		return true;
	return line->text.len > LEVEL_WIDTH && line->text.data[LEVEL_WIDTH] == ' ' &&
	       stamp_parse(time).kind == STAMP_TIME_OF_DAY && stamp_parse(dated).kind == STAMP_NONE;
}

static bool
unwrap_pretty(const struct line *line, struct wrapped *wrapped)
{
	static const char *const levels[] = {"STDOUT", "STDERR", "INFO", "WARN",
	                                     "ERROR",  "DEBUG",  "TRACE"};
	struct str rest = line->text;

	wrapped->level = str_take_word(&rest);
	if (str_index(wrapped->level, levels, COUNT_OF(levels)) < 0)
		return false;
	rest = str_trim_left(rest);
	if (str_take(&rest, "[") && !str_take_until(&rest, "] ", &wrapped->unit))
		return false;
	wrapped->from_terraform = take_program(&rest);
	wrapped->text = rest;
	return wrapped->from_terraform || has_pretty_prefix(line);
}

/* Before version 0.67 the unit follows the message, as in the bare preset. */
static void
take_trailing_unit(struct wrapped *wrapped)
{
	struct str rest = wrapped->text, unit;

	if (str_take_suffix(&rest, "]") && str_take_last(&rest, " prefix=[", &unit)) {
		wrapped->unit = unit;
		wrapped->text = str_trim_right(rest);
	}
}

static bool
unwrap_key_value(struct str rest, struct wrapped *wrapped)
{
	struct str head, program;

	if (!stamp_take(&rest, &wrapped->stamp) || !str_take(&rest, " level=") ||
	    !str_take_until(&rest, " msg=", &head))
		return false;
	wrapped->text = rest;
	wrapped->level = str_take_word(&head);
	wrapped->from_terraform = str_take_last(&head, " tf-path=", &program);
	if (str_take(&head, " prefix="))
		wrapped->unit = head;
	else
		take_trailing_unit(wrapped);
	return true;
}

static bool
unwrap_bare(struct str rest, struct wrapped *wrapped)
{
	int64_t seconds;

	wrapped->level = str_first(rest, 4);
	rest = str_skip(rest, 4);
	if (!str_take(&rest, "[") || !str_take_number(&rest, &seconds) || !str_take(&rest, "]") ||
	    seconds > MSEC_LONGEST / SECOND)
		return false;
	if (wrapped->stamp.kind == STAMP_NONE)
		wrapped->stamp = (struct stamp){STAMP_TIME_OF_DAY, seconds * SECOND, SECOND};
	wrapped->text = str_skip(rest, 1);
	take_trailing_unit(wrapped);
	wrapped->from_terraform = take_program(&wrapped->text) || str_is(wrapped->level, "STDO");
	return true;
}

bool
terragrunt_unwrap(const struct line *line, struct wrapped *wrapped)
{
	struct str text = line->text;

	*wrapped = (struct wrapped){.stamp = line->stamp};
	if (str_take(&text, "time="))
		return unwrap_key_value(text, wrapped);
	return text.data[4] == '[' ? unwrap_bare(text, wrapped) : unwrap_pretty(line, wrapped);
}

struct str
terragrunt_unit(struct str directory)
{
	struct str before;

	if (str_take_until(&directory, ".terragrunt-cache", &before))
		directory = before;
	str_take(&directory, "./");
	str_take_suffix(&directory, "/");
	return str_is(directory, ".") ? (struct str){0} : directory;
}
