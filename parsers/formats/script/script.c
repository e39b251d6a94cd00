/*
 * Any text log, which may hold a script's commands and several tools. Each tool reads all of it.
 * Only at its end is it known whether it was a script; if not, the tools' runs stand as they are.
 */
#include "parsers/formats/script/execution.h"
#include "parsers/nest/nest.h"

enum {
	MOST_MARKS = 5 * RUN_MAX_STEPS,
	/* So few lines may lack a stamp in a log that a wrapper stamped. */
	UNSTAMPED_ONE_IN = 10,
};

struct script_reader {
	struct nest *nest;
	bool finds_commands;
	bool too_many_marks;
	mark_list marks;
	size_t lines, unstamped;
};

static int
bid(const struct line *line)
{
	struct mark mark;

	return may_be_mark(line) && line->outer.kind != STAMP_NONE &&
	                       mark_read(NULL, line, &mark) && mark.kind == MARK_STEP
	               ? BID_SURE
	               : BID_NONE;
}

/* A tool that prints nothing at first began with the process. */
static void
echo_process(struct nest *nest, struct parse *parse, const struct process_facts *process)
{
	struct str text = str_of(arena_printf(parse->arena, "$ %s", process->command));
	struct stamp stamp = {STAMP_DATED, process->started_at, 1};

	nest_feed(nest, &(struct line){text, text, text, stamp, stamp});
}

static void
begin_file(struct parse *parse, void *state)
{
	const struct log_options *options = parse->options;
	struct script_reader *reader = state;

	reader->finds_commands = !options->format || options->format == &script_format;
	reader->nest = nest_open(parse, reader->finds_commands);
	if (parse->first_guest.form && parse->first_guest.form->syntax == SYNTAX_LINES)
		nest_admit(reader->nest, parse->first_guest);
	if (options->process)
		echo_process(reader->nest, parse, options->process);
}

static void
keep_last_words(struct parse *parse, const struct script_reader *reader)
{
	struct mark *mark =
		reader->marks.count ? &reader->marks.items[reader->marks.count - 1] : NULL;
	struct str text;

	if (!mark || mark->last_line == mark->line)
		return;
	text = str_first(nest_held_text(reader->nest, mark->last_line), TEXT_MAX_BYTES);
	mark->last_words = text.len > 0 ? arena_str(parse->arena, text) : NULL;
}

static bool
read_mark(struct parse *parse, struct script_reader *reader, const struct line *line)
{
	struct mark mark;

	if (!reader->finds_commands ||
	    (parse->first_guest.form && !parse->first_guest.prefix &&
	     form_bid(parse->first_guest.form, line) > BID_NONE) ||
	    !mark_read(reader->too_many_marks ? NULL : parse->arena, line, &mark))
		return false;
	reader->too_many_marks = reader->marks.count == MOST_MARKS;
	if (reader->too_many_marks)
		return false;
	keep_last_words(parse, reader);
	mark.host = nest_program(reader->nest, line);
	*VEC_PUSH(parse->arena, &reader->marks) = mark;
	nest_end_documents(reader->nest);
	return true;
}

/* "Migrating... + migrate up" */
OUT_OF_LINE static bool
read_late_mark(struct parse *parse, struct script_reader *reader, const struct line *line)
{
	const char *plus = str_find(line->text, "+");
	struct line rest = *line;

	if (!plus)
		return false;
	rest.text = rest.indented = str_skip(line->text, (size_t)(plus - line->text.data));
	return read_mark(parse, reader, &rest);
}

static inline void
note_output(struct script_reader *reader, struct mark *mark, const struct line *line)
{
	if (line->text.len == 0 || (mark->host && nest_program(reader->nest, line) != mark->host))
		return;
	mark->last_line = line->number;
	if (line->outer.kind == mark->stamp.kind)
		mark->until = line->outer;
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct script_reader *reader = state;
	struct mark *last =
		reader->marks.count ? &reader->marks.items[reader->marks.count - 1] : NULL;
	bool is_mark;

	if (str_starts(line->text, WATCH_MARK)) {
		if (reader->finds_commands || parse->first_guest.format == watch_reader.format)
			nest_feed_one(reader->nest, watch_reader, line);
		return;
	}
	reader->lines++;
	reader->unstamped += line->outer.kind == STAMP_NONE && line->text.len > 0;
	is_mark = (may_be_mark(line) && read_mark(parse, reader, line)) ||
	          (last && last->leaves_line_open && last->last_line == last->line &&
	           read_late_mark(parse, reader, line));
	if (!is_mark && last)
		note_output(reader, last, line);
	/* A tool's output that was kept in a variable is shown each time that it is passed on. */
	if (!is_mark && last && last->in_quotes)
		mark_read_quoted(last, line->text);
	else
		nest_feed(reader->nest, line);
}

