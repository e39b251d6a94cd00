/* Writes a script as a job whose steps are its commands. */
#include "parsers/formats/script/commands.h"

struct script_writer {
	struct job_log job;
	const struct execution *execution;
	const struct process_facts *process;
	int outer_depth;                        /* of the step that stands for the process */
	enum mark_rank ranks[RANK_COMMAND + 2]; /* of the open steps, by depth */
	bool stamped;                           /* its marks have times */
	bool timed;                             /* they or its tools have */
};

static bool
has_one_clock(const struct execution *execution)
{
	VEC_EACH(tenant, &execution->tenants) {
		const struct draft *draft = tenant->draft;

		if (!msec_known(draft->start) || (!draft->dated && !execution->stamped))
			return false;
	}
	return execution->tenants.count > 0;
}

static void
close_from(struct script_writer *writer, enum mark_rank rank)
{
	struct job_log *job = &writer->job;

	while (job->depth > writer->outer_depth &&
	       writer->ranks[job->depth - writer->outer_depth] >= rank)
		job_close(job);
}

static struct job_step *
open_step(struct job_log *job, const char *key, uint32_t line)
{
	struct job_step *step = job_open(job, str_of(key), &(struct line){.number = line});

	step->span->once_unnamed = true;
	return step;
}

/* A command with no stamp lasts as long as its tools say. */
static void
take_tools_times(const struct script_writer *writer, const struct script_command *command)
{
	struct span *span = command->step->span;

	span->start = span->end = MSEC_UNKNOWN;
	VEC_EACH(tenant, &command->tenants) {
		const struct draft *draft = tenant->draft;

		if (writer->timed) {
			span->start = msec_min(span->start, draft->start);
			span->end =
				msec_max(span->end, msec_add(draft->start, tenant->run->duration));
		} else if (command->tenants.count == 1) {
			span->printed = tenant->run->duration;
			span->printed_resolution = msec_max(tenant->run->resolution, 1);
		}
	}
}

static void
take_tenants(struct script_writer *writer, const struct script_command *command, msec until)
{
	struct job_log *job = &writer->job;

	if (command->unmarked || !writer->stamped) {
		take_tools_times(writer, command);
		until = command->step->span->end;
	}
	VEC_EACH(tenant, &command->tenants) {
		if (!writer->stamped && writer->timed) {
			job_tick(job,
			         (struct stamp){tenant->draft->dated ? STAMP_DATED
			                                             : STAMP_TIME_OF_DAY,
			                        tenant->draft->start, tenant->run->resolution});
			job->draft->end = msec_max(job->draft->end, until);
		}
		if (job->parse->error.kind == ERR_NONE)
			job_take(job, tenant, until);
	}
	if (command->unmarked || !writer->stamped)
		job->now = until;
}

static void
write_command(struct script_writer *writer, struct script_command *command,
              const struct script_command *next, msec end)
{
	struct job_log *job = &writer->job;
	const struct mark *mark = &command->mark;

	if (writer->stamped)
		job_tick(job, mark->stamp);
	if (command->attempts == 0) {
		job->draft->last_line = mark->last_line;
		return;
	}
	close_from(writer, mark->rank);
	if (mark->kind == MARK_STEP) {
		command->step = open_step(job, mark->key, mark->line);
		command->step->span->attempts = command->attempts;
		command->step->span->dropped = !writer->stamped && command->tenants.count == 0;
		writer->ranks[job->depth - writer->outer_depth] = mark->rank;
		take_tenants(writer, command, next ? next->mark.stamp.at : end);
	}
	job->draft->last_line = mark->last_line;
	if (writer->stamped)
		job->draft->end = msec_max(job->draft->end, mark->until.at);
	if (command->unmarked && next)
		job_close(job);
}

/* What the shell does itself between two rounds of a loop does not end the loop's step. */
static void
join_loops(script_commands *commands)
{
	bool goes_on = false;

	for (size_t i = commands->count; i-- > 0;) {
		struct script_command *command = &commands->items[i];

		if (command->mark.kind == MARK_STEP)
			goes_on = command->attempts == 0;
		else if (goes_on)
			command->attempts = 0;
	}
}

/* Naming 0 read only the first tool, and took its last deployment. */
static const struct tenant *
former_tenant(const struct parse *parse, const struct execution *execution)
{
	const struct tenant *former = NULL;

	VEC_EACH(tenant, &execution->tenants) {
		if (tenant->guest->tool.format == parse->first_guest.format &&
		    !tenant->draft->preparatory &&
		    (!former || tenant->run->kind <= former->run->kind))
			former = tenant;
	}
	return former;
}

