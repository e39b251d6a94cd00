#include "parsers/formats/terraform/walk.h"

/* A heartbeat comes every 5 s for as long as a wait lasts. */
#define SILENCE (10 * SECOND)

enum {
	/* Through plumbing, all of one module can need all of another: keep those that end last. */
	MAX_STEPS_NEEDED = 32,
	MAX_VERTICES = 5 * RUN_MAX_STEPS,
};

struct vertex *
walk_vertex(struct parse *parse, struct graph_walk *walk, struct str name, uint32_t line)
{
	struct vertex *vertex = map_get(&walk->names, name);

	if (vertex)
		return vertex;
	vertex = ARENA_NEW(parse->arena, struct vertex);
	vertex->name = arena_str(parse->arena, name);
	vertex->visited = vertex->worked = vertex->ended = MSEC_UNKNOWN;
	vertex->blocked = vertex->awaited = (struct beats){MSEC_UNKNOWN, MSEC_UNKNOWN};
	vertex->line = line;
	name.data = vertex->name;
	*map_slot_borrowed(parse->arena, &walk->names, name) = vertex;
	*VEC_PUSH(parse->arena, &walk->vertices) = vertex;
	if (walk->vertices.count > MAX_VERTICES)
		parse_fail(parse, ERR_LIMIT,
		           "a graph has more than %d vertices; split the deployment", MAX_VERTICES);
	return vertex;
}

/* False for plumbing. */
static bool
operation_of(const struct vertex *vertex, struct terraform_event *event)
{
	struct str rest = str_of(vertex->name);

	*event = NO_EVENT;
	event->line = vertex->line;
	if (vertex->type == VERTEX_PLUMBING || !address_take(&rest, &event->address) ||
	    event->address.mode > MODE_DATA)
		return false;
	event->deposed = str_has(rest, "deposed");
	if (event->address.mode == MODE_DATA)
		event->action = ACTION_READ;
	else if (vertex->planning)
		event->action = ACTION_REFRESH;
	else if (str_starts(rest, " (destroy") || event->deposed)
		event->action = ACTION_DESTROY;
	return rest.len == 0 || event->action == ACTION_DESTROY ||
	       (event->action == ACTION_REFRESH && str_is(rest, " (orphan)"));
}

/* A counted resource ends when its instances do. With visits, the trace shows them all. */
static void
find_parent(struct arena *arena, struct graph_walk *walk, struct vertex *vertex)
{
	struct vertex *parent = NULL;
	struct terraform_event event;

	if (!operation_of(vertex, &event) || event.action == ACTION_DESTROY)
		return;
	if (event.address.index.len > 0)
		parent = map_get(&walk->names, event.address.resource);
	if (!parent && !walk->has_visits)
		parent = map_get(&walk->names,
		                 str_of(arena_printf(arena, "%.*s (expand)",
		                                     STR_ARG(event.address.resource))));
	if (!parent || parent->type != VERTEX_UNTYPED)
		return;
	vertex->parent = parent;
	parent->has_instances = true;
	if (walk->has_visits || str_ends(str_of(parent->name), ")"))
		*VEC_PUSH(arena, &parent->needs) = vertex;
}

static bool
is_recent(const struct graph_walk *walk, msec beat)
{
	return msec_known(beat) && walk->latest - beat < SILENCE;
}

/* Without a visit, heartbeats show work only once the vertex has stopped waiting itself. */
static msec
start_of(const struct vertex *vertex)
{
	if (msec_known(vertex->worked) || msec_known(vertex->visited))
		return msec_max(vertex->worked, vertex->visited);
	if (!msec_known(vertex->awaited.first) || !msec_known(vertex->blocked.last))
		return vertex->awaited.first;
	return vertex->awaited.last >= vertex->blocked.last + SILENCE
	               ? vertex->blocked.last + SILENCE
	               : MSEC_UNKNOWN;
}

/* An instance is also visited when it has only conditions to check, or waits for a worker. */
static bool
did_work(const struct graph_walk *walk, const struct vertex *vertex,
         const struct terraform_event *event)
{
	if (!msec_known(vertex->visited))
		return !walk->marks_work && msec_known(start_of(vertex));
	return msec_known(vertex->worked) || vertex->failed || event->deposed ||
	       event->action == ACTION_READ || !walk->marks_work;
}

static void
set_start(struct span *span, const struct vertex *vertex)
{
	span->start = start_of(vertex);
	span->wait = msec_sub(vertex->worked, vertex->visited);
}

static void
set_times(const struct graph_walk *walk, const struct vertex *vertex, struct span *span)
{
	bool unawaited = msec_known(vertex->awaited.last) && !is_recent(walk, vertex->awaited.last);

	set_start(span, vertex);
	if (msec_known(vertex->ended)) {
		if (span->lower_bound || span->outcome == STEP_UNFINISHED)
			span->printed = MSEC_UNKNOWN;
		span->end = vertex->ended;
		span->end_line = MAX(span->end_line, vertex->end_line);
		span->lower_bound = false;
		if (span->outcome == STEP_UNFINISHED)
			span->outcome = vertex->failed ? STEP_FAILED : STEP_OK;
		if (!span->error)
			span->error = vertex->error;
	} else if (vertex->type == VERTEX_UNTYPED &&
	           (walk->finished || vertex->passed || unawaited)) {
		span->end = msec_max(span->start, vertex->awaited.last);
		span->lower_bound = true;
		span->outcome = STEP_OK;
	}
}

