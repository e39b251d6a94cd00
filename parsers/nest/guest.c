#include "parsers/nest/guest.h"

#include "parsers/documents.h"

#define MOST_DOCUMENT_MIB 64

struct guest *
guest_open(struct parse *host, struct tool_form tool)
{
	struct guest *guest = ARENA_NEW(host->arena, struct guest);

	guest->tool = tool;
	guest->parse = (struct parse){.format = tool.format,
	                              .arena = host->arena,
	                              .context = tool.form->context,
	                              .file = host->file,
	                              .options = host->options,
	                              .host = host->host ? host->host : host};
	*VEC_PUSH(host->arena, &guest->parse.sources) = host->file;
	guest->state = arena_alloc(host->arena, 1, tool.form->state_size);
	if (tool.form->begin_file)
		tool.form->begin_file(&guest->parse, guest->state);
	return guest;
}

/* Processes that follow one another are commands of one job. Those that take turns are not. */
static void
note_process(struct guest *guest, const struct line *line)
{
	int64_t *pids = guest->pids;

	if (pids[0] == line->pid)
		return;
	for (size_t i = 1; i < GUEST_RECENT_PIDS; i++) {
		if (pids[i] == line->pid)
			parse_fail(
				guest->parse.host, ERR_INVALID,
				"line %u: processes %lld and %lld of one program write at once; "
				"export one, with `journalctl -u UNIT` or `journalctl _PID=%lld`",
				line->number, (long long)pids[0], (long long)pids[i],
				(long long)pids[i]);
	}
	memmove(pids + 1, pids, sizeof(guest->pids) - sizeof(*pids));
	pids[0] = line->pid;
}

static void
keep_line(struct guest *guest, const struct line *line)
{
	struct arena *arena = guest->parse.arena;

	if (guest->document.count == 0)
		guest->lines_before_document = guest->parse.line = line->number - 1;
	for (; guest->parse.line + 1 < line->number; guest->parse.line++)
		*VEC_PUSH(arena, &guest->document) = '\n';
	for (size_t i = 0; i < line->whole.len; i++)
		*VEC_PUSH(arena, &guest->document) = line->whole.data[i];
	*VEC_PUSH(arena, &guest->document) = '\n';
	guest->parse.line = line->number;
	if (line->cut || guest->document.count > MIB(MOST_DOCUMENT_MIB))
		parse_fail(&guest->parse, ERR_INVALID,
		           "among other output, a document may have %d MiB, in lines of 1 MiB; "
		           "--format %s reads any",
		           MOST_DOCUMENT_MIB, guest->tool.format->name);
}

static void
pass_limit_on(const struct guest *guest)
{
	if (guest->parse.error.kind == ERR_LIMIT)
		parse_fail(guest->parse.host, ERR_LIMIT, "%s", guest->parse.error.text);
}

void
guest_feed_slowly(struct guest *guest, const struct line *line)
{
	if (guest->parse.error.kind != ERR_NONE) {
		pass_limit_on(guest);
	} else if (guest_reads_documents(guest)) {
		keep_line(guest, line);
	} else {
		if (line->origin.len > 0 && form_bid(guest->tool.form, line) >= BID_LIKELY)
			note_process(guest, line);
		guest->parse.line = line->number;
		guest->tool.form->line(&guest->parse, guest->state, line);
	}
}

static void
read_document(struct guest *guest)
{
	struct str text = {guest->document.items, guest->document.count};
	struct lines *lines = lines_open(source_from_text(&text));
	struct err err;

	lines_begin_after(lines, guest->lines_before_document);
	if (documents_feed(&guest->parse, guest->tool.form, guest->state, lines, "", &err) < 0)
		parse_fail(&guest->parse, err.kind, "%s", err.text);
	lines_close(lines);
}

void
guest_finish(struct guest *guest)
{
	guest->parse.line = 0;
	if (guest->parse.error.kind == ERR_NONE && guest_reads_documents(guest))
		read_document(guest);
	if (guest->parse.error.kind == ERR_NONE && guest->tool.form->finish)
		guest->tool.form->finish(&guest->parse, guest->state);
	pass_limit_on(guest);
}
