/*
 * Lines are held in a window. When it is full, forms bid for the lines that no guest knows, and
 * each winner becomes a guest. Every guest then reads every line, as it would in a log of its own.
 * A new guest first reads the window before, where its tool's output may have begun.
 */
#include "parsers/ci/guests.h"

enum {
	WINDOW_BYTES = 256 * 1024,
	WINDOW_LINES = 4096,
};

struct window {
	char *bytes;
	size_t used;
	VEC(struct line) lines;
};

struct candidate {
	const struct format *format;
	const struct form *form;
	long sum;
	bool likely;   /* hints alone add up in any long output */
	bool admitted; /* its format is a guest */
};

struct guests {
	struct parse *host;
	VEC(struct candidate) candidates;
	guest_list present;
	struct window current, previous;
};

static void
invite(struct guests *guests, const struct format *format)
{
	for (const struct form *const *form = format->forms; *form && !format->hosts; form++)
		*VEC_PUSH(guests->host->arena, &guests->candidates) =
			(struct candidate){format, *form};
}

struct guests *
guests_open(struct parse *host)
{
	struct guests *guests = ARENA_NEW(host->arena, struct guests);

	guests->host = host;
	guests->current.bytes = ARENA_ARRAY(host->arena, char, WINDOW_BYTES);
	guests->previous.bytes = ARENA_ARRAY(host->arena, char, WINDOW_BYTES);
	if (host->extra_format)
		invite(guests, host->extra_format);
	for (size_t i = 0; formats[i]; i++)
		invite(guests, formats[i]);
	return guests;
}

static bool
is_claimed(const struct guests *guests, const struct line *line)
{
	VEC_EACH(guest, &guests->present) {
		if (form_bid((*guest)->form, line) > BID_NONE)
			return true;
	}
	return false;
}

/* NULL when no further format wants the window. */
static const struct candidate *
find_winner(struct guests *guests)
{
	const struct candidate *winner = NULL;

	VEC_EACH(candidate, &guests->candidates) {
		candidate->sum = 0;
		candidate->likely = false;
	}
	VEC_EACH(line, &guests->current.lines) {
		if (line->text.len == 0 || is_claimed(guests, line))
			continue;
		VEC_EACH(candidate, &guests->candidates) {
			int bid = candidate->admitted ? BID_NONE : form_bid(candidate->form, line);

			candidate->sum += bid;
			candidate->likely |= bid >= BID_LIKELY;
		}
	}
	VEC_EACH(candidate, &guests->candidates) {
		if (candidate->likely && candidate->sum >= (winner ? winner->sum + 1 : BID_SURE))
			winner = candidate;
	}
	return winner;
}

static void
show_line(struct guest *guest, const struct line *line)
{
	if (guest->state && guest->parse.error.kind == ERR_NONE)
		guest->form->line(&guest->parse, guest->state, line);
}

static void
admit(struct guests *guests, const struct candidate *winner)
{
	struct parse *host = guests->host;
	struct guest *guest = ARENA_NEW(host->arena, struct guest);

	*guest = (struct guest){winner->format, winner->form};
	*VEC_PUSH(host->arena, &guests->present) = guest;
	VEC_EACH(candidate, &guests->candidates)
		candidate->admitted |= candidate->format == guest->format;
	if (guest->form->syntax != SYNTAX_LINES)
		return;
	guest->parse = (struct parse){host->arena, guest->form->context, host->file, .host = host};
	*VEC_PUSH(host->arena, &guest->parse.sources) = host->file;
	guest->state = arena_alloc(host->arena, 1, guest->form->state_size);
	if (guest->form->begin_file)
		guest->form->begin_file(&guest->parse, guest->state);
	VEC_EACH(line, &guests->previous.lines)
		show_line(guest, line);
}

static void
pass_window_on(struct guests *guests)
{
	struct window spare = guests->previous;
	const struct candidate *winner;

	while ((winner = find_winner(guests)))
		admit(guests, winner);
	VEC_EACH(guest, &guests->present) {
		VEC_EACH(line, &guests->current.lines)
			show_line(*guest, line);
	}
	spare.used = spare.lines.count = 0;
	guests->previous = guests->current;
	guests->current = spare;
}

static struct str
in_copy(struct str part, struct str whole, const char *copy)
{
	return (struct str){part.len ? copy + (part.data - whole.data) : copy, part.len};
}

void
guests_feed(struct guests *guests, const struct line *line)
{
	struct window *window = &guests->current;
	struct line *held;
	char *copy;

	if (window->used + line->whole.len > WINDOW_BYTES || window->lines.count == WINDOW_LINES)
		pass_window_on(guests);
	if (line->whole.len > WINDOW_BYTES) {
		VEC_EACH(guest, &guests->present)
			show_line(*guest, line);
		return;
	}
	copy = window->bytes + window->used;
	if (line->whole.len > 0)
		memcpy(copy, line->whole.data, line->whole.len);
	window->used += line->whole.len;
	held = VEC_PUSH(guests->host->arena, &window->lines);
	*held = *line;
	held->whole.data = copy;
	held->text = in_copy(line->text, line->whole, copy);
	held->indented = in_copy(line->indented, line->whole, copy);
	held->origin = in_copy(line->origin, line->whole, copy);
}

guest_list
guests_finish(struct guests *guests)
{
	guest_list finished;

	pass_window_on(guests);
	finished = guests->present;
	VEC_EACH(item, &finished) {
		struct guest *guest = *item;

		if (guest->state && guest->form->finish && guest->parse.error.kind == ERR_NONE)
			guest->form->finish(&guest->parse, guest->state);
	}
	VEC_EACH(candidate, &guests->candidates)
		candidate->admitted = false;
	guests->present = (guest_list){0};
	guests->previous.lines.count = 0;
	return finished;
}
