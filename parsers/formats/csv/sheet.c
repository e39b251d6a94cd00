#include "parsers/formats/csv/sheet.h"

#include <ctype.h>

#include "core/base/text.h"
#include "parsers/cell.h"

enum {
	SHOWN_BYTES = 60
};

const char *const column_names[COLUMN_COUNT] = {
	"run",     "step", "seconds",     "start",       "parent",
	"outcome", "date", "lower_bound", "run_seconds", "run_outcome"};

enum start_kind {
	START_NONE,
	START_OFFSET,
	START_CLOCK,
	START_DATED,
};

struct orphan {
	struct span *span;
	const char *parent;
};

struct namesakes {
	struct span *first;
	struct span *latest;
};

struct sheet_run {
	struct draft *draft;
	struct map steps;           /* of struct namesakes */
	VEC(struct orphan) orphans; /* rows that come before their parent */
	enum start_kind start_kind;
	/* What the table says of the whole run, in the first row that does. */
	msec wall, wall_resolution;
	enum step_outcome outcome;
	bool has_outcome;
};

/* A number like "1,234", which the rest of the file may explain. */
struct unclear_number {
	msec *value;
	msec *resolution;
	const char *text;
	uint32_t line;
	enum sheet_column column;
	char mark;
};

struct sheet_row {
	struct parse *parse;
	struct sheet *sheet;
	struct sheet_run *run;
	struct span *span;
	const struct str *cells;
};

static void
refuse(const struct sheet_row *row, enum sheet_column column, const char *fault)
{
	parse_fail(row->parse, ERR_INVALID, "line %u: %s '%s' %s", row->span->line,
	           column_names[column],
	           text_clean(row->parse->arena, row->cells[column], SHOWN_BYTES), fault);
}

static void
keep_amount(const struct sheet_row *row, enum sheet_column column, const struct amount *amount)
{
	struct arena *arena = row->parse->arena;
	struct span *span = row->span;
	msec *value = column == COLUMN_START ? &span->start : &span->printed;
	msec *resolution = column == COLUMN_START ? &span->resolution : &span->printed_resolution;

	if (column == COLUMN_RUN_SECONDS) {
		value = &row->run->wall;
		resolution = &row->run->wall_resolution;
	}
	*value = amount->value;
	*resolution = amount->resolution;
	row->sheet->decimal_point |= amount->decimal_mark == '.';
	row->sheet->decimal_comma |= amount->decimal_mark == ',';
	if (amount->unclear_mark)
		*VEC_PUSH(arena, &row->sheet->unclear) = (struct unclear_number){
			value,      resolution, arena_str(arena, row->cells[column]),
			span->line, column,     amount->unclear_mark};
}

static void
read_seconds(const struct sheet_row *row, enum sheet_column column)
{
	struct amount amount;
	const char *fault = cell_amount(row->cells[column], &amount);

	if (fault)
		refuse(row, column, fault);
	else
		keep_amount(row, column, &amount);
}

static void
read_whole_run(const struct sheet_row *row)
{
	struct str outcome = row->cells[COLUMN_RUN_OUTCOME];
	struct sheet_run *run = row->run;

	if (!msec_known(run->wall) && !cell_is_missing(row->cells[COLUMN_RUN_SECONDS]))
		read_seconds(row, COLUMN_RUN_SECONDS);
	if (run->has_outcome || cell_is_missing(outcome))
		return;
	run->has_outcome = true;
	run->outcome = STEP_UNFINISHED;
	if (!str_is_nocase(outcome, "incomplete") && !cell_outcome(outcome, &run->outcome))
		refuse(row, COLUMN_RUN_OUTCOME, "is unknown; write ok, failed or incomplete");
}

static void
read_start(const struct sheet_row *row)
{
	struct stamp stamp = cell_date(row->cells[COLUMN_START]);
	struct amount amount = {stamp.at, stamp.resolution};
	enum start_kind kind = START_DATED;

	if (stamp.kind == STAMP_NONE ? cell_amount(row->cells[COLUMN_START], &amount) != NULL
	                             : stamp.resolution == DAY) {
		refuse(row, COLUMN_START,
		       "is not a clear time; write 2025-04-01 16:37:12, 16:37:12 or seconds");
		return;
	}
	if (stamp.kind == STAMP_NONE && amount.value < FIRST_UNIX_TIME)
		kind = amount.on_clock ? START_CLOCK : START_OFFSET;
	if (row->run->start_kind != START_NONE && row->run->start_kind != kind)
		refuse(row, COLUMN_START, "is unlike the earlier starts of its run; use one form");
	row->run->start_kind = kind;
	keep_amount(row, COLUMN_START, &amount);
}

