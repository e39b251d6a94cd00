/*
 * The output of ansible-playbook, split into runs:
 *
 *   PLAY [Deploy] ****
 *   TASK [app : Unpack] ****
 *   Friday 04 December 2020  20:12:06 +0000 (0:00:00.055)       0:01:09.776 ****   (profile_tasks)
 *   changed: [web1]
 *   PLAY RECAP ****
 *   web1 : ok=1 changed=1 unreachable=0 failed=0
 *
 * Before 2.0 a banner is "TASK: [app | Unpack]", and with cowsay "< TASK [app : Unpack] >".
 * In a log_path file, each message begins "2020-12-04 19:28:59,892 p=92 u=root n=ansible | ".
 */
#include <stdlib.h>

#include "parsers/format.h"
#include "parsers/formats/ansible/cowsay.h"
#include "parsers/formats/ansible/results.h"

/* A play follows the last result at once. After such a silence, it is another command's. */
#define SILENCE_AFTER_BANNER (5 * SECOND)
#define SILENCE_AFTER_RESULT MINUTE
/* profile_roles writes time lines too, from a clock that was started a little apart. */
#define PLUGIN_SKEW ((msec)100)

/* One writer to the log: a pid of a log_path file, or the terminal. */
struct process {
	struct playbook *playbook; /* NULL between runs */
	struct playbook *latest;   /* which may have ended */
	struct play *untimed_play; /* the first since the last time line */
	struct failure *detailed;  /* the lines that follow are its result */
	size_t margin;             /* banners that are indented further are quoted in a result */
	bool in_summary;
};

struct reader {
	struct process terminal;
	struct map processes;
	struct process *writer; /* of the last line with log_path's prefix */
	VEC(struct playbook *) playbooks;
	struct stamp writer_stamp;
	struct bubble bubble;
	struct stamp echo; /* of a command that has not begun its run yet */
	uint32_t echo_line;
	uint32_t stillborn_line; /* of an error that no run has followed */
};

static struct task *
last_task(const struct playbook *playbook)
{
	return playbook->tasks.count ? playbook->tasks.items[playbook->tasks.count - 1] : NULL;
}

static struct playbook *
begin_playbook(struct parse *parse, struct reader *reader, struct process *process,
               struct stamp stamp)
{
	struct playbook *playbook = ARENA_NEW(parse->arena, struct playbook);

	playbook->draft = parse_begin_run(parse);
	playbook->first_stamp = stamp;
	playbook->echoed_at = reader->echo.kind != STAMP_NONE && reader->echo.kind == stamp.kind
	                              ? reader->echo.at
	                              : MSEC_UNKNOWN;
	playbook->echo_line = reader->echo_line;
	reader->echo = NO_STAMP;
	playbook->latest = NO_MOMENT;
	playbook->origin = playbook->hidden_start = playbook->resumed_at = MSEC_UNKNOWN;
	playbook->previous = process->latest;
	playbook->has_pid = process != &reader->terminal;
	*VEC_PUSH(parse->arena, &reader->playbooks) = playbook;
	*process = (struct process){playbook, playbook, .margin = process->margin};
	reader->stillborn_line = 0;
	return playbook;
}

/* A killed run leaves no mark, and the next can have its pid. Time lines tell more surely. */
static bool
starts_over(const struct playbook *playbook, struct str name, msec now)
{
	const struct task *task = last_task(playbook);
	msec silence = msec_sub(now, playbook->latest.stamp);

	if (playbook->error)
		return true;
	if (!task || playbook->profiled || !playbook->first_play || !msec_known(silence) ||
	    !str_is(name, playbook->first_play->name))
		return false;
	if (!task->worked && !task->skipped)
		return silence > SILENCE_AFTER_BANNER;
	return silence > SILENCE_AFTER_RESULT && !playbook_holds_banners(playbook);
}

static void
enter_play(struct playbook *playbook, struct play *play)
{
	playbook->play = play;
	if (playbook->first_play || playbook->tasks.count > 0)
		return;
	playbook->first_play = play;
	playbook->draft->title = play->name;
	if (strcmp(play->name, "Ansible Ad-Hoc") == 0)
		playbook->draft->kind = RUN_AUXILIARY;
}

static void
add_play(struct process *process, const struct ansible_message *message, const struct line *line)
{
	struct playbook *playbook = process->playbook;
	struct arena *arena = playbook->draft->parse->arena;
	struct play *play = ARENA_NEW(arena, struct play);

	*play = (struct play){arena_str(arena, str_first(message->name, KEY_MAX_BYTES / 4)),
	                      line->stamp, playbook->latest.stamp, line->number};
	enter_play(playbook, play);
	if (!process->untimed_play)
		process->untimed_play = play;
	if (message->check_mode && play == playbook->first_play)
		playbook->draft->kind = RUN_AUXILIARY;
}

