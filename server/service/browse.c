#include "server/service/browse.h"

#include "server/service/history.h"
#include "store/browse.h"

bool
window_point_counts(const struct window_point *point)
{
	return point->finished && !point->aside && msec_known(point->duration);
}

/* How many of the stubs, which are newest first, a window holds. */
static size_t
count_affordable(const stub_list *stubs, struct window_request request)
{
	size_t count = 0;
	int64_t steps = 0;

	while (count < MIN(stubs->count, (size_t)request.limit) && steps < WINDOW_MAX_STEPS) {
		steps += request.key ? stubs->items[count].step_count : 0;
		count++;
	}
	return count;
}

static const char *
why_aside(struct arena *arena, const struct run_summary *run, const struct run_stub *stub,
          enum run_kind usual_kind, const struct policy *policy)
{
	if (stub->damaged)
		return "damaged";
	if (run->excluded)
		return "excluded";
	if (stub->kind != usual_kind)
		return run_kind_name(stub->kind);
	if (run->outcome == RUN_OK && run->step_count == 0)
		return "nothing to do";
	if (str_is(str_of(stub->left_out), LEFT_OUT_AS_PULL_REQUEST))
		return "pull request";
	if (str_is(str_of(stub->left_out), LEFT_OUT_AS_LATE))
		return "delivered late";
	return history_why_other_branch(arena, policy, run->branch) ? "another branch" : NULL;
}

static int
time_step(struct call *call, const struct series_record *series, const char *key,
          struct window_point *point, struct err *err)
{
	struct step step;

	if (history_find_step(call, series, point->run.number, key, &step, NULL, err) < 0)
		return -1;
	*point = (struct window_point){point->run, step.duration,
	                               step.outcome == STEP_OK && !step.lower_bound,
	                               step.outcome == STEP_FAILED, step.key != NULL};
	return 0;
}

/* `stubs` begin with the same runs as `runs`, in the opposite order. */
static int
add_points(struct call *call, const struct series_record *series, struct window_request request,
           const stub_list *stubs, const struct run_page *runs, struct run_window *out,
           struct err *err)
{
	struct policy policy = settings_policy(call->arena, call->settings, request.series);
	size_t left = runs->runs.count;

	out->kind = RUN_KIND_COUNT - 1;
	VEC_EACH(run, &runs->runs) {
		struct window_point *point = VEC_PUSH(call->arena, &out->points);
		enum run_kind kind = stubs->items[--left].kind;

		*point = (struct window_point){*run, run->duration, run->outcome == RUN_OK,
		                               run->outcome != RUN_OK};
		if (request.key && time_step(call, series, request.key, point, err) < 0)
			return -1;
		if (kind >= request.kind && (!request.key || msec_known(point->duration)))
			out->kind = MIN(out->kind, kind);
	}
	left = runs->runs.count;
	VEC_EACH(point, &out->points) {
		const struct run_stub *stub = &stubs->items[--left];

		point->damaged = stub->damaged;
		point->aside = why_aside(call->arena, &point->run, stub, out->kind, &policy);
		point->partial = !request.key && !point->aside && point->finished && stub->partial;
		if (point->partial)
			point->aside = "partial";
	}
	return 0;
}

int
service_get_window(struct call *call, struct window_request request, struct run_window *out,
                   struct err *err)
{
	struct series_record series;
	struct run_page runs;
	stub_list stubs;
	struct paging page;
	size_t count;

	*out = (struct run_window){0};
	if (request.limit < 1 || request.limit > PAGE_MAX_ITEMS)
		return err_set(err, ERR_LIMIT, "a page holds 1 to %d runs", PAGE_MAX_ITEMS);
	if (history_find_series(call, ROLE_READ, request.series, &series, err) < 0 ||
	    store_runs_up_to(call->store, call->arena, &series,
	                     request.last ? request.last : series.last_number, request.limit + 1,
	                     &stubs, err) < 0)
		return -1;
	count = count_affordable(&stubs, request);
	if (count == 0)
		return 0;
	out->older = count < stubs.count ? stubs.items[count].number : 0;
	page = (struct paging){stubs.items[count - 1].number - 1, (int64_t)count};
	if (store_list_runs(call->store, call->arena, &series, page, &runs, err) < 0 ||
	    add_points(call, &series, request, &stubs, &runs, out, err) < 0)
		return -1;
	if (!runs.next)
		return 0;
	page = (struct paging){runs.next, out->older ? (int64_t)count : request.limit};
	if (store_list_runs(call->store, call->arena, &series, page, &runs, err) < 0)
		return -1;
	VEC_EACH(run, &runs.runs)
		out->newer = run->number;
	return 0;
}
