#include "parsers/formats/kubernetes/command.h"

static const char *const tool_names[] = {[TOOL_UNKNOWN] = "",
                                         [TOOL_HELM] = "helm",
                                         [TOOL_KUBECTL] = "kubectl",
                                         [TOOL_ARGOCD] = "argocd",
                                         [TOOL_FLUX] = "flux"};

struct deploy_command *
command_new(struct parse *parse, enum deploy_tool tool)
{
	struct deploy_command *command = ARENA_NEW(parse->arena, struct deploy_command);

	*command = (struct deploy_command){tool,
	                                   RUN_INCOMPLETE,
	                                   .from = MSEC_UNKNOWN,
	                                   .until = MSEC_UNKNOWN,
	                                   .clock = NO_STAMP,
	                                   .line = parse->line,
	                                   .last_line = parse->line,
	                                   .source = parse->source};
	return command;
}

struct deploy_command *
command_at_work(const struct command_reader *reader, enum deploy_tool tool)
{
	struct deploy_command *command = reader->latest;

	return command && command->tool == tool && !command->ended ? command : NULL;
}

struct deploy_command *
command_at_line(struct command_reader *reader, enum deploy_tool tool, struct stamp stamp)
{
	struct deploy_command *command = command_at_work(reader, tool);

	if (!command) {
		command = reader->latest = command_new(reader->parse, tool);
		*VEC_PUSH(reader->parse->arena, &reader->commands) = command;
		if (reader->commands.count > RUN_MAX_STEPS)
			parse_fail(reader->parse, ERR_LIMIT,
			           "it has more than %d commands; split it", RUN_MAX_STEPS);
	}
	command->last_line = reader->line->number;
	if (stamp.kind != STAMP_NONE &&
	    (command->clock.kind == STAMP_NONE || command->clock.kind == stamp.kind)) {
		command->clock = stamp;
		command->from = msec_min(command->from, stamp.at);
		command->until = msec_max(command->until, stamp.at);
	}
	return command;
}

void
command_name(struct command_reader *reader, struct str workload)
{
	struct deploy_command *command = reader->latest;
	struct arena *arena = reader->parse->arena;
	struct str name = str_first(workload, KEY_MAX_BYTES);
	void **slot = map_slot(arena, &command->names, name);

	if (!*slot)
		*VEC_PUSH(arena, &command->name_list) = arena_str(arena, name);
	*slot = command;
}

struct command_wait *
command_find_wait(const struct command_reader *reader, struct str key)
{
	return map_get(&reader->latest->waits_by_key, str_first(key, KEY_MAX_BYTES));
}

struct command_wait *
command_begin_wait(struct command_reader *reader, struct str key)
{
	struct deploy_command *command = reader->latest;
	struct arena *arena = reader->parse->arena;
	struct command_wait *wait = command_find_wait(reader, key);

	if (wait && wait->outcome == STEP_UNFINISHED)
		return wait;
	wait = *VEC_PUSH(arena, &command->waits) = ARENA_NEW(arena, struct command_wait);
	*wait = (struct command_wait){arena_str(arena, str_first(key, KEY_MAX_BYTES)),
	                              .start = command->until, .end = MSEC_UNKNOWN,
	                              .line = reader->line->number, .outcome = STEP_UNFINISHED};
	*map_slot_borrowed(arena, &command->waits_by_key, str_of(wait->key)) = wait;
	if (command->waits.count > RUN_MAX_STEPS)
		parse_fail(reader->parse, ERR_LIMIT, "a command waits for more than %d things",
		           RUN_MAX_STEPS);
	return wait;
}

void
command_end_wait(struct command_reader *reader, struct command_wait *wait,
                 enum step_outcome outcome)
{
	if (!wait || wait->outcome != STEP_UNFINISHED)
		return;
	wait->end = reader->latest->until;
	wait->end_line = reader->line->number;
	wait->outcome = outcome;
}

/* From the latest back to one that has ended, so that a call for each line stays cheap. */
void
command_end_waits(struct command_reader *reader, enum step_outcome outcome)
{
	const struct deploy_command *command = reader->latest;

	for (size_t i = command->waits.count;
	     i-- > 0 && command->waits.items[i]->outcome == STEP_UNFINISHED;)
		command_end_wait(reader, command->waits.items[i], outcome);
}

void
command_give_up(struct command_reader *reader, struct str error)
{
	struct deploy_command *command = reader->latest;
	bool explained = false;

	command->outcome = RUN_FAILED;
	command->error = arena_str(reader->parse->arena, str_first(error, TEXT_MAX_BYTES));
	command->ended = true;
	VEC_EACH(wait, &command->waits)
		explained |= (*wait)->outcome == STEP_FAILED;
	VEC_EACH(wait, &command->waits)
		command_end_wait(reader, *wait, explained ? STEP_CANCELLED : STEP_FAILED);
}

/* Whatever the shell echoes ends the command before it. One of these tools begins another. */
static bool
read_echo(struct command_reader *reader)
{
	static const char *const verbs[] = {" upgrade", " install",  " rollback", " apply",
	                                    " rollout", " set ",     " scale",    " wait",
	                                    " sync",    " reconcile"};
	struct str text = reader->line->indented, words, program;
	bool deploys = false;
	int tool;

	if (!str_take(&text, "$ ") && !str_take(&text, "+ "))
		return false;
	words = text;
	program = str_take_word(&text);
	str_take_last(&(struct str){program.data, program.len}, "/", &program);
	tool = str_index(program, tool_names, COUNT_OF(tool_names));
	if (reader->latest && (reader->latest->line < reader->latest->last_line || tool > 0))
		reader->latest->ended = true;
	reader->in_summary = false;
	for (size_t i = 0; i < COUNT_OF(verbs); i++)
		deploys |= str_has(text, verbs[i]);
	if (tool > 0 && deploys) {
		struct deploy_command *command =
			command_at_line(reader, (enum deploy_tool)tool, reader->line->stamp);

		command->echo = arena_str(reader->parse->arena, str_first(words, TEXT_MAX_BYTES));
		command->waited = str_has(text, "--wait") && !str_has(text, "--wait=false");
	}
	return true;
}

