#include "parsers/formats/pulumi/update.h"

/* The "replace" between the two halves of a replacement takes no time, and is no step. */
const struct pulumi_action pulumi_actions[] = {
	{"create-replacement", "creating replacement", "created replacement", ""},
	{"create", "creating", "created", ""},
	{"update", "updating", "updated", ""},
	{"delete-replaced", "deleting original", "deleted original", DESTROY},
	{"delete", "deleting", "deleted", DESTROY},
	{"import-replacement", "importing replacement", "imported replacement", ""},
	{"import", "importing", "imported", ""},
	{"refresh", "refreshing", "refresh", REFRESH},
	{"read-replacement", "reading for replacement", "read for replacement", " (read)"},
	{"read", "reading", "read", " (read)"},
};

struct managed *
update_resource(struct stack_update *update, struct str name)
{
	struct arena *arena = update->draft->parse->arena;
	void **slot = map_slot(arena, &update->by_name, name);

	return *slot = *slot ? *slot : ARENA_NEW(arena, struct managed);
}

bool
managed_is_working(const struct managed *resource)
{
	return resource && resource->latest && resource->latest->outcome == STEP_UNFINISHED;
}

void
update_begin_operation(struct stack_update *update, struct managed *resource,
                       const struct pulumi_action *action, msec at, uint32_t line)
{
	struct arena *arena = update->draft->parse->arena;

	resource->action = action;
	resource->latest = draft_add_span(
		update->draft, str_of(arena_printf(arena, "%s%s", resource->key, action->suffix)),
		line);
	resource->latest->start = at;
	*VEC_PUSH(arena, &update->operations) =
		(struct managed_operation){resource, resource->latest};
}

void
update_end_operation(struct stack_update *update, struct managed *resource, bool failed, msec at,
                     uint32_t line)
{
	resource->latest->outcome = failed ? STEP_FAILED : STEP_OK;
	resource->latest->end = at;
	resource->latest->end_line = line;
	update->failed |= failed;
}

void
update_keep_error(struct stack_update *update, const char **error, struct str message)
{
	if (!*error && message.len > 0)
		*error = draft_excerpt(update->draft, message);
}

/* The nearest component around it. A child of a real resource begins after that has ended. */
static struct span *
group_around(struct stack_update *update, const struct managed *resource, uint32_t line, int depth)
{
	struct managed *parent =
		resource->parent ? map_get(&update->by_name, str_of(resource->parent)) : NULL;

	if (!parent || !parent->key || depth == RUN_MAX_DEPTH)
		return NULL;
	if (!parent->is_component)
		return group_around(update, parent, line, depth + 1);
	if (!parent->group) {
		parent->group = draft_add_span(update->draft, str_of(parent->key), line);
		parent->group->group = true;
		parent->group->parent = group_around(update, parent, line, depth + 1);
	}
	return parent->group;
}

void
update_close(struct stack_update *update, bool summed_up)
{
	struct draft *draft = update->draft;
	bool blamed = false, unfinished = false;

	if (!draft)
		return;
	VEC_EACH(operation, &update->operations) {
		struct span *span = operation->span;

		span->parent = group_around(update, operation->resource, span->line, 0);
		if (span->outcome == STEP_FAILED)
			span->error = operation->resource->error;
		blamed |= span->outcome == STEP_FAILED;
		unfinished |= span->outcome == STEP_UNFINISHED && !span->dropped;
	}
	if (update->failed)
		draft_fail(draft, str_of(blamed ? NULL : update->error));
	else if (summed_up && !unfinished)
		draft->outcome = RUN_OK;
	if (update->is_preview)
		draft->kind = RUN_AUXILIARY;
	draft->preparatory = update->is_preview;
	draft->removes = draft->kind == RUN_TEARDOWN;
	*update = (struct stack_update){0};
}

void
update_begin(struct parse *parse, struct stack_update *update, uint32_t line)
{
	update_close(update, false);
	update->draft = parse_begin_run(parse);
	update->draft->first_line = update->draft->last_line = line;
}

static const struct form *const forms[] = {&pulumi_events_form, &pulumi_text_form, NULL};

const struct format pulumi_format = {.name = "pulumi", .key_version = 1, .forms = forms};
