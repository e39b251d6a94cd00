/*
 * What a wrapper puts before each line of a tool, found by its being constant:
 *   out: #3 DONE 400.0s
 *   TestShop 2026-03-01T09:00:04Z logger.go:67: aws_instance.web: Creating...
 *   web-1  | PLAY [Shop] ****
 */
#pragma once

#include "parsers/bidding.h"

enum {
	PREFIX_MOST_CUTS = 3,
	PREFIX_MAX_BYTES = 120,
	PREFIX_MOST_CANDIDATES = 8,
};

/* A line's text up to one of its first few ": ", "| ", "] " or "> ", without any timestamp. */
struct prefix {
	int cut;
	size_t len;
	char shape[PREFIX_MAX_BYTES];
};

/* False if the line does not have it. `history` is that of the lines that do. */
bool prefix_strip(const struct prefix *prefix, const struct line *line,
                  struct line_history *history, struct line *inner);
bool prefix_same(const struct prefix *a, const struct prefix *b);

/* Lets the forms bid again for lines that begin alike. */
struct prefix_search {
	struct arena *arena;
	const struct auction *model;
	struct prefix previous[PREFIX_MOST_CUTS];
	struct prefix_candidate {
		struct prefix prefix;
		struct auction auction;
	} candidates[PREFIX_MOST_CANDIDATES];
	size_t count;
};

/* Keeps the memory of an earlier search. Set `arena` and `model` first. */
void prefix_search_restart(struct prefix_search *search);
void prefix_search_add(struct prefix_search *search, const struct line *line);
/* The tool behind a candidate, with a copy of its prefix in `arena`. Its form is NULL if none. */
struct tool_form prefix_search_winner(const struct prefix_search *search, size_t candidate,
                                      struct arena *arena);
