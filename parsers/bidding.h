/* Finds the format of some lines by letting every form bid for them. */
#pragma once

#include "parsers/format.h"

struct bidder {
	struct tool_form tool;
	long sum;
	int best;      /* its highest bid for one line */
	bool is_newer; /* than the user's format may be; false if there is none */
};

struct auction {
	VEC(struct bidder) bidders;
	const struct bidder *leader;
	const struct bidder *host; /* a newer one, which wins unless the auction defers */
	long runner_up;
	/* The user's format is in the log. Its keys must stay, so newer formats bid no more. */
	bool defers;
};

/* With `options->format` only its forms bid. `for_guests` leaves out the formats that host. */
struct auction auction_open(struct arena *arena, const struct log_options *options,
                            bool for_guests);
void auction_restart(struct auction *auction);
/* True once the result is clear. */
bool auction_bid(struct auction *auction, const struct line *line);

struct winner {
	struct tool_form tool; /* its form is NULL when none wants the input */
	bool in_company;       /* another tool or a script's commands are in the same window */
	bool only_commands;    /* at a glance, a script with no tool does not win */
	bool empty;            /* it holds nothing but white space */
	bool binary;           /* many of its lines hold NUL bytes */
	bool unread;           /* the search stopped before its end */
};

/*
 * Leaves `lines` at or before the first line that the winner knows. A `glance` looks at one window
 * only, and wants a tool's sure bid even then. `kept` gets its prefix.
 * Fails only when the input cannot be read.
 */
int bidding_find_format(struct arena *kept, struct lines *lines, const struct log_options *options,
                        bool glance, struct winner *found, struct err *err);
