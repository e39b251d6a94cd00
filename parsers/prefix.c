#include "parsers/prefix.h"

static bool
is_delimiter(struct str text, size_t at)
{
	char c = text.data[at];

	return (c == ':' || c == '|' || c == ']' || c == '>') &&
	       (at + 1 == text.len || text.data[at + 1] == ' ');
}

/* Adds to `prefix` up to the next delimiter, and takes that much from `text`. */
static bool
extend(struct prefix *prefix, struct str *text, struct stamp *stamp)
{
	size_t at = 0;

	while (at < text->len && prefix->len < PREFIX_MAX_BYTES) {
		size_t len = is_digit(text->data[at]) && (at == 0 || text->data[at - 1] == ' ')
		                     ? stamp_scan(str_skip(*text, at), stamp)
		                     : 0;

		if (len > 0) {
			at += len;
			continue;
		}
		prefix->shape[prefix->len++] = text->data[at];
		if (!is_delimiter(*text, at++))
			continue;
		/* A tool writes to both streams. */
		if (str_ends((struct str){prefix->shape, prefix->len}, "err:"))
			memcpy(prefix->shape + prefix->len - strlen("err:"), "out", strlen("out"));
		*text = str_skip(*text, at + 1);
		prefix->cut++;
		return true;
	}
	return false;
}

bool
prefix_same(const struct prefix *a, const struct prefix *b)
{
	return a && b ? a->len == b->len && memcmp(a->shape, b->shape, a->len) == 0 : a == b;
}

static void
make_inner(const struct line *line, struct str rest, struct stamp stamp,
           struct line_history *history, struct line *inner)
{
	*inner = *line;
	line_unwrap_plain(inner, rest, history);
	inner->origin = line->origin;
	inner->pid = line->pid;
	if (inner->stamp.kind == STAMP_NONE)
		inner->stamp = stamp.kind == STAMP_DATED ? stamp : line->stamp;
	inner->outer = line->outer.kind != STAMP_NONE ? line->outer : inner->stamp;
}

bool
prefix_strip(const struct prefix *prefix, const struct line *line, struct line_history *history,
             struct line *inner)
{
	struct stamp stamp = NO_STAMP;
	struct str rest = line->text;
	struct prefix own = {0};

	while (own.cut < prefix->cut && extend(&own, &rest, &stamp))
		continue;
	if (!prefix_same(&own, prefix))
		return false;
	make_inner(line, rest, stamp, history, inner);
	return true;
}

void
prefix_search_restart(struct prefix_search *search)
{
	search->count = 0;
	for (size_t i = 0; i < PREFIX_MOST_CUTS; i++)
		search->previous[i].len = 0;
}

/* When there are too many, one that no form has wanted makes room. NULL if there is none. */
static struct prefix_candidate *
candidate_for(struct prefix_search *search, const struct prefix *prefix, bool may_add)
{
	struct prefix_candidate *spare = NULL;

	for (struct prefix_candidate *each = search->candidates;
	     each < search->candidates + search->count; each++) {
		if (prefix_same(&each->prefix, prefix))
			return each;
		spare = each->auction.leader ? spare : each;
	}
	if (may_add && search->count < PREFIX_MOST_CANDIDATES)
		spare = &search->candidates[search->count++];
	if (!may_add || !spare)
		return NULL;
	if (!spare->auction.bidders.items) {
		spare->auction = *search->model;
		VEC_DETACH(search->arena, &spare->auction.bidders);
	}
	auction_restart(&spare->auction);
	spare->prefix = *prefix;
	return spare;
}

void
prefix_search_add(struct prefix_search *search, const struct line *line)
{
	struct stamp stamp = NO_STAMP;
	struct str rest = line->text;
	struct prefix own = {0};

	while (own.cut < PREFIX_MOST_CUTS && extend(&own, &rest, &stamp)) {
		struct prefix *previous = &search->previous[own.cut - 1];
		struct prefix_candidate *candidate =
			candidate_for(search, &own, prefix_same(&own, previous));
		struct line inner;

		*previous = own;
		if (!candidate || rest.len == 0)
			continue;
		make_inner(line, rest, stamp, &(struct line_history){0}, &inner);
		if (inner.text.len > 0)
			auction_bid(&candidate->auction, &inner);
	}
}

struct tool_form
prefix_search_winner(const struct prefix_search *search, size_t candidate, struct arena *arena)
{
	const struct prefix_candidate *found = &search->candidates[candidate];
	const struct bidder *leader = found->auction.leader;

	if (!leader || leader->sum < BID_SURE || leader->best < BID_LIKELY ||
	    leader->tool.format->hosts || leader->tool.form->syntax != SYNTAX_LINES)
		return (struct tool_form){0};
	return (struct tool_form){leader->tool.format, leader->tool.form,
	                          arena_copy(arena, &found->prefix, 1, sizeof(found->prefix))};
}