static void
read_date(const struct sheet_row *row)
{
	struct draft *draft = row->run->draft;
	struct stamp stamp = cell_date(row->cells[COLUMN_DATE]);

	draft->date = msec_min(draft->date, stamp.at);
	if (stamp.kind != STAMP_NONE || row->sheet->odd_date)
		return;
	row->sheet->odd_date = true;
	parse_warn(row->parse, "line %u: dates like '%s' are left out; write 2025-04-01 16:37",
	           row->span->line,
	           text_clean(row->parse->arena, row->cells[COLUMN_DATE], SHOWN_BYTES));
}

static void
read_parent(const struct sheet_row *row)
{
	struct arena *arena = row->parse->arena;
	struct str name = row->cells[COLUMN_PARENT];
	const struct namesakes *parents = map_get(&row->run->steps, name);

	if (parents)
		row->span->parent = parents->latest;
	else
		*VEC_PUSH(arena, &row->run->orphans) =
			(struct orphan){row->span, arena_str(arena, name)};
}

static struct namesakes *
remember(struct sheet_run *run, struct str name, struct span *span)
{
	struct arena *arena = run->draft->parse->arena;
	void **slot = map_slot(arena, &run->steps, name);
	struct namesakes *namesakes = *slot;

	if (!namesakes) {
		*slot = namesakes = ARENA_NEW(arena, struct namesakes);
		namesakes->first = span;
	}
	namesakes->latest = span;
	return namesakes;
}

static struct sheet_run *
run_named(struct parse *parse, struct sheet *sheet, struct str name)
{
	void **slot = map_slot(parse->arena, &sheet->by_name, name);
	struct sheet_run *run = *slot;

	if (run)
		return run;
	*slot = run = ARENA_NEW(parse->arena, struct sheet_run);
	run->draft = parse_begin_run(parse);
	run->wall = MSEC_UNKNOWN;
	if (name.len > 0)
		run->draft->title = arena_printf(parse->arena, "run %.*s", STR_ARG(name));
	*VEC_PUSH(parse->arena, &sheet->runs) = run;
	return run;
}

struct draft *
sheet_add_row(struct parse *parse, struct sheet *sheet, const struct str *cells, uint32_t line)
{
	struct sheet_run *run = run_named(parse, sheet, cells[COLUMN_RUN]);
	struct span *span = draft_add_span(run->draft, cells[COLUMN_STEP], line);
	struct sheet_row row = {parse, sheet, run, span, cells};

	span->outcome = STEP_OK;
	if (!cell_is_missing(cells[COLUMN_SECONDS]))
		read_seconds(&row, COLUMN_SECONDS);
	if (!cell_is_missing(cells[COLUMN_START]))
		read_start(&row);
	if (!cell_is_missing(cells[COLUMN_DATE]))
		read_date(&row);
	if (!cell_is_missing(cells[COLUMN_PARENT]) || map_get(&run->steps, cells[COLUMN_PARENT]))
		read_parent(&row);
	if (!cell_is_missing(cells[COLUMN_OUTCOME]) &&
	    !cell_outcome(cells[COLUMN_OUTCOME], &span->outcome))
		refuse(&row, COLUMN_OUTCOME,
		       "is unknown; write ok, failed, cancelled, unfinished or skipped");
	span->lower_bound = str_is_nocase(cells[COLUMN_LOWER_BOUND], "true");
	read_whole_run(&row);
	remember(run, cells[COLUMN_STEP], span);
	return run->draft;
}

static void
settle_numbers(struct parse *parse, const struct sheet *sheet, char delimiter)
{
	/* Where the comma is the decimal mark, spreadsheets do not separate cells with it. */
	bool point = sheet->decimal_point || (delimiter == ',' && !sheet->decimal_comma);

	VEC_EACH(number, &sheet->unclear) {
		bool guess = number->mark == ',' && !sheet->decimal_point && !sheet->decimal_comma;

		if (point == sheet->decimal_comma || guess) {
			parse_fail(parse, ERR_INVALID,
			           "line %u: %s '%s' could have decimals or thousands; write %s0 "
			           "or %lld",
			           number->line, column_names[number->column], number->text,
			           number->text, (long long)*number->value);
			return;
		}
		if (point != (number->mark == '.')) {
			*number->value *= 1000;
			*number->resolution = SECOND;
		}
	}
}

/* Without case, blanks and punctuation. */
static struct str
loose_name(struct arena *arena, const char *name)
{
	char *loose = arena_strdup(arena, name);
	size_t len = 0;

	for (; *name; name++) {
		unsigned char c = (unsigned char)*name;

		if (c > 127 || isalnum(c))
			loose[len++] = (char)tolower(c);
	}
	return (struct str){loose, len};
}

