#include "parsers/bidding.h"

#include "parsers/prefix.h"

/* A lead that the rest of the window will not undo. */
enum {
	DECISIVE_SUM = BID_DECISIVE,
	DECISIVE_RATIO = 4,
	/* So much from another format shows that the winner's output is not alone. */
	COMPANY_SUM = 2 * BID_SURE,
};

/* The highest sum of a format that yields. */
enum {
	YIELDING_SUM = 3 * BID_SURE - 1
};

/* One line of random bytes in three holds a NUL. A log may have a few. */
enum {
	BINARY_ONE_IN = 10
};

static void
invite(struct arena *arena, struct auction *auction, const struct format *format, bool is_newer)
{
	for (const struct form *const *form = format->forms; *form; form++)
		*VEC_PUSH(arena, &auction->bidders) =
			(struct bidder){{format, *form}, .is_newer = is_newer};
}

static bool
can_be_guest(const struct format *format)
{
	return !format->last_resort && (!format->hosts || format->yields);
}

struct auction
auction_open(struct arena *arena, const struct log_options *options, bool for_guests)
{
	const struct format *only = for_guests ? NULL : options->format;
	struct auction auction = {0};

	if (only || options->extra_format)
		invite(arena, &auction, only ? only : options->extra_format, false);
	for (size_t i = 0; !only && formats[i]; i++) {
		const struct format *format = formats[i];

		if (!for_guests || can_be_guest(format))
			invite(arena, &auction, format,
			       options->extra_format && !format->last_resort &&
			               !format_is_original(format->name));
	}
	return auction;
}

void
auction_restart(struct auction *auction)
{
	VEC_EACH(bidder, &auction->bidders)
		*bidder = (struct bidder){bidder->tool, .is_newer = bidder->is_newer};
	auction->leader = auction->host = NULL;
	auction->runner_up = 0;
}

static void
defer_to(struct auction *auction, const struct bidder *users)
{
	auction->defers = true;
	auction->host = NULL;
	if (auction->leader && auction->leader->is_newer)
		auction->leader = users;
	VEC_EACH(bidder, &auction->bidders)
		bidder->sum = bidder->is_newer ? 0 : bidder->sum;
}

bool
auction_bid(struct auction *auction, const struct line *line)
{
	VEC_EACH(bidder, &auction->bidders) {
		const struct format *format = bidder->tool.format;
		int bid = form_bid(bidder->tool.form, line);

		if (bid == BID_NONE || (auction->defers && bidder->is_newer))
			continue;
		bidder->best = MAX(bidder->best, bid);
		bidder->sum =
			format->yields ? MIN(bidder->sum + bid, YIELDING_SUM) : bidder->sum + bid;
		if (!bidder->tool.form->bid && bidder->sum >= BID_SURE && !auction->defers)
			defer_to(auction, bidder);
		if (format->hosts && bidder->sum >= BID_SURE && bidder->is_newer) {
			auction->host = bidder;
		} else if (format->hosts && bidder->sum >= BID_SURE) {
			auction->host = NULL;
			auction->leader = bidder;
			return true;
		}
		if (bidder == auction->leader || format->last_resort)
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

	auction_restart(auction);
	lines_mark(lines);
	while ((result = lines_next(lines, &line, err)) > 0) {
		found->empty &= str_trim(line.whole).len == 0;
		count++;
		with_nuls += line.whole.len > 0 && memchr(line.whole.data, 0, line.whole.len);
		if ((line.text.len > 0 && auction_bid(auction, &line)) || lines_window_full(lines))
			break;
	}
	found->binary = with_nuls > count / BINARY_ONE_IN;
	return result;
}

static void
name_winner(const struct auction *auction, long least, bool tools_only, struct winner *found)
{
	if (auction->host)
		found->tool = auction->host->tool;
	else if (auction->leader && auction->leader->sum >= least)
		found->tool = auction->leader->tool;
	VEC_EACH(bidder, &auction->bidders) {
		const struct format *format = bidder->tool.format;

		if (!found->tool.form && format->last_resort && bidder->sum >= least) {
			found->only_commands = tools_only && format == &script_format;
			if (!found->only_commands)
				found->tool = bidder->tool;
		}
		found->in_company |= format != found->tool.format && bidder->sum >= COMPANY_SUM &&
		                     bidder->best >= BID_SURE &&
		                     bidder->tool.form->syntax == SYNTAX_LINES;
	}
}

/* Reads the window again. */
static int
look_behind_prefixes(struct prefix_search *search, struct lines *lines, struct arena *arena,
                     struct winner *found, struct err *err)
{
	struct line line;
	int result;

	lines_rewind(lines);
	lines_mark(lines);
	prefix_search_restart(search);
	while ((result = lines_next(lines, &line, err)) > 0) {
		prefix_search_add(search, &line);
		if (lines_window_full(lines))
			break;
	}
	for (size_t i = 0; i < search->count && !found->tool.form; i++)
		found->tool = prefix_search_winner(search, i, arena);
	return result;
}

/* A window that nobody wants is dropped, so a log may begin with any amount of other text. */
int
bidding_find_format(struct arena *kept, struct lines *lines, const struct log_options *options,
                    bool glance, struct winner *found, struct err *err)
{
	struct arena *arena = arena_open();
	struct auction auction = auction_open(arena, options, false);
	struct prefix_search search = {arena, &auction};
	int result;

	*found = (struct winner){.empty = true};
	while ((result = bid_on_window(&auction, lines, found, err)) >= 0) {
		struct str piece;

		name_winner(&auction, options->format && !glance ? BID_HINT : BID_SURE,
		            glance && !options->format, found);
		if (!found->tool.form && !glance && !found->binary &&
		    (result = look_behind_prefixes(&search, lines, kept, found, err)) < 0)
			break;
		if (found->tool.form) {
			lines_rewind(lines);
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