static void
add_task(struct playbook *playbook, struct str name, const struct line *line)
{
	struct parse *parse = playbook->draft->parse;
	struct task *task = ARENA_NEW(parse->arena, struct task), *before = last_task(playbook);

	if (before && !msec_known(before->end.stamp))
		before->end.stamp = line->stamp.at;
	task->name = arena_str(parse->arena, str_first(name, KEY_MAX_BYTES));
	task->play = playbook->play;
	task->start = (struct task_moment){line->stamp.at, playbook->hidden_start};
	task->end = NO_MOMENT;
	task->line = line->number;
	playbook->hidden_start = MSEC_UNKNOWN;
	*VEC_PUSH(parse->arena, &playbook->tasks) = task;
	if (playbook->tasks.count > RUN_MAX_STEPS)
		parse_fail(parse, ERR_LIMIT, "a run has more than %d tasks", RUN_MAX_STEPS);
}

/* The clock began again, so the banners since the last time line belong to a new run. */
static void
split_at_play(struct reader *reader, struct process *process)
{
	struct playbook *old = process->playbook, *next;
	struct play *first = process->untimed_play;
	struct task *task = last_task(old);

	next = begin_playbook(old->draft->parse, reader, process, first->stamp);
	enter_play(next, first);
	enter_play(next, old->play);
	old->latest.stamp = first->stamp_before;
	old->draft->last_line = first->line - 1;
	if (!task || task->line < first->line)
		return;
	*VEC_PUSH(old->draft->parse->arena, &next->tasks) = task;
	old->tasks.count--;
	if ((task = last_task(old)))
		task->end.stamp = MSEC_UNKNOWN;
}

static void
end_task(struct task *task, msec elapsed)
{
	if (task && !msec_known(task->end.elapsed))
		task->end.elapsed = elapsed;
}

/* A time line marks a start. It follows its banner, unless hosts are hidden and that comes late. */
static void
add_time(struct playbook *playbook, const struct ansible_message *message, msec stamp)
{
	struct task *task = last_task(playbook);
	bool silent = task && !task->worked && !task->skipped;
	size_t count = playbook->tasks.count;

	if (!msec_known(playbook->resumed_at))
		playbook->resumed_at = message->elapsed - message->previous;
	if (playbook->recapped) {
		if (task && msec_known(task->end.elapsed) && !msec_known(playbook->hidden_start))
			return;
		end_task(task, message->elapsed);
		playbook->hidden_start = MSEC_UNKNOWN;
		playbook->draft->printed = playbook->profiled ? MSEC_UNKNOWN : message->elapsed;
	} else if (silent && task->timed) {
		return;
	} else if (silent) {
		task->timed = playbook->profiled = true;
		task->start.elapsed = message->elapsed;
		end_task(count > 1 ? playbook->tasks.items[count - 2] : NULL, message->elapsed);
	} else {
		playbook->profiled = true;
		playbook->hidden_start = message->elapsed;
		end_task(task, message->elapsed);
	}
	if (!msec_known(playbook->latest.elapsed))
		playbook->draft->date = message_date(message->rest);
	playbook->latest.elapsed = message->elapsed;
	playbook->origin = msec_min(playbook->origin, msec_sub(stamp, message->elapsed));
}

static bool
clock_restarts(const struct process *process, const struct ansible_message *message)
{
	msec latest = process->playbook->latest.elapsed;

	return process->untimed_play && msec_known(latest) &&
	       (message->elapsed < latest - PLUGIN_SKEW ||
	        (message->elapsed <= message->previous + 1 && latest > 1));
}

static void
read_after_recap(struct process *process, struct str text, uint32_t number)
{
	struct playbook *playbook = process->playbook;
	struct arena *arena = playbook->draft->parse->arena;
	struct summary_row row = {.line = number};
	struct str name;
	struct recap_counts counts;

	if (process->in_summary && message_read_summary(text, &name, &row.duration)) {
		row.name = arena_str(arena, name);
		*VEC_PUSH(arena, &playbook->summary) = row;
	} else if (message_read_tally(text, &name, &counts)) {
		results_tally(playbook, name, counts);
	} else {
		/* With -v, a task's path follows its row. */
		if (!str_starts(text, "/"))
			process->in_summary = str_only(text, "=") && playbook->summary.count == 0;
		return;
	}
	playbook->draft->last_line = number;
}

static void
note_activity(struct playbook *playbook, const struct line *line)
{
	playbook->draft->last_line = line->number;
	if (playbook->recapped || line->stamp.kind == STAMP_NONE)
		return;
	if (playbook->first_stamp.kind == STAMP_NONE)
		playbook->first_stamp = line->stamp;
	playbook->clock_went_back |= msec_sub(playbook->latest.stamp, line->stamp.at) > SECOND;
	playbook->latest.stamp = line->stamp.at;
}

