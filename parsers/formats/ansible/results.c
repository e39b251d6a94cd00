#include "parsers/formats/ansible/results.h"

#include "parsers/input/document.h"

/* No task is this quick, so the banner was held back until its result. */
#define AT_ONCE ((msec)5)

struct result_reader {
	struct draft *draft;
	struct failure *failure;
};

static struct host *
host_named(struct playbook *playbook, struct str name)
{
	struct arena *arena = playbook->draft->parse->arena;
	void **slot = map_slot(arena, &playbook->hosts, name);
	struct host *host = *slot;

	if (!host) {
		*slot = host = ARENA_NEW(arena, struct host);
		host->name = arena_str(arena, name);
	}
	return host;
}

static void
keep_field(struct draft *draft, struct failure *failure, struct str name, struct str value)
{
	if (value.len > 0 && str_is(name, "msg") && !failure->message)
		failure->message = draft_excerpt(draft, value);
	else if (value.len > 0 && str_is(name, "stderr") && !failure->standard_error)
		failure->standard_error = draft_excerpt(draft, value);
}

static bool
read_field(void *context, const struct node *node)
{
	const struct result_reader *reader = context;

	if (node->kind == NODE_SCALAR && node->depth == 1)
		keep_field(reader->draft, reader->failure, node->key, node->value);
	return true;
}

static struct str
unquoted(struct str text)
{
	if (str_take(&text, "\""))
		str_take_suffix(&text, "\"");
	else if (str_take(&text, "'"))
		str_take_suffix(&text, "'");
	return text;
}

void
results_add_detail(struct draft *draft, struct failure *failure, struct str text)
{
	struct str name;

	if (failure->block)
		keep_field(draft, failure, str_of(failure->block), text);
	failure->block = NULL;
	str_take_suffix(&text, ",");
	if (!str_take_until(&text, ": ", &name))
		return;
	if (!str_only(text, "|>-+2"))
		keep_field(draft, failure, unquoted(name), unquoted(text));
	else if (str_is(name, "msg") || str_is(name, "stderr"))
		failure->block = str_is(name, "msg") ? "msg" : "stderr";
}

static struct failure *
add_failure(struct playbook *playbook, struct host *host, struct str result,
            const struct line *line)
{
	struct arena *arena = playbook->draft->parse->arena;
	struct failure *failure = ARENA_NEW(arena, struct failure);
	struct result_reader reader = {playbook->draft, failure};
	struct line json = *line;
	struct str before;

	*failure = (struct failure){host->task, host, host->failure, .line = line->number};
	host->failure = *VEC_PUSH(arena, &playbook->failures) = failure;
	playbook->unignored = playbook->failures.count;
	if (!str_take_until(&result, " => ", &before))
		return failure;
	json.text = json.indented = json.whole = result;
	return document_read_json_line(&json, (struct node_handler){read_field, &reader}) ? NULL
	                                                                                  : failure;
}

struct failure *
results_add(struct playbook *playbook, struct task *task, const struct ansible_message *message,
            const struct line *line)
{
	msec delay = msec_sub(line->stamp.at, task->start.stamp);
	struct host *host;

	if (!task->worked && !task->skipped && message->kind != MESSAGE_SKIPPED) {
		playbook->answered++;
		playbook->answered_now += msec_known(delay) && delay <= AT_ONCE;
		playbook->late_banners |= !task->timed && msec_known(task->start.elapsed);
	}
	task->skipped |= message->kind == MESSAGE_SKIPPED;
	task->worked |= message->kind != MESSAGE_SKIPPED;
	if (message->name.len == 0)
		return NULL;
	host = host_named(playbook, message->name);
	host->task = task;
	if (message->kind != MESSAGE_FAILED || (host->failure && host->failure->task == task))
		return NULL;
	return add_failure(playbook, host, message->rest, line);
}

/* It names no host, and after a loop it can come well after the items that failed. */
void
results_ignore(struct playbook *playbook, const struct task *task)
{
	while (playbook->unignored > 0) {
		struct failure *failure = playbook->failures.items[--playbook->unignored];

		if (failure->task != task) {
			playbook->unignored = 0;
		} else if (!failure->ignored) {
			failure->ignored = true;
			return;
		}
	}
}

void
results_retry(struct playbook *playbook, struct task *task, struct str name)
{
	struct host *host = host_named(playbook, name);

	/* It is a retry of the task whose banner is still to come. */
	if (msec_known(playbook->hidden_start))
		return;
	if (host->retried != task)
		host->retries = 0;
	host->retried = task;
	host->retries++;
	task->retries = MAX(task->retries, host->retries);
}

/* A host stops at a fatal failure, so those are its last; any before them were rescued. */
void
results_tally(struct playbook *playbook, struct str name, int64_t failures)
{
	struct host *host = host_named(playbook, name);

	if (host->tallied)
		return;
	host->tallied = true;
	playbook->tallies++;
	playbook->failed |= failures > 0;
	for (struct failure *each = host->failure; each && failures > 0; each = each->earlier) {
		each->fatal = !each->ignored;
		failures -= each->fatal;
	}
}
