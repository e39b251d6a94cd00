#include "core/model/policy.h"

bool
pattern_matches(const char *pattern, const char *text)
{
	const char *after_star = NULL, *star_covers_until = NULL;

	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_covers_until = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++star_covers_until;
		} else {
			return false;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

bool
any_pattern_matches(const text_list *patterns, const char *text)
{
	VEC_EACH(pattern, patterns) {
		if (pattern_matches(*pattern, text))
			return true;
	}
	return false;
}

bool
thresholds_reached(msec change, msec base, struct thresholds thresholds)
{
	return change > 0 && change >= thresholds.time &&
	       (double)change * 100 >= (double)base * thresholds.percent;
}