static void
read_in_run(struct process *process, const struct ansible_message *message, const struct line *line)
{
	struct playbook *playbook = process->playbook;
	struct task *task = last_task(playbook);

	playbook->error = NULL;
	process->detailed = NULL;
	if (message->kind == MESSAGE_PLAY)
		add_play(process, message, line);
	note_activity(playbook, line);
	if (message->kind == MESSAGE_TASK) {
		add_task(playbook, message->name, line);
	} else if (message->kind == MESSAGE_RECAP) {
		playbook->recapped = true;
		if (task)
			task->end.stamp = line->stamp.at;
	} else if (message->kind == MESSAGE_ERROR) {
		playbook->error = draft_excerpt(playbook->draft, message->rest);
	} else if (message->kind == MESSAGE_INTERRUPTED) {
		draft_warn(playbook->draft, "the user interrupted the run at line %u",
		           line->number);
		process->playbook = NULL;
	} else if (message->kind == MESSAGE_IGNORING) {
		results_ignore(playbook, task);
	} else if (task && message->kind == MESSAGE_RETRYING) {
		results_retry(playbook, task, message->name);
	} else if (task && message->kind != MESSAGE_PLAY) {
		process->detailed = results_add(playbook, task, message, line);
	}
}

static void
read_time(struct reader *reader, struct process *process, const struct ansible_message *message,
          const struct line *line)
{
	if (!process->playbook->recapped && clock_restarts(process, message))
		split_at_play(reader, process);
	process->untimed_play = NULL;
	note_activity(process->playbook, line);
	add_time(process->playbook, message, line->stamp.at);
}

/* `pause` prints "[TASK]" before its prompt, and first "Pausing for" if it will end by itself. */
static void
read_pause(struct task *task, struct str text)
{
	if (!task || task->worked)
		return;
	task->counts_down |= str_starts(text, "Pausing for ");
	task->asks |= !task->counts_down && str_take(&text, "[") && str_take_suffix(&text, "]") &&
	              str_is(text, task->name);
}

/* Loading the inventory and the roles is silent, so only a shell's echo shows when it began. */
static void
read_echo(struct reader *reader, const struct line *line)
{
	struct str text = line->indented;

	if (!str_take(&text, "$ ") && !str_take(&text, "+ "))
		return;
	reader->echo = str_ends(str_take_word(&text), "ansible-playbook") ? line->stamp : NO_STAMP;
	reader->echo_line = line->number;
}

static void
read_message(struct parse *parse, struct reader *reader, struct process *process,
             const struct line *line)
{
	struct ansible_message message = message_read(line->text);
	struct playbook *playbook = process->playbook;
	size_t indent = line->indented.len - line->text.len;
	bool running = playbook && !playbook->recapped;
	bool banner = message.kind == MESSAGE_PLAY || message.kind == MESSAGE_TASK ||
	              message.kind == MESSAGE_RECAP;

	if (message.kind == MESSAGE_OTHER || (running && indent > process->margin + 1)) {
		if (running && process->detailed)
			reason_add_line(playbook->draft, &playbook->reasons, line);
		else if (playbook && !running)
			read_after_recap(process, line->text, line->number);
		else if (running)
			read_pause(last_task(playbook), line->text);
		if (!running)
			read_echo(reader, line);
		return;
	}
	if (banner && (!running || (message.kind == MESSAGE_PLAY &&
	                            starts_over(playbook, message.name, line->stamp.at)))) {
		process->margin = indent;
		playbook = begin_playbook(parse, reader, process, line->stamp);
		running = true;
	}
	if (message.kind == MESSAGE_VERSION)
		process->playbook = process->latest = NULL;
	else if (playbook && message.kind == MESSAGE_TIME)
		read_time(reader, process, &message, line);
	else if (running)
		read_in_run(process, &message, line);
	else if (message.kind == MESSAGE_ERROR && process != &reader->terminal)
		reader->stillborn_line = line->number;
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct reader *reader = state;
	struct line bare = *line;
	struct str pid;

	if (line->text.len == 0)
		return;
	if (message_take_process(&bare.text, &pid)) {
		void **slot = map_slot(parse->arena, &reader->processes, pid);

		if (!*slot)
			*slot = ARENA_NEW(parse->arena, struct process);
		reader->writer = *slot;
		reader->writer_stamp = line->stamp;
		bare.indented = bare.text;
		read_message(parse, reader, reader->writer, &bare);
	} else if (cowsay_read(&reader->bubble, line->text, &bare.text)) {
		bare.indented = bare.text;
		bare.stamp = reader->writer ? reader->writer_stamp : line->stamp;
		if (bare.text.len > 0)
			read_message(parse, reader,
			             reader->writer ? reader->writer : &reader->terminal, &bare);
	} else if (!reader->writer) {
		read_message(parse, reader, &reader->terminal, line);
	} else if (reader->writer->playbook && reader->writer->detailed) {
		/* The rest of a message, which can quote anything. */
		reason_add_line(reader->writer->playbook->draft, &reader->writer->playbook->reasons,
		                line);
	}
}

