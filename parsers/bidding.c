#include "parsers/bidding.h"

/* A lead that the rest of the window will not undo. */
enum {
	DECISIVE_SUM = 30 * BID_SURE,
	DECISIVE_RATIO = 4,
	/* So many lines that only another tool writes show that it ran too. */
	OTHER_TOOL_LINES = 2,
};

/* The highest sum of a format that yields. */
enum {
	YIELDING_SUM = 3 * BID_SURE - 1
};

/* One line of random bytes in three holds a NUL. A log may have a few. */
enum {
	BINARY_ONE_IN = 10
};

struct bidder {
	const struct format *format;
	const struct form *form;
	long sum;
	long own_lines; /* that it is sure of, and that the leader does not know */
};

struct auction {
	VEC(struct bidder) bidders;
	const struct bidder *leader;
	long runner_up;
};

static void
invite(struct arena *arena, struct auction *auction, const struct format *format)
{
	for (const struct form *const *form = format->forms; *form; form++)
		*VEC_PUSH(arena, &auction->bidders) = (struct bidder){format, *form, 0};
}

/* True once the result is clear. */
static bool
take_bids(struct auction *auction, const struct line *line)
{
	VEC_EACH(bidder, &auction->bidders) {
		bidder->sum += form_bid(bidder->form, line);
		if (bidder->format->yields)
			bidder->sum = MIN(bidder->sum, YIELDING_SUM);
		if (bidder->format->hosts && bidder->sum >= BID_SURE) {
			auction->leader = bidder;
			return true;
		}
		if (bidder == auction->leader)
			continue;
		if (!auction->leader || bidder->sum > auction->leader->sum) {
			auction->runner_up = auction->leader ? auction->leader->sum : 0;
			auction->leader = bidder;
		} else {
			auction->runner_up = MAX(auction->runner_up, bidder->sum);
		}
	}
	return auction->leader && auction->leader->sum >= DECISIVE_SUM &&
	       auction->leader->sum >= DECISIVE_RATIO * auction->runner_up;
}

/* 1 if there is more input, 0 at its end, -1 on an error. */
static int
bid_on_window(struct auction *auction, struct lines *lines, struct winner *found, struct err *err)
{
	size_t count = 0, with_nuls = 0;
	struct line line;
	int result;

	VEC_EACH(bidder, &auction->bidders)
		bidder->sum = 0;
	auction->leader = NULL;
	lines_mark(lines);
	while ((result = lines_next(lines, &line, err)) > 0) {
		found->empty &= str_trim(line.whole).len == 0;
		count++;
		with_nuls += line.whole.len > 0 && memchr(line.whole.data, 0, line.whole.len);
		if ((line.text.len > 0 && take_bids(auction, &line)) || lines_window_full(lines))
			break;
	}
	found->binary = with_nuls > count / BINARY_ONE_IN;
	return result;
}

static bool
is_known_to(const struct format *format, const struct line *line)
{
	for (const struct form *const *form = format->forms; *form; form++) {
		if (form_bid(*form, line) > BID_NONE)
			return true;
	}
	return false;
}

/* A script may run several tools, and the winner's parser passes over the others in silence. */
static int
find_other_tool(struct auction *auction, struct lines *lines, struct winner *found, struct err *err)
{
	struct line line;
	int result = 0;

	lines_mark(lines);
	while (!found->other && !lines_window_full(lines) &&
	       (result = lines_next(lines, &line, err)) > 0) {
		if (line.text.len == 0 || is_known_to(found->format, &line))
			continue;
		VEC_EACH(bidder, &auction->bidders) {
			if (!bidder->format->yields && form_bid(bidder->form, &line) >= BID_SURE &&
			    ++bidder->own_lines == OTHER_TOOL_LINES)
				found->other = bidder->format;
		}
	}
	lines_rewind(lines);
	return result;
}

/* A window that nobody wants is dropped, so a log may begin with any amount of other text. */
int
bidding_find_format(struct lines *lines, const struct format *only, const struct format *extra,
                    bool glance, struct winner *found, struct err *err)
{
	struct arena *arena = arena_open();
	struct auction auction = {0};
	int result;

	*found = (struct winner){.empty = true};
	if (only || extra)
		invite(arena, &auction, only ? only : extra);
	for (size_t i = 0; !only && formats[i]; i++)
		invite(arena, &auction, formats[i]);
	while ((result = bid_on_window(&auction, lines, found, err)) >= 0) {
		struct str piece;

		if (auction.leader &&
		    auction.leader->sum >= (only && !glance ? BID_HINT : BID_SURE)) {
			found->format = auction.leader->format;
			found->form = auction.leader->form;
			lines_rewind(lines);
			if (!only && !found->format->hosts && found->form->syntax == SYNTAX_LINES)
				result = find_other_tool(&auction, lines, found, err);
			break;
		}
		found->unread = result > 0;
		if (result == 0 || glance || found->binary)
			break;
		/* The rest of a cut line must not pile up behind the next mark. */
		do
			lines_mark(lines);
		while ((result = lines_next_piece(lines, &piece, err)) > 0);
		if (result < 0)
			break;
	}
	arena_close(arena);
	return result < 0 ? -1 : 0;
}
