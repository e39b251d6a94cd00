#include "parsers/cell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NOT_A_TIME "is not a time; write seconds, such as 83.5, or 0:01:23"

enum {
	CELL_MAX_BYTES = 63
};

static bool
is_one_of(struct str cell, const char *words)
{
	struct str rest = str_of(words), word;

	while ((word = str_take_word(&rest)).len > 0) {
		if (word.len == cell.len && strncasecmp(word.data, cell.data, word.len) == 0)
			return true;
	}
	return false;
}

bool
cell_is_missing(struct str cell)
{
	return cell.len == 0 || is_one_of(cell, "- na n/a #n/a nan null none \\N");
}

static struct str
take_digits(struct str *s)
{
	struct str digits = {s->data, 0};

	while (digits.len < s->len && is_digit(s->data[digits.len]))
		digits.len++;
	*s = str_skip(*s, digits.len);
	return digits;
}

/* Returns '.', ',', ' ' for a mark that only ever separates thousands, or 0. */
static char
take_mark(struct str *s)
{
	static const char *const spacers[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};

	if (str_take(s, "."))
		return '.';
	if (str_take(s, ","))
		return ',';
	for (size_t i = 0; i < COUNT_OF(spacers); i++) {
		if (str_take(s, spacers[i]))
			return ' ';
	}
	return 0;
}

static char
other_mark(char mark)
{
	if (mark == ' ')
		return 0;
	return (char)(mark == '.' ? ',' : '.');
}

/* The number is `digits` times ten to the `exponent`. */
struct decimal {
	double digits;
	int exponent;
};

static void
append_digits(struct decimal *number, struct str digits)
{
	for (size_t i = 0; i < digits.len; i++)
		number->digits = number->digits * 10 + (digits.data[i] - '0');
}

static bool
take_exponent(struct str *s, struct decimal *number)
{
	struct str rest = *s;
	bool negative;
	int64_t power;

	if (!str_take(&rest, "e") && !str_take(&rest, "E"))
		return false;
	negative = !str_take(&rest, "+") && str_take(&rest, "-");
	if (!str_take_number(&rest, &power) || power > 99)
		return false;
	number->exponent += (int)(negative ? -power : power);
	*s = rest;
	return true;
}

static bool
read_decimal(struct str s, struct decimal *number, struct amount *amount)
{
	struct str lead = take_digits(&s), part;
	bool may_group = lead.len >= 1 && lead.len <= 3 && lead.data[0] != '0';
	char mark, grouping = 0;

	append_digits(number, lead);
	while ((mark = take_mark(&s))) {
		bool thousands;

		part = take_digits(&s);
		if (part.len == 0)
			return false;
		append_digits(number, part);
		thousands = may_group && part.len == 3 && (!grouping || mark == grouping);
		if (thousands &&
		    (grouping || mark == ' ' || str_starts(s, ".") || str_starts(s, ","))) {
			grouping = mark;
			amount->decimal_mark = other_mark(mark);
			continue;
		}
		if (mark == ' ' || mark == grouping)
			return false;
		number->exponent = -(int)part.len;
		*(thousands && s.len == 0 ? &amount->unclear_mark : &amount->decimal_mark) = mark;
		break;
	}
	if (lead.len == 0 && number->exponent == 0)
		return false;
	take_exponent(&s, number);
	return s.len == 0;
}

static const char *
read_number(struct str cell, struct amount *amount)
{
	struct decimal number = {0};
	double unit;

	if (!read_decimal(cell, &number, amount))
		return NOT_A_TIME;
	unit = pow(10, number.exponent + 3);
	if (number.digits * unit > (double)MSEC_LONGEST)
		return "is more than 100 years; write seconds";
	amount->value = llround(number.digits * unit);
	amount->resolution = llround(fmin(fmax(unit, 1), (double)DAY));
	return NULL;
}