/* `ansible-playbook a.yml b.yml` has a recap after each, but its clock and its counts go on. */
static bool
is_same_command(const struct playbook *before, const struct playbook *next)
{
	msec silence = msec_sub(next->first_stamp.at, before->latest.stamp);
	int64_t unexplained = next->recap.ok - before->recap.ok - next->shown.ok;

	if (!before->recapped || before->recap.failures > 0 || msec_known(next->echoed_at))
		return false;
	if (msec_known(before->latest.elapsed) && msec_known(next->resumed_at))
		return next->resumed_at > PLUGIN_SKEW &&
		       llabs(next->resumed_at - before->latest.elapsed) <= PLUGIN_SKEW;
	if (!msec_known(silence) || silence < 0 || silence > SILENCE_AFTER_RESULT)
		return false;
	if (next->has_pid && silence < SECOND)
		return next->tallies == 0 || unexplained >= 0;
	return next->shown.ok > 0 && before->recap.ok > next->shown.perhaps_ok &&
	       unexplained >= 0 && unexplained <= next->shown.perhaps_ok;
}

static void
join_playbooks(const struct reader *reader)
{
	VEC_EACH(item, &reader->playbooks) {
		struct playbook *playbook = *item, *first = playbook->previous;

		reason_end(playbook->draft, &playbook->reasons);
		if (first && first->draft->dropped)
			first = first->previous;
		playbook->previous = first;
		if (first && is_same_command(first, playbook))
			playbook_append(first, playbook);
	}
}

static void
finish(struct parse *parse, void *state)
{
	const char *advice = "the output has no clock; set "
			     "ANSIBLE_CALLBACKS_ENABLED=ansible.posix.profile_tasks or "
			     "ANSIBLE_LOG_PATH=FILE, or run the playbook under `lapwing run`";
	struct reader *reader = state;
	size_t timed = 0, untimed = 0, unread = 0;

	join_playbooks(reader);
	VEC_EACH(item, &reader->playbooks) {
		struct playbook *playbook = *item;

		if (playbook->draft->dropped)
			continue;
		unread += playbook_lacks_tasks(playbook) && playbook->recap.failures == 0;
		if (playbook_write(playbook)) {
			timed += playbook->draft->spans.count > 0;
		} else {
			untimed++;
			draft_warn(playbook->draft, "%s", advice);
		}
	}
	if (untimed > 0 && timed == 0)
		parse_fail(parse, ERR_INVALID, "%s", advice);
	if (unread > 0 && timed == 0)
		parse_fail(parse, ERR_INVALID,
		           "the recap counts changes, but no task is shown; set "
		           "ANSIBLE_STDOUT_CALLBACK=default and ANSIBLE_NOCOWS=1");
	if (reader->stillborn_line)
		parse_warn(parse,
		           "the last command failed before any play (line %u), and is not a run",
		           reader->stillborn_line);
}

/* Results bid nothing: there are many, and a CI job around them must be able to win. */
static int
bid_on_output(const struct line *line)
{
	enum message_kind kind;

	if (str_starts(line->text, "< PLAY ") && str_ends(line->text, " >"))
		return BID_SURE;
	if (!str_ends(line->text, "*"))
		return BID_NONE;
	kind = message_read(line->text).kind;
	if (kind == MESSAGE_PLAY || kind == MESSAGE_RECAP)
		return BID_SURE;
	return kind == MESSAGE_TASK || kind == MESSAGE_TIME ? BID_HINT : BID_NONE;
}

static int
bid_on_log_path(const struct line *line)
{
	struct str text = line->text, pid;

	return message_take_process(&text, &pid) ? BID_LIKELY : BID_NONE;
}

static const struct form output_form = {
	.name = "output",
	.summary = "ansible-playbook with profile_tasks, or under timestamps",
	.state_size = sizeof(struct reader),
	.bid = bid_on_output,
	.line = read_line,
	.finish = finish,
};

static const struct form log_path_form = {
	.name = "log_path",
	.summary = "the file that log_path or ANSIBLE_LOG_PATH names",
	.state_size = sizeof(struct reader),
	.bid = bid_on_log_path,
	.line = read_line,
	.finish = finish,
};

static const struct form *const forms[] = {&output_form, &log_path_form, NULL};

const struct format ansible_format = {.name = "ansible", .key_version = 1, .forms = forms};
