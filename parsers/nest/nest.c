/*
 * Every guest reads every line, as it would in a log of its own. The latest two windows of lines
 * are held as well. Forms bid for those that no guest knows, and a winner first reads what is held.
 *
 * Bidding costs several times what reading does. So a window is not offered if one run was at work
 * before it and still is after it: it is that run's output.
 */
#include "parsers/nest/nest.h"

#include "parsers/prefix.h"

enum {
	WINDOW_BYTES = 64 * 1024,
	WINDOW_LINES = 768,
	/* Each is shown every line. */
	MOST_LODGERS = 64,
};

struct held_window {
	char *bytes;
	size_t used;
	VEC(struct line) lines; /* with room for WINDOW_LINES */
	size_t offered;         /* how many of them forms have bid for */
};

/* A tool that was found. In a system log, each program has its own guest of it. */
struct lodger {
	struct tool_form tool;
	struct guest *current;
	struct line_history history; /* of the lines behind its prefix */
	struct map by_program;
	size_t runs_before[2]; /* the two windows, older first */
	int64_t progress;      /* before the newer */
};

struct nest {
	struct parse *host;
	bool searches;
	struct auction auction;
	struct prefix_search prefixes;
	VEC(struct lodger) lodgers;
	guest_list guests;
	struct held_window previous, current;
	struct map programs;
	const char *program;      /* of the latest line that named one */
	uint32_t documents_after; /* the line before the latest command's output */
};

static struct held_window
new_window(struct arena *arena)
{
	return (struct held_window){.bytes = ARENA_ARRAY(arena, char, WINDOW_BYTES),
	                            .lines.items = ARENA_ARRAY(arena, struct line, WINDOW_LINES)};
}

struct nest *
nest_open(struct parse *host, bool searches)
{
	struct nest *nest = ARENA_NEW(host->arena, struct nest);

	nest->host = host;
	nest->searches = searches;
	if (searches) {
		nest->auction = auction_open(host->arena, host->options, true);
		nest->prefixes = (struct prefix_search){host->arena, &nest->auction};
		nest->current = new_window(host->arena);
		nest->previous = new_window(host->arena);
	}
	return nest;
}

static const char *
program_named(struct nest *nest, struct str origin)
{
	void **slot = map_slot(nest->host->arena, &nest->programs, origin);

	if (!*slot)
		*slot = arena_str(nest->host->arena, origin);
	if (nest->programs.count > NEST_MAX_PROGRAMS)
		parse_fail(nest->host, ERR_LIMIT,
		           "more than %d programs write to it; export one, with `journalctl -u`",
		           NEST_MAX_PROGRAMS);
	return *slot;
}

const char *
nest_program(struct nest *nest, const struct line *line)
{
	if (line->origin.len > 0 && !str_is(line->origin, nest->program ? nest->program : ""))
		nest->program = program_named(nest, line->origin);
	return nest->program;
}

static struct guest *
add_guest(struct nest *nest, const struct lodger *lodger)
{
	return *VEC_PUSH(nest->host->arena, &nest->guests) = guest_open(nest->host, lodger->tool);
}

/* Juju's agents, and the programs that a user's rules match, make one run together. */
static void
switch_program(struct nest *nest, struct lodger *lodger, struct str origin)
{
	const char *program;
	void **slot;

	if (lodger->tool.format->spans_files || !lodger->tool.form->bid ||
	    guest_reads_documents(lodger->current))
		return;
	program = program_named(nest, origin);
	slot = map_slot_borrowed(nest->host->arena, &lodger->by_program, str_of(program));
	if (!*slot)
		*slot = add_guest(nest, lodger);
	lodger->current = *slot;
	lodger->current->program = program;
}

/* A line that names no program continues the one before it. */
static inline void
show_line(struct nest *nest, struct lodger *lodger, const struct line *line)
{
	struct line inner;

	if (lodger->tool.prefix) {
		if (!prefix_strip(lodger->tool.prefix, line, &lodger->history, &inner))
			return;
		line = &inner;
	}
	if (line->origin.len > 0)
		switch_program(nest, lodger, line->origin);
	guest_feed(lodger->current, line);
}

