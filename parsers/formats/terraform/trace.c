/*
 * 0.12 and later, and OpenTofu:
 *     [TRACE] Completed graph transform *terraform.NAME with new graph:
 *       VERTEX - GOTYPE
 *         DEPENDENCY - GOTYPE
 *     [DEBUG] Starting graph walk: walkApply
 *     [TRACE] vertex "V": starting visit (GOTYPE)
 *     [DEBUG] ADDRESS: applying the planned Create change
 *     [TRACE] dag/walk: vertex "V" is waiting for "D"
 *     [TRACE] vertex "V": visit complete
 * Up to 0.11:
 *     [TRACE] dag/walk: walking "V"
 *     [TRACE] dag/walk: vertex "V", waiting for: "D"
 *     [TRACE] [walkApply] Exiting eval tree: V
 */
#include "parsers/formats/terraform/trace.h"

/* The line being read. */
struct trace_entry {
	struct parse *parse;
	struct trace *trace;
	struct graph_walk *walk;
	msec at;
	uint32_t line;
};

bool
trace_is_banner(struct str message)
{
	return str_starts(message, "Terraform version: ") ||
	       str_starts(message, "OpenTofu version: ");
}

bool
trace_is_typical(struct str message)
{
	return trace_is_banner(message) || str_starts(message, "dag/walk: ") ||
	       str_starts(message, "vertex \"") || str_starts(message, "Starting graph walk: ");
}

static struct vertex *
vertex_named(const struct trace_entry *entry, struct str name)
{
	return walk_vertex(entry->parse, entry->walk, str_first(name, KEY_MAX_BYTES), entry->line);
}

static struct vertex *
vertex_escaped(const struct trace_entry *entry, struct str escaped)
{
	char name[KEY_MAX_BYTES];
	size_t len = 0;

	for (size_t i = 0; i < escaped.len && len < sizeof(name); i++) {
		i += escaped.data[i] == '\\';
		name[len++] = escaped.data[i];
	}
	return vertex_named(entry, (struct str){name, len});
}

/* NULL unless `s` begins with a name in Go's quotes. */
static inline struct vertex *
take_vertex(const struct trace_entry *entry, struct str *s)
{
	struct str quoted;

	if (!quoted_take(s, &quoted))
		return NULL;
	return str_has(quoted, "\\") ? vertex_escaped(entry, quoted) : vertex_named(entry, quoted);
}

static void
set_type(struct vertex *vertex, struct str go_type)
{
	if (str_has(go_type, "ResourceInstance"))
		vertex->type = VERTEX_INSTANCE;
	else if (vertex->type == VERTEX_UNTYPED)
		vertex->type = VERTEX_PLUMBING;
	vertex->planning |= str_has(go_type, "Plan") || str_has(go_type, "Refresh");
}

static void
visit(const struct trace_entry *entry, struct vertex *vertex)
{
	vertex->visited = entry->at;
	vertex->ended = MSEC_UNKNOWN;
	vertex->line = entry->line;
	vertex->planning |= entry->walk->kind == WALK_PLAN;
	entry->walk->has_visits = true;
}

/* A subgraph has a root too, but that is visited inside another visit. */
static void
end_visit(const struct trace_entry *entry, struct vertex *vertex, bool failed)
{
	struct graph_walk *walk = entry->walk;

	vertex->ended = entry->at;
	vertex->end_line = entry->line;
	vertex->failed |= failed;
	walk->failed |= failed;
	walk->open_visits -= walk->open_visits > 0;
	if (walk->open_visits == 0 && walk->kind != WALK_UNKNOWN &&
	    strcmp(vertex->name, "root") == 0)
		walk->finished = true;
}

static void
beat(struct beats *beats, msec at)
{
	beats->first = msec_min(beats->first, at);
	beats->last = msec_max(beats->last, at);
}

static void
heartbeat(const struct trace_entry *entry, struct vertex *vertex, struct str rest)
{
	struct vertex *awaited = take_vertex(entry, &rest);
	vertex_list *needs = &vertex->needs;

	if (!awaited)
		return;
	beat(&vertex->blocked, entry->at);
	beat(&awaited->awaited, entry->at);
	awaited->planning |= entry->walk->kind == WALK_PLAN;
	vertex->planning |= entry->walk->kind == WALK_PLAN;
	if (strcmp(vertex->name, "root") != 0 &&
	    (needs->count == 0 || needs->items[needs->count - 1] != awaited))
		*VEC_PUSH(entry->parse->arena, needs) = awaited;
}

