#include "core/base/stamp.h"

#include "core/base/attributes.h"

/* A leap year stands in for a missing one, so that 29 February is a date. */
enum {
	STAND_IN_YEAR = 2000
};

/* timegm gives the same, but takes a lock and costs more than the rest of reading a line. */
msec
stamp_midnight(int year, int month, int day)
{
	static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
	const int leap_days_before_1970 = 477;
	int last_february = month > 2 ? year : year - 1;
	int leap_days = last_february / 4 - last_february / 100 + last_february / 400;

	return ((year - 1970) * 365 + leap_days - leap_days_before_1970 + days_before[month - 1] +
	        day - 1) *
	       DAY;
}

static inline bool
take_digits(struct str *s, size_t count, int low, int high, int *value)
{
	int number = 0;

	if (s->len < count)
		return false;
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		if (!is_digit(s->data[i]))
			return false;
		number = number * 10 + (s->data[i] - '0');
	}
	if (number < low || number > high)
		return false;
	*value = number;
	*s = str_skip(*s, count);
	return true;
}

/* Terragrunt writes the zone's name where RFC 3339 has "T": UTC, CEST, or +03 if it has none. */
OUT_OF_LINE static bool
take_zone_name(struct str *s)
{
	struct str head = str_first(*s, sizeof("+0545hh:") - 1), name, digits;

	if (!str_take_until(&head, ":", &name) || name.len < sizeof("UTChh") - 1)
		return false;
	digits = name = str_first(name, name.len - 2);
	if (!(str_take(&digits, "+") || str_take(&digits, "-")
	              ? str_only(digits, "0123456789")
	              : str_only(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")))
		return false;
	*s = str_skip(*s, name.len);
	return true;
}

static inline bool
take_date_separator(struct str *s)
{
	return (s->len > 1 && is_digit(s->data[1]) && (str_take(s, "T") || str_take(s, " "))) ||
	       take_zone_name(s);
}

static inline bool
take_date(struct str *s, msec *midnight)
{
	struct str rest = *s;
	int year, month, day;

	if (!take_digits(&rest, 4, 1970, 9998, &year) ||
	    !(str_take(&rest, "-") || str_take(&rest, "/")) ||
	    !take_digits(&rest, 2, 1, 12, &month) ||
	    !(str_take(&rest, "-") || str_take(&rest, "/")) ||
	    !take_digits(&rest, 2, 1, 31, &day) || !take_date_separator(&rest))
		return false;
	*midnight = stamp_midnight(year, month, day);
	*s = rest;
	return true;
}

static inline bool
take_month(struct str *s, int *month)
{
	static const char names[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
	                                "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

	for (size_t i = 0; s->len >= 3 && i < COUNT_OF(names); i++) {
		if (memcmp(s->data, names[i], 3) == 0) {
			*month = (int)i + 1;
			*s = str_skip(*s, 3);
			return true;
		}
	}
	return false;
}

bool
stamp_take_month(struct str *s, int *month)
{
	return take_month(s, month);
}

static inline bool
take_yearless_date(struct str *s, msec *midnight)
{
	struct str rest = *s;
	int month, day;

	if (rest.len < 4 || rest.data[3] != ' ' || !take_month(&rest, &month))
		return false;
	rest = str_trim_left(rest);
	if (!(take_digits(&rest, 2, 1, 31, &day) || take_digits(&rest, 1, 1, 9, &day)) ||
	    !str_take(&rest, " "))
		return false;
	*midnight = stamp_midnight(STAND_IN_YEAR, month, day) - stamp_midnight(STAND_IN_YEAR, 1, 1);
	*s = rest;
	return true;
}

/* All that comes before the colon of the seconds. */
static inline bool
take_minute(struct str *s, struct stamp *stamp)
{
	int hour, minute;

	*stamp = (struct stamp){.kind = STAMP_TIME_OF_DAY};
	if (take_date(s, &stamp->at))
		stamp->kind = STAMP_DATED;
	else if (take_yearless_date(s, &stamp->at))
		stamp->kind = STAMP_NO_YEAR;
	if (!take_digits(s, 2, 0, 23, &hour) || !str_take(s, ":") ||
	    !take_digits(s, 2, 0, 59, &minute))
		return false;
	stamp->at += hour * HOUR + minute * MINUTE;
	return true;
}

static inline bool
take_seconds(struct str *s, struct stamp *stamp)
{
	static const msec worth[] = {0, 100, 10, 1}; /* of each place from the decimal point on */
	size_t len = 1;
	int second;

	if (!str_take(s, ":") || !take_digits(s, 2, 0, 60, &second))
		return false;
	stamp->at += second * SECOND;
	stamp->resolution = SECOND;
	if (s->len < 2 || (s->data[0] != '.' && s->data[0] != ',') || !is_digit(s->data[1]))
		return true;
#pragma GCC unroll 4
	for (; len < COUNT_OF(worth); len++) {
		if (len == s->len || !is_digit(s->data[len]))
			break;
		stamp->resolution = worth[len];
		stamp->at += (s->data[len] - '0') * worth[len];
	}
	while (len < s->len && is_digit(s->data[len]))
		len++;
	*s = str_skip(*s, len);
	return true;
}

static inline msec
take_zone_offset(struct str *s)
{
	struct str rest = *s;
	int hours, minutes;
	bool west;

	if (str_take(s, "Z"))
		return 0;
	west = str_take(&rest, "-");
	if (!(west || str_take(&rest, "+")) || !take_digits(&rest, 2, 0, 14, &hours))
		return 0;
	str_take(&rest, ":");
	if (!take_digits(&rest, 2, 0, 59, &minutes))
		return 0;
	*s = rest;
	return (west ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
}

/* `rest` is the end of `text` that follows `minute`. */
static inline size_t
scan_from_minute(struct str text, struct str rest, struct stamp minute, struct stamp *stamp)
{
	if (!take_seconds(&rest, &minute))
		return 0;
	minute.at -= take_zone_offset(&rest);
	*stamp = minute;
	return text.len - rest.len;
}

static size_t
scan_and_remember(struct str text, struct stamp_memo *memo, struct stamp *stamp)
{
	struct str rest = text;
	struct stamp minute;

	if (!take_minute(&rest, &minute))
		return 0;
	if (memo && minute.kind == STAMP_DATED && text.len - rest.len == sizeof(memo->text)) {
		memcpy(memo->text, text.data, sizeof(memo->text));
		memo->at = minute.at;
		memo->known = true;
	}
	return scan_from_minute(text, rest, minute, stamp);
}

size_t
stamp_scan(struct str text, struct stamp *stamp)
{
	return scan_and_remember(text, NULL, stamp);
}

size_t
stamp_scan_next(struct str text, struct stamp_memo *memo, struct stamp *stamp)
{
	const size_t len = sizeof(memo->text);

	if (!memo->known || text.len < len || memcmp(text.data, memo->text, len) != 0)
		return scan_and_remember(text, memo, stamp);
	return scan_from_minute(text, str_skip(text, len), (struct stamp){STAMP_DATED, memo->at},
	                        stamp);
}

struct stamp
stamp_parse(struct str text)
{
	struct stamp stamp;

	return stamp_take(&text, &stamp) && text.len == 0 ? stamp : NO_STAMP;
}