/* A data source is visited in each walk, but read in only one: that is its longest visit. */
static bool
is_timed_already(const struct span *span, const struct vertex *vertex,
                 const struct terraform_event *event)
{
	msec known = msec_sub(span->end, span->start),
	     now = msec_sub(vertex->ended, start_of(vertex));

	return event->action != ACTION_DESTROY && !vertex->failed && msec_known(known) &&
	       (event->action == ACTION_READ || event->action == ACTION_REFRESH) &&
	       (msec_known(now) ? now < known : vertex->type == VERTEX_UNTYPED);
}

static struct span *
write_unstarted(const struct graph_walk *walk, const struct vertex *vertex,
                const struct terraform_event *event, struct ledger *ledger)
{
	bool waiting = !walk->failed && is_recent(walk, vertex->blocked.last);
	bool listed = walk->kind == WALK_APPLY && walk->has_visits && !msec_known(vertex->ended) &&
	              (vertex->type == VERTEX_INSTANCE || vertex->listing > 0);
	struct span *span;

	if (walk->finished || event->action == ACTION_REFRESH || (!waiting && !listed))
		return NULL;
	span = ledger_claim(ledger, event);
	span->outcome = waiting ? STEP_UNFINISHED : STEP_SKIPPED;
	if (waiting)
		span->wait = walk->latest - vertex->blocked.first;
	return span;
}

static struct span *
write_vertex(const struct graph_walk *walk, const struct vertex *vertex, struct ledger *ledger)
{
	struct terraform_event event;
	struct span *span;

	if (!operation_of(vertex, &event) || (vertex->has_instances && walk->has_visits))
		return NULL;
	span = ledger_span(ledger, &event);
	if (span && is_timed_already(span, vertex, &event))
		return span;
	if (span && !msec_known(vertex->ended) &&
	    (event.action != ACTION_READ || !msec_known(span->end))) {
		if (!msec_known(span->start) &&
		    msec_known(msec_max(vertex->visited, vertex->worked)))
			set_start(span, vertex);
		return span;
	}
	if (!did_work(walk, vertex, &event))
		return span ? span : write_unstarted(walk, vertex, &event, ledger);
	ledger->completed += !span && event.action <= ACTION_DESTROY;
	span = ledger_claim(ledger, &event);
	if (!msec_known(vertex->ended)) {
		span->end = span->printed = MSEC_UNKNOWN;
		span->outcome = STEP_UNFINISHED;
	}
	set_times(walk, vertex, span);
	return span;
}

static int
compare_latest_first(const void *left, const void *right)
{
	const struct vertex *a = *(struct vertex *const *)left, *b = *(struct vertex *const *)right;

	if (msec_known(a->ended) != msec_known(b->ended))
		return msec_known(a->ended) ? 1 : -1;
	return a->ended != b->ended ? COMPARE(b->ended, a->ended) : strcmp(a->name, b->name);
}

static void
gather_step(struct arena *arena, struct vertex *vertex, struct vertex *step, vertex_list *found)
{
	if (step->gathered_by != vertex)
		*VEC_PUSH(arena, found) = step;
	step->gathered_by = vertex;
}

/* What it needs has been gathered already. */
static void
gather(struct arena *arena, struct vertex *vertex, vertex_list *found)
{
	found->count = 0;
	VEC_EACH(need, &vertex->needs) {
		if ((*need)->span) {
			gather_step(arena, vertex, *need, found);
			continue;
		}
		VEC_EACH(step, &(*need)->steps_needed)
			gather_step(arena, vertex, *step, found);
	}
	if (found->count == 0)
		return;
	VEC_SORT(found, compare_latest_first);
	vertex->steps_needed.count = MIN(found->count, MAX_STEPS_NEEDED);
	vertex->steps_needed.items = arena_copy(arena, found->items, vertex->steps_needed.count,
	                                        sizeof(struct vertex *));
}

/* Contracts the plumbing, depth first. A chain can be long, so this does not recurse. */
static void
link_steps(struct graph_walk *walk, struct draft *draft)
{
	struct arena *arena = draft->parse->arena;
	vertex_list stack = {0}, found = {0};

	VEC_EACH(root, &walk->vertices) {
		if (!(*root)->span)
			continue;
		*VEC_PUSH(arena, &stack) = *root;
		while (stack.count > 0) {
			struct vertex *top = stack.items[stack.count - 1], *need;

			top->entered = true;
			if (top->next_need == top->needs.count) {
				gather(arena, top, &found);
				stack.count--;
				continue;
			}
			need = top->needs.items[top->next_need++];
			if (!need->span && !need->entered)
				*VEC_PUSH(arena, &stack) = need;
		}
		VEC_EACH(step, &(*root)->steps_needed)
			draft_add_edge(draft, (*root)->span, (*step)->span);
	}
}

void
walk_write(struct graph_walk *walk, struct ledger *ledger)
{
	VEC_EACH(vertex, &walk->vertices) {
		find_parent(ledger->draft->parse->arena, walk, *vertex);
		VEC_EACH(need, &(*vertex)->needs)
			(*need)->passed |=
				msec_known((*vertex)->visited) && !(*vertex)->has_instances;
	}
	VEC_EACH(vertex, &walk->vertices)
		(*vertex)->span = write_vertex(walk, *vertex, ledger);
	VEC_EACH(vertex, &walk->vertices) {
		if ((*vertex)->span && (*vertex)->parent)
			(*vertex)->span->parent = (*vertex)->parent->span;
	}
	link_steps(walk, ledger->draft);
}