void
commands_read(struct command_reader *reader, struct parse *parse, const struct line *line)
{
	reader->parse = parse;
	reader->line = line;
	if (line->text.len == 0 || line->unterminated)
		reader->error_goes_on = false;
	if (line->text.len > 0 && !read_echo(reader) && !helm_read(reader) &&
	    !kubectl_read(reader) && !argocd_read(reader))
		flux_read(reader);
	reader->line = NULL;
}

int
commands_bid(const struct line *line)
{
	return helm_bid(line->text) + kubectl_bid(line->text) + argocd_bid(line) +
	       flux_bid(line->text);
}

void
command_join(struct deploy_command *command, const struct deploy_command *next)
{
	command->from = msec_min(command->from, next->from);
	command->until = msec_max(command->until, next->until);
	command->last_line = next->last_line;
	command->waited = next->waited;
	command->zone_guessed |= next->zone_guessed;
	if (next->clock.kind != STAMP_NONE)
		command->clock = next->clock;
	command->rolls_back |= next->rolls_back;
	/* A second try that succeeds makes up for a failure, and a rollback does not. */
	if (command->outcome != RUN_FAILED || (next->outcome == RUN_OK && !command->rolls_back &&
	                                       (next->waited || next->tool == TOOL_HELM))) {
		command->outcome = next->outcome;
		command->error = next->error;
	}
}

void
command_shift(struct deploy_command *command, msec shift)
{
	command->from = msec_add(command->from, shift);
	command->until = msec_add(command->until, shift);
}

struct span *
command_write(struct draft *draft, const struct deploy_command *command)
{
	static const enum step_outcome outcomes[] = {
		[RUN_OK] = STEP_OK, [RUN_FAILED] = STEP_FAILED, [RUN_INCOMPLETE] = STEP_UNFINISHED};
	struct span *span;

	draft->outcome = command->outcome;
	draft->first_line = command->line;
	draft->last_line = command->last_line;
	draft->commit = command->commit;
	draft->title = command->tool == TOOL_UNKNOWN ? NULL : tool_names[command->tool];
	if (command->release)
		draft->title = arena_printf(draft->parse->arena, "%s %s", tool_names[command->tool],
		                            command->release);
	if (command->outcome == RUN_FAILED)
		draft_fail(draft, str_of(command->error));
	if (command->zone_guessed)
		draft_warn(draft,
		           "Helm's LAST DEPLOYED is in another time zone, so the start may be "
		           "off by half hours; use --debug or `lapwing run`");
	if (!msec_known(command->from) || !msec_known(command->until))
		return NULL;
	draft_clock(draft, command->clock);
	span = draft->command = draft_add_span(draft, str_of(COMMAND_KEY), command->line);
	span->source = command->source;
	span->start = draft->start = command->from;
	span->end = draft->end = command->until;
	span->outcome = outcomes[command->outcome];
	return span;
}

static void
write_waits(struct draft *draft, const struct deploy_command *command, struct span *parent)
{
	struct span *previous = NULL;
	size_t unfinished = 0;
	bool explained = false;

	VEC_EACH(item, &command->waits) {
		const struct command_wait *wait = *item;
		struct span *span = draft_add_span(draft, str_of(wait->key), wait->line);

		span->parent = parent;
		span->source = command->source;
		span->start = wait->start;
		span->end = wait->end;
		span->end_line = wait->end_line;
		span->outcome = wait->outcome;
		span->once_unnamed = true;
		if (previous && (command->tool == TOOL_HELM || command->tool == TOOL_FLUX))
			draft_add_edge(draft, span, previous);
		previous = wait->outcome == STEP_OK ? span : NULL;
		if (wait->outcome == STEP_FAILED)
			span_fail(draft, span, str_of(wait->error ? wait->error : command->error));
		unfinished += wait->outcome == STEP_UNFINISHED;
		explained |= wait->outcome == STEP_FAILED;
	}
	if (command->outcome == RUN_FAILED && !explained)
		parent->error = draft->error;
	if (command->outcome == RUN_OK && unfinished > 0)
		draft_warn(draft, "workloads that were not ready when the command ended: %zu",
		           unfinished);
}

void
command_to_run(struct parse *parse, const struct deploy_command *command)
{
	bool timed =
		msec_known(command->from) && command->until >= command->from &&
		(command->waits.count > 0 || command->from_summary || command->tool == TOOL_ARGOCD);
	struct deploy_command untimed = *command;
	struct draft *draft;
	struct span *span;

	if (command->deploys_nothing || (!timed && command->outcome != RUN_FAILED))
		return;
	untimed.from = MSEC_UNKNOWN;
	draft = parse_begin_run(parse);
	/* The cluster's own account is the better run, and has the keys that must not be scoped. */
	draft->preparatory = draft->idle = true;
	span = command_write(draft, timed ? command : &untimed);
	if (span)
		write_waits(draft, command, span);
}
