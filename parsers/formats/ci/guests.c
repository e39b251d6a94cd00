/*
 * Lines are held in a window. When it is full, forms bid for the lines that no guest knows, and
 * each winner becomes a guest. Every guest then reads every line, as it would in a log of its own.
 * A new guest first reads the window before, where its tool's output may have begun.
 */
#include "parsers/formats/ci/guests.h"

enum {
	WINDOW_BYTES = 256 * 1024,
	WINDOW_LINES = 4096,
};

struct guest_window {
	char *bytes;
	size_t used;
	VEC(struct line) lines; /* with room for WINDOW_LINES */
};

struct candidate {
	const struct format *format;
	const struct form *form;
	bool admitted; /* its format is a guest */
};

struct guests {
	struct parse *host;
	VEC(struct candidate) candidates;
	guest_list present;
	struct guest_window current, previous;
	const struct line *unclaimed[WINDOW_LINES]; /* those of `current` that no guest knows */
	size_t unclaimed_count;
};

static void
invite(struct guests *guests, const struct format *format)
{
	for (const struct form *const *form = format->forms; *form && !format->hosts; form++)
		*VEC_PUSH(guests->host->arena, &guests->candidates) =
			(struct candidate){format, *form};
}

static struct guest_window
new_window(struct arena *arena)
{
	return (struct guest_window){.bytes = ARENA_ARRAY(arena, char, WINDOW_BYTES),
	                             .lines.items = ARENA_ARRAY(arena, struct line, WINDOW_LINES)};
}

struct guests *
guests_open(struct parse *host)
{
	struct guests *guests = ARENA_NEW(host->arena, struct guests);

	guests->host = host;
	guests->current = new_window(host->arena);
	guests->previous = new_window(host->arena);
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

static bool
wants_unclaimed(const struct guests *guests, const struct form *form, long *sum)
{
	int best = BID_NONE;
	long total = 0;

	for (size_t i = 0; i < guests->unclaimed_count; i++) {
		int bid = form_bid(form, guests->unclaimed[i]);

		total += bid;
		best = MAX(best, bid);
	}
	*sum = total;
	return best >= BID_LIKELY; /* hints alone add up in any long output */
}

/* NULL when no further format wants the window. */
static const struct candidate *
find_winner(struct guests *guests)
{
	const struct candidate *winner = NULL;
	long to_beat = BID_SURE - 1, sum;

	guests->unclaimed_count = 0;
	VEC_EACH(line, &guests->current.lines) {
		if (line->text.len > 0 && !is_claimed(guests, line))
			guests->unclaimed[guests->unclaimed_count++] = line;
	}
	VEC_EACH(candidate, &guests->candidates) {
		if (!candidate->admitted && wants_unclaimed(guests, candidate->form, &sum) &&
		    sum > to_beat) {
			winner = candidate;
			to_beat = sum;
		}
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
	struct guest_window spare = guests->previous;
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
	struct guest_window *window = &guests->current;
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
	held = &window->lines.items[window->lines.count++];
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
