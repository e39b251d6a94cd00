#include "core/base/msec.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/base/attributes.h"

static msec
read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

msec
msec_now(void)
{
	return read_clock(CLOCK_REALTIME);
}

msec
msec_monotonic(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static bool
take_decimal(struct str *s, double *value)
{
	double scale = 0.1;
	int64_t whole;

	if (!str_take_number(s, &whole))
		return false;
	*value = (double)whole;
	if (s->len < 2 || s->data[0] != '.' || !is_digit(s->data[1]))
		return true;
	for (*s = str_skip(*s, 1); s->len > 0 && is_digit(s->data[0]); *s = str_skip(*s, 1)) {
		*value += (s->data[0] - '0') * scale;
		scale /= 10;
	}
	return true;
}

static bool
take_duration_part(struct str *s, double *total)
{
	static const struct {
		const char *name;
		double length;
	} units[] = {
		{"ms", 1},     {"s", 1e3},          {"m", 60e3},
		{"h", 3600e3}, {"d", 86400e3},      {"ns", 1e-6},
		{"us", 1e-3},  {"\xc2\xb5s", 1e-3}, {"\xce\xbcs", 1e-3},
	};
	struct str rest = *s;
	double value;

	if (!take_decimal(&rest, &value))
		return false;
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (str_take(&rest, units[i].name)) {
			*total += value * units[i].length;
			*s = rest;
			return true;
		}
	}
	return false;
}

bool
msec_take_duration(struct str *s, msec *duration)
{
	struct str rest = *s;
	double total = 0;

	while (take_duration_part(&rest, &total))
		continue;
	if (rest.len == s->len || total > (double)MSEC_LONGEST)
		return false;
	*duration = llround(total);
	*s = rest;
	return true;
}

bool
msec_take_seconds(struct str *s, msec *duration)
{
	struct str rest = *s;
	double seconds;

	if (!take_decimal(&rest, &seconds) || seconds * 1e3 > (double)MSEC_LONGEST)
		return false;
	*duration = llround(seconds * 1e3);
	*s = rest;
	return true;
}

static struct time_text
format_with_sign(const char *sign, msec length)
{
	struct time_text out;
	int64_t tenths = (length + 50) / 100, seconds = (length + SECOND / 2) / SECOND;
	int minute = (int)(seconds / 60 % 60), second = (int)(seconds % 60);

	if (length > 0 && length < SECOND)
		snprintf(out.text, sizeof(out.text), "%s%dms", sign, (int)length);
	else if (tenths < 100 && tenths % 10 != 0)
		snprintf(out.text, sizeof(out.text), "%s%.1fs", sign, (double)tenths / 10);
	else if (seconds < 60)
		snprintf(out.text, sizeof(out.text), "%s%ds", sign, second);
	else if (seconds < 3600)
		snprintf(out.text, sizeof(out.text), "%s%dm%02ds", sign, minute, second);
	else
		snprintf(out.text, sizeof(out.text), "%s%" PRId64 "h%02dm%02ds", sign,
		         seconds / 3600, minute, second);
	return out;
}

struct time_text
msec_format(msec duration)
{
	if (!msec_known(duration))
		return (struct time_text){"-"};
	return format_with_sign(duration < 0 ? "-" : "", llabs(duration));
}

struct time_text
msec_format_change(msec change)
{
	return change >= 0 ? format_with_sign("+", change) : msec_format(change);
}

struct time_text
msec_format_seconds(msec duration)
{
	struct time_text out = {"-"};
	int len;

	if (!msec_known(duration))
		return out;
	len = snprintf(out.text, sizeof(out.text), "%s%lld.%03lld", duration < 0 ? "-" : "",
	               llabs(duration) / SECOND, llabs(duration) % SECOND);
	while (out.text[len - 1] == '0')
		len--;
	out.text[out.text[len - 1] == '.' ? len - 1 : len] = '\0';
	return out;
}

struct time_text
msec_format_date(msec instant)
{
	struct time_text out = {"-"};
	int fraction = (int)((instant % SECOND + SECOND) % SECOND);
	struct tm parts;
	time_t seconds;
	size_t len;

	if (!msec_known(instant))
		return out;
	seconds = (instant - fraction) / SECOND;
	if (!gmtime_r(&seconds, &parts))
		return out;
	len = strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S", &parts);
	if (fraction)
		snprintf(out.text + len, sizeof(out.text) - len, ".%03dZ", fraction);
	else
		snprintf(out.text + len, sizeof(out.text) - len, "Z");
	return out;
}