static void
show_window(struct nest *nest, struct lodger *lodger, const struct held_window *window)
{
	uint32_t after = guest_reads_documents(lodger->current) ? nest->documents_after : 0;

	VEC_EACH(line, &window->lines) {
		if (line->number > after || after == 0)
			show_line(nest, lodger, line);
	}
}

void
nest_admit(struct nest *nest, struct tool_form tool)
{
	struct lodger *lodger = VEC_PUSH(nest->host->arena, &nest->lodgers);

	*lodger = (struct lodger){tool};
	nest->auction.defers |= tool.format == nest->host->options->extra_format;
	lodger->current = add_guest(nest, lodger);
	show_window(nest, lodger, &nest->previous);
	show_window(nest, lodger, &nest->current);
}

static bool
is_claimed(const struct nest *nest, const struct line *line)
{
	VEC_EACH(lodger, &nest->lodgers) {
		if (!lodger->tool.prefix && form_bid(lodger->tool.form, line) > BID_NONE)
			return true;
	}
	return false;
}

static bool
is_present(const struct nest *nest, struct tool_form tool)
{
	VEC_EACH(lodger, &nest->lodgers) {
		if (lodger->tool.format == tool.format &&
		    prefix_same(lodger->tool.prefix, tool.prefix) &&
		    lodger->tool.form->complements == tool.form->complements)
			return true;
	}
	return false;
}

static void
offer_window(struct nest *nest, const struct held_window *window)
{
	for (size_t i = window->offered; i < window->lines.count; i++) {
		const struct line *line = &window->lines.items[i];

		if (line->text.len > 0 && !is_claimed(nest, line) &&
		    auction_bid(&nest->auction, line) &&
		    !is_present(nest, nest->auction.leader->tool))
			return;
	}
}

/* NULL when no further format wants the lines. Hints alone add up in any long output. */
static const struct bidder *
find_winner(struct nest *nest)
{
	const struct bidder *winner = NULL;

	auction_restart(&nest->auction);
	offer_window(nest, &nest->previous);
	offer_window(nest, &nest->current);
	VEC_EACH(bidder, &nest->auction.bidders) {
		if (bidder->best >= BID_LIKELY &&
		    bidder->sum > (winner ? winner->sum : BID_SURE - 1) &&
		    !is_present(nest, bidder->tool))
			winner = bidder;
	}
	return winner;
}

/* Where a tool is at work, a prefix is its own, on what it quotes or provisions. */
static void
search_behind_prefixes(struct nest *nest)
{
	const struct held_window *windows[] = {&nest->previous, &nest->current};

	VEC_EACH(lodger, &nest->lodgers) {
		if (!lodger->tool.prefix && !lodger->tool.form->complements)
			return;
	}
	prefix_search_restart(&nest->prefixes);
	for (size_t w = 0; w < COUNT_OF(windows); w++) {
		for (size_t i = windows[w]->offered; i < windows[w]->lines.count; i++)
			prefix_search_add(&nest->prefixes, &windows[w]->lines.items[i]);
	}
	for (size_t i = 0; i < nest->prefixes.count; i++) {
		struct tool_form tool = prefix_search_winner(&nest->prefixes, i, nest->host->arena);

		if (tool.form && !is_present(nest, tool) && nest->lodgers.count < MOST_LODGERS)
			nest_admit(nest, tool);
	}
}

static void
search(struct nest *nest)
{
	const struct bidder *winner;

	while (nest->searches && (winner = find_winner(nest)))
		nest_admit(nest, winner->tool);
	if (nest->searches)
		search_behind_prefixes(nest);
	nest->previous.offered = nest->previous.lines.count;
	nest->current.offered = nest->current.lines.count;
}

