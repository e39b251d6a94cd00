#include "parsers/journal.h"

enum {
	MAX_PROGRAMS = 2000
};

static struct journal_program *
program_named(struct journal *journal, struct str name)
{
	struct parse *parse = journal->parse;
	void **slot = map_slot(parse->arena, &journal->by_name, name);
	struct journal_program *program = *slot;

	if (program)
		return program;
	*slot = program = ARENA_NEW(parse->arena, struct journal_program);
	*VEC_PUSH(parse->arena, &journal->programs) = program;
	program->state = arena_alloc(parse->arena, 1, journal->form->state_size);
	if (journal->form->begin_file)
		journal->form->begin_file(parse, program->state);
	if (journal->programs.count > MAX_PROGRAMS)
		parse_fail(parse, ERR_LIMIT,
		           "more than %d programs write to it; export one, with `journalctl -u`",
		           MAX_PROGRAMS);
	return program;
}

/* Processes that follow one another are commands of one job. Those that take turns are not. */
static void
note_process(struct parse *parse, struct journal_program *program, const struct line *line)
{
	int64_t *pids = program->pids;

	if (pids[0] == line->pid)
		return;
	for (size_t i = 1; i < JOURNAL_RECENT_PIDS; i++) {
		if (pids[i] == line->pid)
			parse_fail(
				parse, ERR_INVALID,
				"line %u: processes %lld and %lld of one program write at once; "
				"export one, with `journalctl -u UNIT` or `journalctl _PID=%lld`",
				line->number, (long long)pids[0], (long long)pids[i],
				(long long)pids[i]);
	}
	memmove(pids + 1, pids, sizeof(program->pids) - sizeof(*pids));
	pids[0] = line->pid;
}

void
journal_feed(struct journal *journal, const struct line *line)
{
	struct parse *parse = journal->parse;
	size_t known = parse->drafts.count;
	struct journal_program *program;

	if (line->origin.len > 0) {
		journal->current = program_named(journal, line->origin);
		if (journal->form->bid(line) >= BID_LIKELY)
			note_process(parse, journal->current, line);
	}
	program = journal->current;
	journal->form->line(parse, program ? program->state : journal->state, line);
	while (program && known < parse->drafts.count)
		*VEC_PUSH(parse->arena, &program->drafts) = parse->drafts.items[known++];
}

void
journal_finish(struct journal *journal)
{
	VEC_EACH(item, &journal->programs) {
		struct journal_program *program = *item;

		if (program->pids[0] == 0) {
			VEC_EACH(draft, &program->drafts)
				(*draft)->dropped = true;
		} else if (journal->form->finish && journal->parse->error.kind == ERR_NONE) {
			journal->form->finish(journal->parse, program->state);
		}
	}
}