/*
 * A stray line of another tool, a build that `around` makes on its way, or a quote in its error.
 * In a `bare` log, with no marks and no wrapper's clock, a build that comes first is taken for one
 * too.
 */
static bool
is_bystander(const struct tenant *tenant, const struct tenant *around, bool bare)
{
	const struct draft *draft = tenant->draft;

	if ((draft->outcome != RUN_FAILED && draft->spans.count == (draft->command != NULL)) ||
	    (bare && tenant->guest->tool.format->yields))
		return true;
	return around &&
	       ((tenant->guest->tool.format->yields && tenant->last_line < around->last_line) ||
	        (around->draft->outcome == RUN_FAILED && draft->outcome == RUN_FAILED &&
	         !msec_known(draft->start)));
}

static void
drop_bystanders(const struct parse *parse, tenant_list *tenants, bool bare)
{
	const struct tenant *around = NULL;
	uint32_t last_deployed = 0;
	size_t kept = 0;

	VEC_EACH(tenant, tenants) {
		if (tenant->guest->tool.format == parse->first_guest.format)
			last_deployed = tenant->first_line;
	}

	VEC_EACH(tenant, tenants) {
		if (tenant->guest->tool.format != parse->first_guest.format &&
		    is_bystander(tenant, around, bare && tenant->first_line < last_deployed))
			continue;
		tenants->items[kept++] = *tenant;
		if (!around || tenant->last_line > around->last_line)
			around = &tenants->items[kept - 1];
	}
	tenants->count = kept;
}

/* Takes out the run that was watched, and with it what its tool printed of the same. */
static struct tenant *
take_observed(struct arena *arena, tenant_list *tenants)
{
	struct tenant *observed = NULL;
	size_t kept = 0;

	VEC_EACH(tenant, tenants) {
		if (tenant->draft->observed)
			observed = arena_copy(arena, tenant, 1, sizeof(*tenant));
	}
	VEC_EACH(tenant, tenants) {
		if (!observed || tenant->guest->tool.format != observed->guest->tool.format)
			tenants->items[kept++] = *tenant;
	}
	tenants->count = kept;
	return observed;
}

/* What one program of a system log wrote; `name` may be NULL. */
static struct execution *
execution_of(struct arena *arena, struct map *by_program, execution_list *programs,
             const char *name)
{
	void **slot = map_slot_borrowed(arena, by_program, str_of(name ? name : ""));

	if (!*slot)
		*slot = VEC_PUSH(arena, programs);
	return *slot;
}

static uint32_t
first_line_of(const struct execution *execution)
{
	return MIN(execution->marks.count ? execution->marks.items->line : UINT32_MAX,
	           execution->tenants.count ? execution->tenants.items->first_line : UINT32_MAX);
}

static int
compare_executions(const void *left, const void *right)
{
	return COMPARE(first_line_of(left), first_line_of(right));
}