/* A misspelt parent would pass for a group. The spans from `rows` on have no row. */
static void
warn_of_misspelt_parents(struct draft *draft, size_t rows)
{
	struct arena *arena = draft->parse->arena;
	struct map seen = {0};

	for (size_t i = 0; rows < draft->spans.count && i < draft->spans.count; i++) {
		struct span *span = draft->spans.items[i];
		void **slot = map_slot_borrowed(arena, &seen, loose_name(arena, span->key));
		const struct span *other = *slot;

		if (other && i >= rows)
			draft_warn(draft, "line %u: parent '%s' and '%s' are taken for two steps",
			           span->line, span->key, other->key);
		*slot = span;
	}
}

/* A parent with no row of its own, or with no times, is the extent of its children. */
static void
settle_parents(struct sheet_run *run)
{
	size_t rows = run->draft->spans.count;

	VEC_EACH(orphan, &run->orphans) {
		struct str name = str_of(orphan->parent);
		const struct namesakes *parents = map_get(&run->steps, name);

		if (!parents)
			parents = remember(run, name,
			                   draft_add_span(run->draft, name, orphan->span->line));
		orphan->span->parent = parents->first;
	}
	warn_of_misspelt_parents(run->draft, rows);
	VEC_EACH(item, &run->draft->spans) {
		struct span *parent = (*item)->parent;
		int depth = 0;

		if (parent && !msec_known(parent->printed) && !msec_known(parent->start) &&
		    (parent->outcome == STEP_OK || parent->outcome == STEP_UNFINISHED))
			parent->group = true;
		for (; parent && parent != *item && depth < RUN_MAX_DEPTH; depth++)
			parent = parent->parent;
		if (parent == *item)
			parse_fail(run->draft->parse, ERR_INVALID,
			           "line %u: the step is among its own parents; correct the column",
			           parent->line);
	}
}

/* A spreadsheet's date that has lost its format is a count of days, here from 2000 to 2100. */
static bool
look_like_day_numbers(msec first, msec last)
{
	return first >= 36526 * SECOND && last <= 73051 * SECOND && last - first < 7 * SECOND;
}

static void
check_starts(const struct sheet_run *run, msec first, msec last)
{
	const char *fault = NULL;

	if (run->start_kind == START_CLOCK && last - first > DAY / 2)
		fault = "are over 12 hours apart, so it may pass midnight";
	if (run->start_kind == START_OFFSET && look_like_day_numbers(first, last))
		fault = "could be seconds or a spreadsheet's day numbers";
	if (fault)
		parse_fail(run->draft->parse, ERR_INVALID,
		           "line %u: this run's starts %s; write them like 2025-04-01 16:37:12",
		           run->draft->spans.items[0]->line, fault);
}

/* Steps may begin late and outlive their run, so its own figures win. */
static void
use_figures_of_run(const struct sheet_run *run, msec first)
{
	struct draft *draft = run->draft;

	if (run->has_outcome && run->outcome == STEP_OK)
		draft->outcome = RUN_OK;
	else if (run->has_outcome)
		draft->outcome = run->outcome == STEP_FAILED ? RUN_FAILED : RUN_INCOMPLETE;
	if (!msec_known(run->wall))
		return;
	draft->printed = run->wall;
	draft->start = run->start_kind == START_OFFSET && first <= run->wall ? 0 : first;
	draft->end = msec_add(draft->start, run->wall);
}

static void
settle_run(struct sheet_run *run)
{
	struct draft *draft = run->draft;
	msec first = MSEC_UNKNOWN, last = MSEC_UNKNOWN;
	size_t untimed = 0, unplaced = 0;

	draft->outcome = RUN_OK;
	draft->dated = run->start_kind == START_DATED;
	VEC_EACH(item, &draft->spans) {
		struct span *span = *item;
		bool ran = !span->group && span->outcome != STEP_SKIPPED;

		if (span->group)
			continue;
		untimed += span->outcome == STEP_OK && !msec_known(span->printed);
		unplaced += ran && run->start_kind != START_NONE && !msec_known(span->start);
		first = msec_min(first, span->start);
		last = msec_max(last, span->start);
		draft->resolution = msec_max(draft->resolution, span->resolution);
		span->resolution = span->printed_resolution;
		span->end = msec_add(span->start, span->printed);
		if (span->outcome == STEP_FAILED)
			draft->outcome = RUN_FAILED;
		else if (ran && span->outcome != STEP_OK && draft->outcome == RUN_OK)
			draft->outcome = RUN_INCOMPLETE;
	}
	if (untimed > 0)
		draft_warn(draft, "steps with no seconds: %zu", untimed);
	use_figures_of_run(run, first);
	if (unplaced > 0 && !msec_known(run->wall))
		draft_warn(draft, "steps with no start, which the wall time leaves out: %zu",
		           unplaced);
	check_starts(run, first, last);
}

void
sheet_finish(struct parse *parse, struct sheet *sheet, char delimiter)
{
	settle_numbers(parse, sheet, delimiter);
	VEC_EACH(run, &sheet->runs) {
		settle_parents(*run);
		settle_run(*run);
	}
}
