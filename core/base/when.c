#include "core/base/when.h"

#include <stdio.h>

#include "core/base/stamp.h"

/* A log's stamps may run over into the next month, as 30 February does; a person's may not. */
static bool
is_past_months_end(const char *text)
{
	char day[32];
	struct stamp stamp;

	snprintf(day, sizeof(day), "%.10sT00:00:00Z", text);
	stamp = stamp_parse(str_of(day));
	return stamp.kind == STAMP_DATED && text[4] == '-' &&
	       strcmp(msec_format_date(stamp.at).text, day) != 0;
}

int
when_parse(const char *text, msec now, msec *when, struct err *err)
{
	static const char *const completions[] = {"", ":00", "T00:00:00"};
	struct str rest = str_of(text);
	msec ago;

	for (size_t i = 0; i < COUNT_OF(completions) && !is_past_months_end(text); i++) {
		char whole[64];
		struct stamp stamp;

		snprintf(whole, sizeof(whole), "%s%s", text, completions[i]);
		stamp = stamp_parse(str_of(whole));
		*when = stamp.kind == STAMP_TIME_OF_DAY ? now / DAY * DAY + stamp.at : stamp.at;
		if ((stamp.kind == STAMP_DATED || stamp.kind == STAMP_TIME_OF_DAY) && *when > 0)
			return 0;
	}
	if (!msec_take_duration(&rest, &ago) || rest.len > 0)
		return err_set(
			err, ERR_INVALID,
			"'%s' is no time; give one like 2026-03-01, 2026-03-01T09:30:00Z or 30d",
			text);
	*when = MAX(now - ago, 1);
	return 0;
}