static const char *
read_clock(struct str cell, struct amount *amount)
{
	int64_t hours, minutes;
	struct amount seconds = {0};

	if (!str_take_number(&cell, &hours) || !str_take(&cell, ":") ||
	    !str_take_number(&cell, &minutes) || minutes > 59 || hours > MSEC_LONGEST / HOUR - 1)
		return NOT_A_TIME;
	if (!str_take(&cell, ":"))
		return "could be minutes and seconds or hours and minutes; write H:MM:SS or "
		       "seconds";
	if (!str_only(cell, DIGITS ".,") || read_number(cell, &seconds) || seconds.value > MINUTE)
		return NOT_A_TIME;
	amount->value = hours * HOUR + minutes * MINUTE + seconds.value;
	amount->resolution = seconds.resolution;
	amount->on_clock = true;
	return NULL;
}

/* "1h 2m 3.5s" is as fine as its last part. */
static const char *
read_with_units(struct str cell, struct amount *amount)
{
	static const struct {
		const char *names;
		msec length;
	} units[] = {{"h hour hours", HOUR},
	             {"m min minute minutes", MINUTE},
	             {"s sec secs second seconds", SECOND},
	             {"ms millisecond milliseconds", 1}};
	size_t unit = 0;

	while (cell.len > 0) {
		struct str number = {cell.data, 0}, name;
		struct amount part = {0};

		while (number.len < cell.len &&
		       str_only((struct str){cell.data + number.len, 1}, DIGITS ".,"))
			number.len++;
		cell = str_trim_left(str_skip(cell, number.len));
		for (name = (struct str){cell.data, 0};
		     name.len < cell.len && cell.data[name.len] >= 'A';)
			name.len++;
		cell = str_trim_left(str_skip(cell, name.len));
		while (unit < COUNT_OF(units) && !is_one_of(name, units[unit].names))
			unit++;
		if (unit == COUNT_OF(units) || read_number(number, &part) ||
		    part.unclear_mark == ',' ||
		    part.value / SECOND > (MSEC_LONGEST - amount->value) / units[unit].length - 1)
			return NOT_A_TIME;
		amount->value += part.value * units[unit].length / SECOND;
		amount->resolution = MAX(part.resolution * units[unit].length / SECOND, 1);
		unit++;
	}
	return NULL;
}

const char *
cell_amount(struct str cell, struct amount *amount)
{
	*amount = (struct amount){0};
	str_take(&cell, "+");
	if (cell.len == 0 || cell.len > CELL_MAX_BYTES)
		return NOT_A_TIME;
	if (cell.data[0] == '-')
		return "is negative; correct it, or leave the cell empty";
	if (str_has(cell, ":"))
		return read_clock(cell, amount);
	return is_digit(cell.data[cell.len - 1]) ? read_number(cell, amount)
	                                         : read_with_units(cell, amount);
}

struct stamp
cell_date(struct str cell)
{
	static const struct {
		const char *missing;
		msec resolution;
	} endings[] = {{"", SECOND}, {":00", MINUTE}, {" 00:00:00", DAY}};

	str_take_suffix(&cell, " UTC");
	for (size_t i = 0; cell.len <= CELL_MAX_BYTES && i < COUNT_OF(endings); i++) {
		char whole[2 * CELL_MAX_BYTES];
		struct stamp stamp;

		snprintf(whole, sizeof(whole), "%.*s%s", STR_ARG(cell), endings[i].missing);
		stamp = stamp_parse(str_of(whole));
		if (stamp.kind != STAMP_DATED)
			continue;
		if (i > 0)
			stamp.resolution = endings[i].resolution;
		return stamp;
	}
	return NO_STAMP;
}

bool
cell_outcome(struct str cell, enum step_outcome *outcome)
{
	static const char *const words[STEP_OUTCOME_COUNT] = {
		[STEP_OK] = "ok success succeeded successful pass passed done complete completed",
		[STEP_FAILED] = "failed fail failure error timeout timed_out",
		[STEP_CANCELLED] = "cancelled canceled aborted",
		[STEP_UNFINISHED] = "unfinished running incomplete in_progress",
		[STEP_SKIPPED] = "skipped skip",
	};

	for (int i = 0; i < STEP_OUTCOME_COUNT; i++) {
		if (is_one_of(cell, words[i])) {
			*outcome = (enum step_outcome)i;
			return true;
		}
	}
	return false;
}
