#include "core/model/series.h"

#include <inttypes.h>

#include "core/base/text.h"

enum {
	SHORTEST_HASH = 32
};

static bool
is_series_name(struct str name)
{
	/* Dots alone would not survive as a segment of a URL. */
	return name.len <= SERIES_NAME_MAX_BYTES && !str_only(name, ".") &&
	       str_only(name, SERIES_NAME_LETTERS);
}

int
series_check_name(const char *name, struct err *err)
{
	struct str text = str_of(name);

	if (is_series_name(text))
		return 0;
	if (text.len > SERIES_NAME_MAX_BYTES || !text_is_clean(text))
		name = "...";
	return err_set(err, ERR_INVALID,
	               "'%s' cannot name a series; use 1 to %d letters, digits, '.', '_' and '-'",
	               name ? name : "", SERIES_NAME_MAX_BYTES);
}

bool
run_name_parse(struct arena *arena, const char *text, struct run_name *name)
{
	struct str rest = str_of(text), series;

	*name = (struct run_name){0};
	if (!str_take_until(&rest, "@", &series) || !is_series_name(series))
		return false;
	name->series = arena_str(arena, series);
	if (str_starts(rest, "commit:") || str_starts(rest, "pr:") || str_starts(rest, "date:")) {
		name->selector = SELECT_SEARCH;
		name->search = arena_str(arena, rest);
		return !str_ends(rest, ":") && rest.len <= RUN_ID_MAX_BYTES && text_is_clean(rest);
	}
	if (str_take(&rest, "latest"))
		name->selector = SELECT_LATEST;
	else if (str_take(&rest, "baseline"))
		name->selector = SELECT_BASELINE;
	else if (!str_take_number(&rest, &name->number))
		return false;
	return rest.len == 0;
}

const char *
run_name_text(struct arena *arena, const char *series, int64_t number)
{
	return arena_printf(arena, "%s@%" PRId64, series, number);
}

bool
baseline_action_parse(const char *verb, enum baseline_action *action)
{
	static const char *const verbs[] = {"pin", "unpin", "exclude", "include"};
	int index = str_index(str_of(verb), verbs, COUNT_OF(verbs));

	*action = (enum baseline_action)MAX(index, 0);
	return index >= 0;
}

const char *
branch_pull_request(struct arena *arena, const char *branch)
{
	struct str rest = str_of(branch), number;

	if (str_take(&rest, "refs/pull/") && str_take_until(&rest, "/", &number))
		return arena_str(arena, number);
	if (str_take(&rest, "gh-readonly-queue/") && str_take_last(&rest, "/pr-", &number))
		return arena_str(arena, str_take_until(&number, "-", &rest) ? rest : number);
	return NULL;
}

enum verdict
series_verdict(const struct series_summary *series)
{
	return series->standing.verdict == VERDICT_REGRESSED && series->open_alerts == 0
	               ? VERDICT_OK
	               : series->standing.verdict;
}

struct str
commit_short(const char *commit, size_t length)
{
	struct str text = str_of(commit);

	return text.len >= SHORTEST_HASH && str_only(text, "0123456789abcdef")
	               ? str_first(text, length)
	               : text;
}
