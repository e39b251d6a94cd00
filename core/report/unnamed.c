/* What reports say of time with no name: how much, where, and how to give it one. */
#include "core/report/content.h"

enum {
	MOST_BLANKS = 5,
	/* A blank is shown if it is this fraction of the run. */
	BLANK_DIVISOR = 50,
};

static const struct {
	const char *format;
	const char *advice;
} advices[] = {
	{SCRIPT_FORMAT, "trace the script, as in `lapwing run -- bash -x SCRIPT`"},
	{"terraform", "use -json or TF_LOG=trace; in a script, `lapwing run -- bash -x SCRIPT`"},
	{"ansible", "use `lapwing run`; in a script, `lapwing run -- bash -x SCRIPT`"},
	{"cloudformation", "run the command or script under `lapwing run`"},
	{"heat", "list the events with --nested-depth"},
	{"openshift", "read .openshift_install.log, which has the debug lines"},
	{"juju", "add the other machines' logs, or `juju debug-log --replay`"},
	{"kubernetes",
         "use `lapwing run --kubernetes`, or add `kubectl get pods -o json` to the events"},
};

const char *
phrase_unnamed(struct page *page, const struct profile *profile)
{
	if (!profile_lacks_names(profile))
		return "";
	return arena_printf(page->arena, "; %s (%.0f%%) has no name",
	                    msec_format(profile->unnamed).text,
	                    100.0 * (double)profile->unnamed / (double)profile->run->duration);
}

const char *
phrase_naming_advice(struct page *page, const struct run *run)
{
	for (size_t i = 0; i < COUNT_OF(advices); i++) {
		if (strcmp(advices[i].format, run->format) == 0)
			return arena_printf(page->arena, "to name it, %s", advices[i].advice);
	}
	return NULL;
}

static size_t
count_shown_blanks(const struct profile *profile)
{
	const struct blank *blanks = profile->blanks.items;
	size_t count = 0;

	while (profile_lacks_names(profile) && count < MIN(profile->blanks.count, MOST_BLANKS) &&
	       (count == 0 ||
	        blanks[count].to - blanks[count].from > profile->run->duration / BLANK_DIVISOR))
		count++;
	return count;
}

const struct blank *
next_shown_blank(const struct profile *profile, msec from, msec to)
{
	const struct blank *next = NULL;

	for (size_t i = count_shown_blanks(profile); i-- > 0;) {
		const struct blank *blank = &profile->blanks.items[i];

		if (blank->from >= from && blank->from < (next ? next->from : to))
			next = blank;
	}
	return next;
}

const char *
phrase_blank_line(struct page *page, const struct run *run, const struct blank *blank)
{
	struct step place = {.parent = NO_STEP, .line = blank_line(run, blank)};
	const char *text;

	if (blank->after != NO_STEP)
		place.source = run->steps.items[blank->after].source;
	text = phrase_place(page, run, &place);
	return text ? arena_printf(page->arena, "from %s", text) : NULL;
}

const char *
phrase_blank_name(struct page *page, const struct run *run, const struct blank *blank)
{
	const char *line = phrase_blank_line(page, run, blank);

	return line ? arena_printf(page->arena, "(no name, %s)", line) : "(no name)";
}

const char *
phrase_blank_place(struct page *page, const struct run *run, const struct blank *blank)
{
	const struct step *steps = run->steps.items;

	if (blank->after == NO_STEP)
		return blank->before == NO_STEP
		               ? "the whole run"
		               : arena_printf(page->arena, "before %s", steps[blank->before].key);
	if (blank->before == NO_STEP)
		return arena_printf(page->arena, "after %s", steps[blank->after].key);
	return arena_printf(page->arena, "between %s and %s", steps[blank->after].key,
	                    steps[blank->before].key);
}

void
content_blanks(struct page *page, const struct profile *profile)
{
	const struct run *run = profile->run;
	struct table table = {.title = "Time with no name",
	                      .footnote = phrase_naming_advice(page, run)};

	for (size_t i = 0; i < count_shown_blanks(profile); i++) {
		const struct blank *blank = &profile->blanks.items[i];
		const char *line = phrase_blank_line(page, run, blank);
		struct row *row = table_add(page, &table, msec_format(blank->to - blank->from).text,
		                            phrase_blank_place(page, run, blank));

		row->key_is_prose = true;
		if (line)
			row_remark(page, row, "%s", line);
		row_remark(page, row, "%s into the run", msec_format(blank->from).text);
	}
	page_table(page, &table);
}
