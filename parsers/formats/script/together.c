#include "parsers/formats/script/together.h"

/* The commands of a pipeline are echoed together, in any order. */
#define SAME_INSTANT (SECOND / 10)

enum {
	MOST_AWAITED = 32
};

static bool
is_filter(const struct mark *mark)
{
	static const char *const filters[] = {
		"awk",  "base64", "cat", "cut", "grep", "gzip", "head", "jq",  "logger", "sed",
		"sort", "tail",   "tee", "tr",  "ts",   "uniq", "wc",   "yes", "yq"};

	return mark->program && str_index(str_of(mark->program), filters, COUNT_OF(filters)) >= 0;
}

static bool
come_together(const struct mark *first, const struct mark *second)
{
	return first->rank == RANK_COMMAND && first->depth > 0 && first->depth == second->depth &&
	       first->last_line + 1 == second->line &&
	       msec_sub(second->stamp.at, first->stamp.at) < SAME_INSTANT;
}

/* For the mark after `mark`. */
static bool
comes_at_once(const struct mark *mark)
{
	return come_together(mark, mark + 1) && mark->last_line == mark->line &&
	       mark->stamp.kind != STAMP_NONE;
}

/* The last command of those that come at once with `first`, if a `wait` is among them; or NULL. */
static const struct mark *
find_last_awaited(const struct mark *first, const struct mark *end)
{
	const struct mark *last = first;
	bool waits = mark_runs(first, "wait");

	for (const struct mark *mark = first + 1;
	     mark < end && mark - first < MOST_AWAITED && comes_at_once(mark - 1); mark++) {
		waits |= mark_runs(mark, "wait");
		last = mark->kind == MARK_STEP ? mark : last;
	}
	return waits ? last : NULL;
}

/* Jobs in the background and the `wait` for them are echoed in any order too: "upload & warm". */
static void
name_after_jobs(struct arena *arena, struct mark *joined, const struct mark *first,
                const struct mark *last)
{
	text_list keys = {0};

	for (const struct mark *mark = first; mark <= last; mark++) {
		if (mark->kind != MARK_STEP || mark_runs(mark, "wait") || mark_runs(mark, "kill"))
			continue;
		*VEC_PUSH(arena, &keys) = mark->key;
		joined->program = mark->program;
	}
	VEC_SORT(&keys, compare_texts);
	joined->key = keys.count > 0 ? keys.items[0] : last->key;
	for (size_t i = 1; i < keys.count; i++) {
		if (strcmp(keys.items[i], keys.items[i - 1]) != 0)
			joined->key = arena_printf(arena, "%s & %s", joined->key, keys.items[i]);
	}
}

/* `name` is the command that names the pipeline so far. */
static bool
joins_pipeline(const struct mark *name, const struct mark *next)
{
	if (next->kind != MARK_STEP)
		return false;
	if (is_filter(name) || is_filter(next))
		return come_together(next - 1, next);
	return name->reads_pipe != next->reads_pipe && comes_at_once(next - 1);
}

/* A pipeline is named by its end, unless that is a filter. Returns its last command. */
static const struct mark *
name_after_pipeline(struct mark *joined, const struct mark *first, const struct mark *end)
{
	const struct mark *name = first, *last = first;

	while (last + 1 < end && joins_pipeline(name, last + 1)) {
		last++;
		if (last->reads_pipe || (is_filter(name) && !is_filter(last)))
			name = last;
	}
	joined->key = name->key;
	joined->program = name->program;
	return last;
}

struct mark
marks_take_command(struct arena *arena, mark_list *marks)
{
	const struct mark *first = marks->items, *last = first, *end = first + marks->count;
	struct mark mark = *first;

	if (mark.kind == MARK_STEP && (last = find_last_awaited(first, end)))
		name_after_jobs(arena, &mark, first, last);
	else if (mark.kind == MARK_STEP)
		last = name_after_pipeline(&mark, first, end);
	mark.until = last->until;
	mark.last_line = last->last_line;
	mark.last_words = last->last_words;
	*marks = (mark_list){marks->items + (last - marks->items) + 1, (size_t)(end - last) - 1};
	return mark;
}