static void
keep_error(const struct trace_entry *entry, struct vertex *vertex, struct str text)
{
	vertex->failed = entry->walk->failed = true;
	if (!vertex->error)
		vertex->error = arena_str(entry->parse->arena, str_first(text, TEXT_MAX_BYTES));
	if (!entry->trace->error)
		entry->trace->error = vertex->error;
}

static void
read_vertex_line(const struct trace_entry *entry, struct str rest)
{
	struct vertex *vertex = take_vertex(entry, &rest);

	if (!vertex)
		return;
	if (str_take(&rest, ": starting visit (")) {
		set_type(vertex, rest);
		visit(entry, vertex);
		entry->walk->open_visits++;
	} else if (str_take(&rest, ": visit complete")) {
		end_visit(entry, vertex, rest.len > 0);
	} else if (str_take(&rest, " is waiting for ") || str_take(&rest, ", waiting for: ")) {
		heartbeat(entry, vertex, rest);
	} else if (str_take(&rest, " error: ")) {
		keep_error(entry, vertex, rest);
	}
}

/* The old wording has no types, and the root of an apply is its last line. */
static void
visit_untyped(const struct trace_entry *entry, struct vertex *vertex)
{
	if (!vertex)
		return;
	vertex->type = VERTEX_UNTYPED;
	visit(entry, vertex);
	entry->walk->finished |=
		entry->walk->kind == WALK_APPLY && strcmp(vertex->name, "root") == 0;
}

static void
read_dag_line(const struct trace_entry *entry, struct str rest)
{
	if (str_take(&rest, "vertex ")) {
		read_vertex_line(entry, rest);
	} else if (str_take(&rest, "walking ")) {
		entry->trace->logs_dag = true;
		visit_untyped(entry, take_vertex(entry, &rest));
	} else if (str_starts(rest, "upstream ")) {
		entry->walk->failed = true;
	}
}

static void
begin_work(const struct trace_entry *entry, struct str address, bool destroy)
{
	struct vertex *vertex;

	if (destroy)
		address = str_of(
			arena_printf(entry->parse->arena, "%.*s (destroy)", STR_ARG(address)));
	vertex = vertex_named(entry, address);
	if (!msec_known(vertex->worked) && !msec_known(vertex->ended))
		vertex->worked = entry->at;
	entry->walk->marks_work = true;
}

static void
read_walk_line(const struct trace_entry *entry, struct str message)
{
	struct str rest = message, name;
	struct address address;

	if (str_take(&rest, "vertex 'root.")) {
		if (!entry->trace->logs_dag && str_take_suffix(&rest, "': walking"))
			visit_untyped(entry, vertex_named(entry, rest));
	} else if (str_take(&rest, "vertex ")) {
		read_vertex_line(entry, rest);
	} else if (str_take(&rest, "dag/walk: ")) {
		read_dag_line(entry, rest);
	} else if (str_take(&rest, "readResourceInstanceState: reading state for ")) {
		if (entry->walk->kind == WALK_PLAN)
			begin_work(entry, rest, false);
	} else if (str_starts(rest, "root") &&
	           str_has(rest, ": eval: *terraform.EvalSequence, err:")) {
		entry->trace->eval_failed = true;
	} else if (str_starts(rest, "[walk")) {
		if (entry->trace->logs_dag &&
		    str_take_until(&rest, "] Exiting eval tree: ", &name)) {
			end_visit(entry, vertex_named(entry, rest), entry->trace->eval_failed);
			entry->trace->eval_failed = false;
		}
	} else if (str_ends(rest, " change") && address_take(&rest, &address)) {
		name = str_first(message, message.len - rest.len);
		if (str_take(&rest, ": applying the planned "))
			begin_work(entry, name, str_is(rest, "Delete change"));
	}
}

static struct graph_walk *
listed_walk(struct parse *parse, struct trace *trace)
{
	if (!trace->listed)
		trace->listed = ARENA_NEW(parse->arena, struct graph_walk);
	return trace->listed;
}

/* What is not in the last listing was pruned from the graph. */
static void
begin_walk(struct parse *parse, struct trace *trace, enum walk_kind kind)
{
	struct graph_walk *walk = listed_walk(parse, trace);

	VEC_EACH(item, &walk->vertices) {
		if ((*item)->listing != walk->listing) {
			(*item)->listing = 0;
			(*item)->needs.count = 0;
			(*item)->type = VERTEX_UNTYPED;
			(*item)->planning = false;
		}
	}
	walk->kind = kind;
	trace->listed = NULL;
	*VEC_PUSH(parse->arena, &trace->walks) = walk;
}

