#include "parsers/formats/ansible/results.h"

/* No task is this quick, so the banner was held back until its result. */
#define AT_ONCE ((msec)5)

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

static struct failure *
add_failure(struct playbook *playbook, struct host *host, struct str result,
            const struct line *line)
{
	struct arena *arena = playbook->draft->parse->arena;
	struct failure *failure = ARENA_NEW(arena, struct failure);

	*failure = (struct failure){host->task, host, host->failure, .line = line->number};
	host->failure = *VEC_PUSH(arena, &playbook->failures) = failure;
	playbook->unignored = playbook->failures.count;
	return reason_begin(playbook->draft, &playbook->reasons, &failure->reason, result, line)
	               ? failure
	               : NULL;
}

/* A loop has a line for each item, and counts once. */
static void
count_result(struct shown_counts *shown, struct host *host, const struct ansible_message *message)
{
	bool is_item =
		str_starts(message->rest, " => (item=") || str_starts(message->rest, " (item=");

	if (message->kind == MESSAGE_DONE && host->passed != host->task) {
		host->passed = host->task;
		shown->ok++;
	}
	if ((message->changed || message->kind == MESSAGE_FAILED) &&
	    (!is_item || host->changed != host->task)) {
		host->changed = host->task;
		shown->changed++;
	}
	shown->perhaps_ok += message->kind == MESSAGE_FAILED;
}

static int64_t
count_hosts(struct str list)
{
	struct str host;
	int64_t count = 1;

	while (str_take_until(&list, ", ", &host))
		count++;
	return count;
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
	if (message->name.len == 0) {
		playbook->shown.perhaps_ok += count_hosts(message->rest);
		return NULL;
	}
	host = host_named(playbook, message->name);
	host->task = task;
	count_result(&playbook->shown, host, message);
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
results_tally(struct playbook *playbook, struct str name, struct recap_counts counts)
{
	struct host *host = host_named(playbook, name);
	int64_t failures = counts.failures;

	if (host->tallied)
		return;
	host->tallied = true;
	playbook->tallies++;
	playbook->recap.ok += counts.ok;
	playbook->recap.changed += counts.changed;
	playbook->recap.failures += failures;
	for (struct failure *each = host->failure; each && failures > 0; each = each->earlier) {
		each->fatal = !each->ignored;
		failures -= each->fatal;
	}
}
