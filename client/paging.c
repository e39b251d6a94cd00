#include "client/paging.h"

#include <inttypes.h>

#include "client/output.h"

const struct flag limit_flag = {"limit", "N", "list at most N, up to 1000 (default 100)"};
const struct flag after_flag = {"after", "NEXT", "go on from the `next` of an earlier answer"};

int
paging_from_args(const struct invocation *invocation, struct paging *page, struct err *err)
{
	const struct args *args = &invocation->args;

	*page = (struct paging){.limit = PAGE_DEFAULT_ITEMS};
	if (wants_csv(invocation))
		page->limit = PAGE_MAX_ITEMS;
	page->last = !wants_json(invocation) && !args_get(args, &limit_flag) &&
	             !args_get(args, &after_flag);
	if (args_get_integer(args, &limit_flag, 1, PAGE_MAX_ITEMS, &page->limit, err) < 0)
		return -1;
	return args_get_integer(args, &after_flag, 0, INT64_MAX, &page->after, err);
}

int
paging_finish(struct invocation *invocation, struct paging page, size_t count, int64_t next,
              struct err *err)
{
	if (output_flush(invocation, err) < 0)
		return -1;
	if (wants_json(invocation))
		return 0;
	if (next)
		output_notice("there are more; go on with --after %" PRId64, next);
	else if (page.last && count == (size_t)page.limit)
		output_notice("these are the last %zu; begin at the first with --after 0", count);
	return 0;
}