/* Whether a run that began before the older window has gone on in the newer. */
static bool
take_progress(struct lodger *lodger)
{
	const struct parse *parse = &lodger->current->parse;
	size_t runs = parse->drafts.count;
	const struct draft *draft = runs > 0 ? parse->drafts.items[runs - 1] : NULL;
	int64_t progress =
		draft ? (int64_t)draft->spans.count + draft->last_line + draft->ticks : 0;
	bool at_work = runs == lodger->runs_before[0] && progress != lodger->progress &&
	               !lodger->current->program;

	lodger->runs_before[0] = lodger->runs_before[1];
	lodger->runs_before[1] = runs;
	lodger->progress = progress;
	return at_work;
}

static void
turn_window(struct nest *nest)
{
	struct held_window spare = nest->previous;
	bool at_work = false;

	VEC_EACH(lodger, &nest->lodgers)
		at_work |= take_progress(lodger);
	if (!at_work)
		search(nest);
	spare.used = spare.lines.count = spare.offered = 0;
	nest->previous = nest->current;
	nest->current = spare;
}

static inline struct str
in_copy(struct str part, struct str whole, const char *copy)
{
	return (struct str){part.len ? copy + (part.data - whole.data) : copy, part.len};
}

static inline void
hold(struct held_window *window, const struct line *line)
{
	struct line *held = &window->lines.items[window->lines.count++];
	char *copy = window->bytes + window->used;

	if (line->whole.len > 0)
		memcpy(copy, line->whole.data, line->whole.len);
	window->used += line->whole.len;
	*held = *line;
	held->whole.data = copy;
	held->text = in_copy(line->text, line->whole, copy);
	held->indented = in_copy(line->indented, line->whole, copy);
	held->origin = in_copy(line->origin, line->whole, copy);
}

void
nest_feed(struct nest *nest, const struct line *line)
{
	struct held_window *window = &nest->current;

	if (nest->searches && line->whole.len <= WINDOW_BYTES) {
		if (window->used + line->whole.len > WINDOW_BYTES ||
		    window->lines.count == WINDOW_LINES)
			turn_window(nest);
		hold(window, line);
	}
	VEC_EACH(lodger, &nest->lodgers)
		show_line(nest, lodger, line);
}

void
nest_feed_one(struct nest *nest, struct tool_form tool, const struct line *line)
{
	if (!is_present(nest, tool))
		nest_admit(nest, tool);
	VEC_EACH(lodger, &nest->lodgers) {
		if (lodger->tool.form == tool.form)
			show_line(nest, lodger, line);
	}
}

struct str
nest_held_text(const struct nest *nest, uint32_t number)
{
	const struct held_window *windows[] = {&nest->current, &nest->previous};

	for (size_t w = 0; w < COUNT_OF(windows); w++) {
		for (size_t i = windows[w]->lines.count; i-- > 0;) {
			const struct line *line = &windows[w]->lines.items[i];

			if (line->number <= number && line->text.len > 0)
				return line->number == number ? line->text : (struct str){0};
		}
	}
	return (struct str){0};
}

void
nest_end_documents(struct nest *nest)
{
	const struct held_window *window = &nest->current;
	size_t kept = 0;

	search(nest);
	VEC_EACH(lodger, &nest->lodgers) {
		if (!guest_reads_documents(lodger->current))
			nest->lodgers.items[kept++] = *lodger;
	}
	nest->lodgers.count = kept;
	if (window->lines.count > 0)
		nest->documents_after = window->lines.items[window->lines.count - 1].number;
}

guest_list
nest_finish(struct nest *nest)
{
	guest_list finished = {0};

	search(nest);
	VEC_EACH(item, &nest->guests) {
		struct guest *guest = *item;

		/* No line of such a program was the tool's. */
		if (guest->program && guest->pids[0] == 0)
			continue;
		guest_finish(guest);
		*VEC_PUSH(nest->host->arena, &finished) = guest;
	}
	nest->guests.count = nest->lodgers.count = 0;
	nest->previous.lines.count = nest->previous.offered = 0;
	nest->current.lines.count = nest->current.offered = nest->current.used = 0;
	return finished;
}