static enum walk_kind
walk_kind_named(struct str name)
{
	if (str_is(name, "walkApply") || str_is(name, "walkDestroy"))
		return WALK_APPLY;
	return str_starts(name, "walkPlan") || str_is(name, "walkRefresh") ? WALK_PLAN : WALK_OTHER;
}

void
trace_message(struct parse *parse, struct trace *trace, struct str message, msec at, uint32_t line)
{
	trace->in_listing = false;
	if (str_take(&message, "Starting graph walk: ")) {
		begin_walk(parse, trace, walk_kind_named(message));
	} else if (str_take(&message, "CLI command args: []string{")) {
		trace->is_plan = str_starts(message, "\"plan\"");
		trace->is_apply =
			str_starts(message, "\"apply\"") || str_starts(message, "\"destroy\"");
	} else if (str_starts(message, "Graph after step ") ||
	           (str_starts(message, "Completed graph transform ") && str_ends(message, ":"))) {
		listed_walk(parse, trace)->listing++;
		trace->in_listing = true;
		trace->listed_vertex = NULL;
	} else if (trace->walks.count == 0 && !trace_is_banner(message) &&
	           trace_is_typical(message) && !str_starts(message, "dag/walk: added")) {
		begin_walk(parse, trace, WALK_UNKNOWN);
	}
	if (trace->walks.count > 0) {
		struct trace_entry entry = {parse, trace,
		                            trace->walks.items[trace->walks.count - 1], at, line};

		entry.walk->latest = at;
		read_walk_line(&entry, message);
	}
}

bool
trace_continuation(struct parse *parse, struct trace *trace, struct str indented, uint32_t line)
{
	struct str name, go_type;
	struct vertex *vertex;
	size_t indent;

	name = str_trim_left(indented);
	indent = indented.len - name.len;
	if (!str_take_last(&name, " - ", &go_type) ||
	    !(str_starts(go_type, "*") || str_ends(go_type, "Root")))
		return false;
	vertex =
		walk_vertex(parse, listed_walk(parse, trace), str_first(name, KEY_MAX_BYTES), line);
	if (trace->listed_vertex && indent > trace->listing_indent) {
		*VEC_PUSH(parse->arena, &trace->listed_vertex->needs) = vertex;
		return true;
	}
	trace->listed_vertex = vertex;
	trace->listing_indent = indent;
	vertex->listing = trace->listed->listing;
	vertex->needs.count = 0;
	vertex->line = line;
	vertex->type = VERTEX_UNTYPED;
	vertex->planning = false;
	/* 0.11 has one type for a resource and its instance. */
	if (indent > 0)
		set_type(vertex, go_type);
	return true;
}

static void
warn_of_gaps(const struct graph_walk *walk, struct ledger *ledger)
{
	if (walk->has_visits || ledger->phase >= PHASE_APPLYING)
		return;
	if (walk->marks_work)
		parse_warn(ledger->draft->parse,
		           "this log level does not show when work ends (use TF_LOG=trace)");
	else if (walk->vertices.count > 0)
		draft_warn(ledger->draft,
		           "the trace has only heartbeats: durations are lower bounds, "
		           "and work under 5 s is invisible");
}

void
trace_close(struct trace *trace, struct ledger *ledger, struct phases *phases)
{
	const struct graph_walk *last = NULL;
	struct terraform_event ending = NO_EVENT;
	bool failed = false;

	VEC_EACH(walk, &trace->walks) {
		failed |= (*walk)->failed;
		if ((*walk)->kind == WALK_OTHER)
			continue;
		last = *walk;
		ledger->will_apply |= last->kind == WALK_APPLY;
		if (last->kind == WALK_PLAN && last->finished && !last->failed)
			phases->planned.at = msec_max(phases->planned.at, last->latest);
		walk_write(*walk, ledger);
	}
	ledger->will_apply |= trace->is_apply;
	if (last)
		warn_of_gaps(last, ledger);
	if (failed && !ledger->error_is_sure) {
		ending.kind = EVENT_ERROR_PLACED;
		ending.text = str_of(trace->error ? trace->error : "a vertex of the graph failed");
	} else if (last && last->finished && last->kind == WALK_APPLY) {
		ending.kind = ledger->phase == PHASE_APPLIED ? EVENT_NONE : EVENT_APPLIED;
	} else if (last && last->finished && trace->is_plan && ledger->phase < PHASE_PLANNED) {
		ending.kind = EVENT_PLAN_TOTAL;
	}
	ledger_record(ledger, &ending);
}
