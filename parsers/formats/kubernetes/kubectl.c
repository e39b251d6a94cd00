/*
 * kubectl apply, and what waits for it:
 *   deployment.apps/cart configured
 *   Waiting for deployment "cart" rollout to finish: 1 out of 2 new replicas have been updated...
 *   deployment "cart" successfully rolled out
 */
#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/command.h"
#include "parsers/formats/kubernetes/events.h"

enum kubectl_news {
	NEWS_NONE,
	NEWS_CHANGED,
	NEWS_WAITING,
	NEWS_DONE,
};

struct kubectl_line {
	enum kubectl_news news;
	struct str kind, name; /* both are empty for what is no workload */
};

/* "KIND.GROUP/NAME VERB" */
static struct kubectl_line
read_change(struct str text)
{
	static const char *const verbs[] = {
		"configured", "created",       "unchanged",          "restarted",
		"scaled",     "image updated", "env updated",        "rolled back",
		"patched",    "replaced",      "serverside-applied", "condition met"};
	static const char *const workloads[] = {"deployment", "statefulset", "daemonset", "job",
	                                        "pod"};
	struct str name = str_take_word(&text), kind;

	if (str_index(str_trim_left(text), verbs, COUNT_OF(verbs)) < 0 ||
	    !str_take_until(&name, "/", &kind) || !str_only(kind, LOWER ".0123456789-"))
		return (struct kubectl_line){NEWS_NONE};
	str_take_until(&(struct str){kind.data, kind.len}, ".", &kind);
	if (str_index(kind, workloads, COUNT_OF(workloads)) < 0)
		return (struct kubectl_line){NEWS_CHANGED};
	return (struct kubectl_line){str_ends(text, " met") ? NEWS_DONE : NEWS_CHANGED, kind, name};
}

static struct kubectl_line
read_news(struct str text)
{
	struct str rest = text;
	bool waiting = str_take(&rest, "Waiting for ") || str_take(&rest, "waiting for ");
	struct kubectl_line line = {waiting ? NEWS_WAITING : NEWS_DONE, str_of("statefulset")};
	bool is_deployment = str_take(&rest, "deployment \"");

	if (is_deployment || str_take(&rest, "daemon set \"")) {
		line.kind = str_of(is_deployment ? "deployment" : "daemonset");
		if (str_take_until(&rest, "\" ", &line.name) &&
		    str_starts(rest, waiting ? "rollout to finish" : "successfully rolled out"))
			return line;
	} else if (str_starts(rest, "partitioned roll out ") ||
	           str_starts(rest, "statefulset rolling update ") ||
	           (waiting && str_ends(rest, " pods to be ready..."))) {
		return line;
	}
	return waiting ? (struct kubectl_line){NEWS_NONE} : read_change(text);
}

static bool
is_deadline(struct str text)
{
	return str_starts(text, "error: deployment \"") &&
	       str_ends(text, "exceeded its progress deadline");
}

/* Few lines bid, so that the events which follow them in a file still win it. */
int
kubectl_bid(struct str text)
{
	struct kubectl_line line = read_news(text);

	if (line.news == NEWS_WAITING)
		return BID_HINT;
	return line.kind.len > 0 || is_deadline(text) ? BID_SURE : BID_NONE;
}

/* A workload comes again once its rollout is over, or anything after a long rest. */
static bool
begins_anew(const struct command_reader *reader, struct str key, enum kubectl_news news)
{
	const struct command_wait *wait = command_find_wait(reader, key);

	return (wait && wait->outcome == STEP_OK && news == NEWS_CHANGED) ||
	       (reader->latest->outcome == RUN_OK && news == NEWS_CHANGED &&
	        msec_sub(reader->line->stamp.at, reader->latest->until) > IDLE_GAP);
}

static void
apply_news(struct command_reader *reader, struct kubectl_line line)
{
	struct deploy_command *command = command_at_work(reader, TOOL_KUBECTL);
	struct clipped room;
	struct str key =
		CLIPPED_JOIN(&room, line.kind, str_of(line.name.len ? "/" : ""), line.name);

	if (command && begins_anew(reader, key, line.news))
		command->ended = true;
	command = command_at_line(reader, TOOL_KUBECTL, reader->line->stamp);
	command->outcome = line.news == NEWS_WAITING ? RUN_INCOMPLETE : RUN_OK;
	command->waited = line.news != NEWS_CHANGED;
	command->rolls_back |= str_ends(reader->line->text, " rolled back");
	command->has_nameless_set |= line.kind.len > 0 && line.name.len == 0;
	if (line.name.len > 0)
		command_name(reader, line.name);
	if (line.news == NEWS_WAITING)
		command_begin_wait(reader, key);
	else if (line.news == NEWS_DONE)
		command_end_wait(reader, command_begin_wait(reader, key), STEP_OK);
}

bool
kubectl_read(struct command_reader *reader)
{
	const struct deploy_command *command = command_at_work(reader, TOOL_KUBECTL);
	struct str text = reader->line->text, rest = text, name;
	struct kubectl_line line = read_news(text);
	/* Any program may say "error:", so it must follow kubectl's own lines. */
	bool follows = command && (command->outcome == RUN_INCOMPLETE ||
	                           command->last_line + 1 == reader->line->number);

	if (line.news != NEWS_NONE) {
		apply_news(reader, line);
		return true;
	}
	if (!is_deadline(text) &&
	    !(follows && (str_starts(text, "error: ") || str_starts(text, "Error from server"))))
		return false;
	command_at_line(reader, TOOL_KUBECTL, reader->line->stamp)->waited = true;
	if (str_take(&rest, "error: deployment \"") && str_take_until(&rest, "\"", &name))
		command_name(reader, name);
	str_take(&text, "error: ");
	command_give_up(reader, text);
	return true;
}