static void
relate_to_former(struct script_writer *writer)
{
	const struct tenant *former = former_tenant(writer->job.parse, writer->execution);
	struct draft *draft = writer->job.draft;

	VEC_EACH(lodging, &writer->job.lodgings) {
		for (size_t i = 0; (!former || lodging->run != former->run) && i < lodging->count;
		     i++)
			draft->spans.items[lodging->first + i]->once_unnamed = true;
	}
	/* With neither steps nor times, one day's text is like another's. */
	if (former && (former->run->steps.count > 0 || msec_known(former->run->duration))) {
		draft->former = former->run;
		draft->former_last_line = former->draft->last_line;
	}
	if (former && !writer->process && msec_known(msec_sub(draft->end, draft->start)))
		draft->widened = MAX(
			draft->end - draft->start -
				msec_max(msec_sub(former->run->duration, former->run->widened), 0),
			0);
}

static void
describe(struct script_writer *writer)
{
	const struct execution *execution = writer->execution;
	struct draft *draft = writer->job.draft;

	draft->kind = execution->tenants.count > 0 && !execution->observed ? RUN_AUXILIARY
	                                                                   : RUN_DEPLOYMENT;
	VEC_EACH(tenant, &execution->tenants) {
		draft->kind = MIN(draft->kind, tenant->run->kind);
		if (!writer->timed)
			draft->date = msec_min(draft->date, tenant->run->started_at);
	}
	if (!writer->timed)
		draft_warn(draft,
		           "the script's lines have no timestamps, so its wall time is unknown; "
		           "run it under `lapwing run`");
	else if (!writer->stamped && !execution->stamped)
		draft_warn(draft,
		           "the script's lines have no timestamps, so its wall time is that from "
		           "its first tool to its last; `lapwing run` times it all");
}

/* A process in which no tool shows is one step, with the commands inside it. */
static void
begin_process(struct script_writer *writer)
{
	job_tick(&writer->job, (struct stamp){STAMP_DATED, writer->process->started_at, 1});
	if (writer->execution->tenants.count == 0) {
		open_step(&writer->job, COMMAND_KEY, 0)->span->once_unnamed = false;
		writer->outer_depth = 1;
	}
}

static void
write_commands(struct script_writer *writer, script_commands *commands)
{
	const struct process_facts *process = writer->process;
	const struct script_command *last = &commands->items[commands->count - 1];
	struct job_log *job = &writer->job;
	bool is_open = process ? !msec_known(process->ended_at)
	                       : job->parse->options->growing && writer->execution->is_last;
	msec end = msec_max(last->mark.until.at, process ? process->ended_at : MSEC_UNKNOWN);

	join_loops(commands);
	VEC_EACH(command, commands) {
		if (job->parse->error.kind == ERR_NONE)
			write_command(writer, command, command == last ? NULL : command + 1, end);
	}
	if (job->parse->error.kind != ERR_NONE)
		return;
	if (last->unmarked && last->tenants.items->run->outcome != RUN_INCOMPLETE)
		job_close(job);
	if (writer->stamped || process)
		job->now = job->draft->end = msec_max(job->draft->end, end);
	if (writer->execution->observed)
		job_observe(job, writer->execution->observed);
	relate_to_former(writer);
	commands_judge(job, commands, process, is_open);
}

/* A watch's lines keep when and how the process ended. */
static const struct process_facts *
process_of(const struct parse *parse, const struct tenant *observed)
{
	const struct draft *draft = observed ? observed->draft : NULL;
	struct process_facts kept = {""};

	if (parse->options->process || !draft)
		return parse->options->process;
	kept.started_at = draft->start;
	kept.ended_at = draft->process_ended ? draft->end : MSEC_UNKNOWN;
	kept.failure = draft->process_failed ? "the command failed" : NULL;
	return arena_copy(parse->arena, &kept, 1, sizeof(kept));
}

void
execution_write(struct parse *parse, const struct execution *execution)
{
	struct script_writer writer = {
		{parse, .now = MSEC_UNKNOWN}, execution, process_of(parse, execution->observed)};
	script_commands commands;

	VEC_EACH(tenant, &execution->tenants) {
		if (!tenant_build(parse->arena, tenant))
			return;
	}
	if (execution->observed && !tenant_build(parse->arena, execution->observed))
		return;
	VEC_EACH(mark, &execution->marks)
		writer.stamped |= mark->stamp.kind != STAMP_NONE;
	writer.timed = writer.stamped || writer.process || has_one_clock(execution);
	commands = commands_list(parse->arena, execution, writer.timed);
	job_draft(&writer.job)->first_line = writer.process ? 1 : commands.items->mark.line;
	describe(&writer);
	if (writer.process)
		begin_process(&writer);
	write_commands(&writer, &commands);
}