static execution_list
find_executions(struct parse *parse, const struct script_reader *reader, const guest_list *guests)
{
	struct arena *arena = parse->arena;
	tenant_list tenants = tenants_of(arena, guests);
	struct tenant *observed = take_observed(arena, &tenants);
	/* Sized at once, as the map points into it. */
	size_t most = MIN(tenants.count + reader->marks.count + 1, NEST_MAX_PROGRAMS + 2);
	execution_list programs = {ARENA_ARRAY(arena, struct execution, most), 0, most},
		       found = {0};
	bool stamped = reader->unstamped * UNSTAMPED_ONE_IN < reader->lines;
	struct map by_program = {0};

	drop_bystanders(parse, &tenants, !stamped && reader->marks.count == 0);
	VEC_EACH(tenant, &tenants) {
		struct execution *program =
			execution_of(arena, &by_program, &programs, tenant->guest->program);

		*VEC_PUSH(arena, &program->tenants) = *tenant;
	}
	VEC_EACH(mark, &reader->marks) {
		struct execution *program = execution_of(arena, &by_program, &programs, mark->host);

		*VEC_PUSH(arena, &program->marks) = *mark;
	}
	if (observed)
		execution_of(arena, &by_program, &programs, NULL)->observed = observed;
	VEC_EACH(program, &programs) {
		program->is_last = true;
		program->stamped = stamped;
		marks_sift(arena, &program->marks, &program->tenants);
		/* Beside a tool's run, what the other programs of a system log trace is noise. */
		if (programs.count > 1 && tenants.count > 0 && program->tenants.count == 0 &&
		    !program->observed)
			continue;
		if ((parse->options->process && reader->finds_commands) || program->observed)
			*VEC_PUSH(arena, &found) = *program;
		else
			executions_find(arena, *program, &found);
	}
	VEC_SORT(&found, compare_executions);
	return found;
}

/* The tools' runs stand as they are. */
static void
pass_runs_on(struct parse *parse, const struct execution *execution)
{
	if (execution->observed)
		*VEC_PUSH(parse->arena, &parse->drafts) = execution->observed->draft;
	VEC_EACH(tenant, &execution->tenants) {
		VEC_EACH(warning, &parse->warnings)
			draft_warn(tenant->draft, "%s", *warning);
		*VEC_PUSH(parse->arena, &parse->drafts) = tenant->draft;
	}
}

static void
drop_preparations(const struct parse *parse)
{
	bool has_other = false;

	VEC_EACH(draft, &parse->drafts)
		has_other |= !(*draft)->preparatory;
	VEC_EACH(draft, &parse->drafts)
		(*draft)->dropped |= has_other && (*draft)->preparatory && !parse->options->growing;
}

/* With no other tool to tell of, the first one's refusal is the log's. */
static bool
is_refused(struct parse *parse, const guest_list *guests, const execution_list *executions)
{
	const struct guest *failed = NULL;

	VEC_EACH(guest, guests) {
		if (!failed && (*guest)->parse.error.kind != ERR_NONE &&
		    (*guest)->tool.format == parse->first_guest.format)
			failed = *guest;
	}
	VEC_EACH(execution, executions) {
		VEC_EACH(tenant, &execution->tenants) {
			if (failed && tenant->guest->tool.format != failed->tool.format)
				return false;
		}
	}
	if (failed)
		parse_fail(parse, failed->parse.error.kind, "%s", failed->parse.error.text);
	return failed;
}

static void
finish(struct parse *parse, void *state)
{
	struct script_reader *reader = state;
	guest_list guests;
	execution_list executions;
	bool has_script = false;

	keep_last_words(parse, reader);
	guests = nest_finish(reader->nest);
	if (parse->error.kind != ERR_NONE)
		return;
	executions = find_executions(parse, reader, &guests);
	if (is_refused(parse, &guests, &executions))
		return;
	VEC_EACH(execution, &executions) {
		if (!reader->finds_commands || !execution_is_script(execution, parse->options))
			pass_runs_on(parse, execution);
		else if (reader->too_many_marks)
			parse_fail(parse, ERR_LIMIT,
			           "the script has more than %d commands; trace less of it",
			           MOST_MARKS);
		else
			execution_write(parse, execution);
	}
	drop_preparations(parse);
	VEC_EACH(draft, &parse->drafts) {
		if ((*draft)->outcome != RUN_FAILED)
			graft_complaints(*draft, &guests);
		has_script |= (*draft)->parse == parse;
	}
	/* For the refusal of a log with no steps. */
	if (guests.count > 0 && !has_script)
		parse->warnings = guests.items[0]->parse.warnings;
}

static const struct form form = {
	.name = "commands",
	.summary = "a script's output, with set -x, headings or several tools",
	.state_size = sizeof(struct script_reader),
	.bid = bid,
	.begin_file = begin_file,
	.line = read_line,
	.finish = finish,
};

static const struct form *const forms[] = {&form, NULL};

const struct format script_format = {
	.name = SCRIPT_FORMAT, .key_version = 1, .forms = forms, .last_resort = true};
