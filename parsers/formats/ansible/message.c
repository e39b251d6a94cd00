#include "parsers/formats/ansible/message.h"

#include <stdio.h>

static struct str
without_filler(struct str text, char filler)
{
	while (text.len > 0 && text.data[text.len - 1] == filler)
		text.len--;
	return str_trim_right(text);
}

/* "H:MM:SS.mmm" */
static bool
take_duration(struct str *s, msec *duration)
{
	struct str rest = *s;
	int64_t hours, minutes, seconds, fraction;
	size_t before;

	if (!str_take_number(&rest, &hours) || !str_take(&rest, ":") ||
	    !str_take_number(&rest, &minutes) || !str_take(&rest, ":") ||
	    !str_take_number(&rest, &seconds) || !str_take(&rest, "."))
		return false;
	before = rest.len;
	if (!str_take_number(&rest, &fraction) || before - rest.len != 3 ||
	    hours > MSEC_LONGEST / HOUR || minutes > 59 || seconds > 59)
		return false;
	*duration = hours * HOUR + minutes * MINUTE + seconds * SECOND + fraction;
	*s = rest;
	return true;
}

/* The date's layout can be configured, so only the two durations are relied on. */
static bool
read_time(struct str text, struct ansible_message *message)
{
	struct str times;

	if (!str_take_last(&text, "(", &times) || !take_duration(&times, &message->previous) ||
	    !str_take(&times, ") "))
		return false;
	times = str_trim_left(times);
	message->rest = str_trim_right(text);
	return take_duration(&times, &message->elapsed) && times.len == 0;
}

static enum message_kind
read_starred(struct str text, struct ansible_message *message)
{
	enum message_kind kind;

	if (str_is(text, "PLAY RECAP"))
		return MESSAGE_RECAP;
	if (str_is(text, "GATHERING FACTS")) {
		message->name = str_of("Gathering Facts");
		return MESSAGE_TASK;
	}
	if (str_take(&text, "TASK [") || str_take(&text, "RUNNING HANDLER [") ||
	    str_take(&text, "TASK: [") || str_take(&text, "NOTIFIED: ["))
		kind = MESSAGE_TASK;
	else if (str_take(&text, "PLAY [") || str_is(text, "PLAY"))
		kind = MESSAGE_PLAY;
	else
		return read_time(text, message) ? MESSAGE_TIME : MESSAGE_OTHER;
	message->check_mode = str_take_suffix(&text, " [CHECK MODE]");
	if (!str_take_suffix(&text, "]") && !str_is(text, "PLAY"))
		return MESSAGE_OTHER;
	message->name = text;
	return kind;
}

/* "HOST]" or "HOST -> DELEGATE]" */
static enum message_kind
read_result(enum message_kind kind, struct str text, struct ansible_message *message)
{
	struct str host;

	if (!str_take_until(&text, "]", &host))
		return MESSAGE_OTHER;
	if (!str_take_until(&host, " -> ", &message->name))
		message->name = host;
	message->rest = text;
	return kind;
}

static enum message_kind
read_kind(struct str text, struct ansible_message *message)
{
	message->changed = str_take(&text, "changed: [");
	if (message->changed || str_take(&text, "ok: ["))
		return read_result(MESSAGE_DONE, text, message);
	if (str_take(&text, "skipping: ["))
		return read_result(MESSAGE_SKIPPED, text, message);
	if (str_take(&text, "fatal: [") || str_take(&text, "failed: ["))
		return read_result(MESSAGE_FAILED, text, message);
	if (str_starts(text, "included: ")) {
		str_take_last(&text, " for ", &message->rest);
		return MESSAGE_DONE;
	}
	if (str_is(text, "...ignoring"))
		return MESSAGE_IGNORING;
	if (str_take(&text, "FAILED - RETRYING: "))
		return str_take(&text, "[") ? read_result(MESSAGE_RETRYING, text, message)
		                            : MESSAGE_RETRYING;
	if (str_take(&text, "ERROR! ") || str_take(&text, "[ERROR]: ")) {
		message->rest = text;
		return str_starts(text, "User interrupted execution") ? MESSAGE_INTERRUPTED
		                                                      : MESSAGE_ERROR;
	}
	if (str_starts(text, "ansible-playbook [core ") || str_starts(text, "ansible-playbook 2."))
		return MESSAGE_VERSION;
	/* A time line that fills the terminal's width has no stars. */
	if (str_ends(text, "*") || (text.len > 30 && text.data[text.len - 4] == '.'))
		return read_starred(without_filler(text, '*'), message);
	return MESSAGE_OTHER;
}

struct ansible_message
message_read(struct str text)
{
	struct ansible_message message = {0};

	message.kind = read_kind(text, &message);
	return message;
}

bool
message_take_process(struct str *text, struct str *pid)
{
	struct str rest = *text, user;

	if (!str_take(&rest, "p=") || !str_take_until(&rest, " ", pid) ||
	    !str_only(*pid, "0123456789") || !str_take(&rest, "u=") ||
	    !str_take_until(&rest, "|", &user))
		return false;
	*text = str_trim_left(rest);
	return true;
}

bool
message_read_tally(struct str text, struct str *host, struct recap_counts *counts)
{
	struct str passed;
	int64_t ok, changed, unreachable, failed;

	if (!str_take_until(&text, " : ok=", host) || !str_take_number(&text, &ok) ||
	    !str_take_until(&text, " changed=", &passed) || !str_take_number(&text, &changed) ||
	    !str_take_until(&text, " unreachable=", &passed) ||
	    !str_take_number(&text, &unreachable) || !str_take_until(&text, " failed=", &passed) ||
	    !str_take_number(&text, &failed))
		return false;
	*host = str_trim_right(*host);
	*counts = (struct recap_counts){MIN(ok, UINT32_MAX), MIN(changed, UINT32_MAX),
	                                MIN(unreachable, UINT32_MAX) + MIN(failed, UINT32_MAX)};
	return true;
}

bool
message_read_summary(struct str text, struct str *name, msec *duration)
{
	struct str seconds;

	if (!str_take_suffix(&text, "s") || !str_take_last(&text, " ", &seconds) ||
	    seconds.len < 4 || seconds.data[seconds.len - 3] != '.' ||
	    !msec_take_seconds(&seconds, duration) || seconds.len > 0)
		return false;
	*name = without_filler(str_trim_right(text), '-');
	return name->len > 0;
}

/* "Friday 04 December 2020  20:12:06 +0000" is rewritten as ISO 8601. */
msec
message_date(struct str text)
{
	struct stamp stamp = stamp_parse(text);
	struct str day, month_name, year, time, zone;
	char iso[64];
	int month;

	if (stamp.kind != STAMP_DATED) {
		str_take_word(&text);
		day = str_take_word(&text);
		month_name = str_take_word(&text);
		year = str_take_word(&text);
		time = str_take_word(&text);
		zone = str_take_word(&text);
		if (!stamp_take_month(&month_name, &month))
			return MSEC_UNKNOWN;
		snprintf(iso, sizeof(iso), "%.*s-%02d-%.*sT%.*s%.*s", STR_ARG(year), month,
		         STR_ARG(day), STR_ARG(time), STR_ARG(zone));
		stamp = stamp_parse(str_of(iso));
	}
	return stamp.kind == STAMP_DATED ? stamp.at : MSEC_UNKNOWN;
}
