/* Puts commands and cluster together: a command gives the bounds, and the cluster the steps. */
#include "parsers/formats/kubernetes/capture.h"

#include <stdlib.h>

#include "parsers/formats/kubernetes/rollouts.h"
#include "parsers/formats/kubernetes/selection.h"

/* Time zones differ by multiples of this. */
#define ZONE_STEP (15 * MINUTE)
/* A controller has made its first pod this soon after a command that did not wait for it. */
#define CONTROLLER_LAG (30 * SECOND)

static void
close_store(void *context)
{
	struct event_store *store = context;

	arena_close(store->index_arena);
	arena_close(store->arena);
	*store = (struct event_store){0};
}

/* Events take more memory than the steps made of them, so they go before the runs are built. */
void
capture_begin_file(struct parse *parse, void *state)
{
	struct capture *capture = state;
	struct event_store *store = &capture->store;

	if (capture->output.latest)
		capture->output.latest->ended = true;
	capture->version.object = NULL;
	if (store->arena)
		return;
	store->arena = arena_open();
	store->index_arena = arena_open();
	*parse_resource(parse, store, close_store) = store;
}

static msec
latest_birth(const struct event_store *store)
{
	msec latest = MSEC_UNKNOWN;

	VEC_EACH(object, &store->objects) {
		if ((*object)->is_pod)
			latest = msec_max(latest, pod_birth(*object));
	}
	return latest;
}

/* A stamp with no zone or date is on the cluster's clock if whole zones away it has the last pod.
 */
static msec
zone_of(const struct deploy_command *command, const struct event_store *own)
{
	msec born = latest_birth(own), distance = msec_sub(born, command->until), zone;

	if (!msec_known(distance))
		return 0;
	distance -= WINDOW_SLACK;
	zone = (distance > 0 ? distance + ZONE_STEP - 1 : distance) / ZONE_STEP * ZONE_STEP;
	if (command->clock.kind == STAMP_DATED && llabs(zone) > 14 * HOUR)
		return 0;
	return !msec_known(command->from) ? (command->clock.kind == STAMP_DATED ? 0 : zone)
	       : born >= command->from + zone - WINDOW_SLACK ? zone
	                                                     : 0;
}

static size_t
count_pods(const struct event_store *store)
{
	size_t count = 0;

	VEC_EACH(object, &store->objects)
		count += (*object)->is_pod;
	return count;
}

/* One deployment's commands, and all of them as one. */
struct deployment {
	deploy_commands parts;
	struct deploy_command whole;
	bool is_live;
};

static bool
is_bounded(const struct deployment *deployment)
{
	const struct deploy_command *whole = &deployment->whole;

	return msec_known(whole->until) &&
	       (deployment->is_live || whole->waited || whole->outcome != RUN_OK);
}

static struct event_store
select_own(const struct parse *parse, const struct capture *capture,
           const struct deployment *deployment)
{
	struct window window = window_of_options(parse->options);

	/* The options stand in only for a bound that the command does not give. */
	if (msec_known(deployment->whole.from))
		window.from = deployment->whole.from;
	if (is_bounded(deployment))
		window.until = deployment->whole.until + WINDOW_SLACK;
	return select_by_commands(&capture->store, window, &deployment->parts);
}

static void
align_zone(const struct parse *parse, const struct capture *capture, struct deployment *deployment)
{
	struct deploy_command *whole = &deployment->whole;
	struct event_store own;
	msec zone;

	own = select_by_commands(
		&capture->store,
		(struct window){whole->from, msec_add(whole->until, CONTROLLER_LAG)},
		&deployment->parts);
	if (whole->clock.kind == STAMP_DATED && count_pods(&own) > 0)
		return;
	own = select_by_commands(&capture->store, window_of_options(parse->options),
	                         &deployment->parts);
	zone = zone_of(whole, &own);
	command_shift(whole, zone);
	whole->clock.kind = zone != 0 ? STAMP_DATED : whole->clock.kind;
}

/* With no start it is the last rollout, and otherwise the first that follows the start. */
static const struct rollout *
choose_rollout(const rollout_list *rollouts, const struct deploy_command *command)
{
	const struct rollout *first = rollouts->items;

	if (rollouts->count == 0)
		return NULL;
	if (!msec_known(command->from)) {
		const struct rollout *last = &first[rollouts->count - 1];

		return msec_sub(command->until, last->end) > HOUR ? NULL : last;
	}
	return msec_sub(first->start, command->until) > CONTROLLER_LAG ? NULL : first;
}

static struct draft *
write_deployment(struct parse *parse, const struct capture *capture, const struct moves *moves,
                 const struct deployment *deployment)
{
	const struct deploy_command *command = &deployment->whole;
	struct event_store own = select_own(parse, capture, deployment);
	rollout_list rollouts = rollouts_find(
		&own, moves,
		msec_known(command->from) ? msec_max(command->until, command->from) : MSEC_UNKNOWN);
	const struct rollout *found = choose_rollout(&rollouts, command);
	struct rollout rollout = {{own.arena},   moves,        NULL,        command->until,
	                          command->from, MSEC_UNKNOWN, MSEC_UNKNOWN};
	struct draft *draft;

	rollout = found ? *found : rollout;
	rollout.command = command;
	rollout.from = command->from;
	rollout.until = is_bounded(deployment) ? command->until : MSEC_UNKNOWN;
	rollout.is_live = deployment->is_live;
	draft = rollout_to_run(parse, &rollout);
	if (draft && deployment->is_live && own.left_out)
		draft_warn(draft,
		           "pods such as '%s' were deployed meanwhile and are left out, as no "
		           "command's output names their workload",
		           own.left_out->name);
	else if (draft && !found && command->outcome == RUN_OK)
		draft_warn(draft,
		           "no pod of this command is in the capture: it changed none, or it "
		           "deployed to another namespace or cluster");
	return draft;
}

static bool
comes_again(const struct deployment *deployment, const struct deploy_command *next)
{
	const struct deploy_command *last = deployment->parts.items[deployment->parts.count - 1];

	return msec_sub(next->from, deployment->whole.until) > IDLE_GAP ||
	       (next->tool == last->tool &&
	        (next->tool == TOOL_KUBECTL
	                 ? last->waited && !next->echo
	                 : str_same(str_of(next->release), str_of(last->release))));
}

static void
add_part(struct arena *arena, struct deployment *deployment, struct deploy_command *command)
{
	if (deployment->parts.count == 0)
		deployment->whole = *command;
	else
		command_join(&deployment->whole, command);
	*VEC_PUSH(arena, &deployment->parts) = command;
}

/* `helm status` has the start to the millisecond, if it is of the same revision. */
static void
use_release(struct deploy_command *whole, const struct deploy_command *release)
{
	msec took = release ? msec_sub(whole->until, release->from) : MSEC_UNKNOWN;

	if (!release || whole->tool != TOOL_HELM || whole->outcome != release->outcome ||
	    (msec_known(whole->until) && (took < 0 || took > HOUR)))
		return;
	if (!msec_known(whole->from) || whole->zone_guessed ||
	    whole->from == release->from / SECOND * SECOND) {
		whole->from = release->from;
		whole->zone_guessed = false;
	}
}

static void
write_captured(struct parse *parse, const struct capture *capture, const struct moves *moves,
               const deploy_commands *commands)
{
	struct deployment deployment = {0};

	VEC_EACH(command, commands) {
		add_part(parse->arena, &deployment, *command);
		if (command + 1 < commands->items + commands->count &&
		    !comes_again(&deployment, command[1]))
			continue;
		align_zone(parse, capture, &deployment);
		use_release(&deployment.whole, capture->release);
		write_deployment(parse, capture, moves, &deployment);
		deployment = (struct deployment){0};
	}
}

/* Changes arrive at once, so any more lag than rounding is the difference between two clocks. */
static msec
skew_of(const struct live_watch *watch)
{
	msec lag = watch->least_lag;

	return msec_known(lag) && (lag < -SECOND / 2 || lag > WINDOW_SLACK) ? lag - SECOND / 4 : 0;
}

static void
write_watched(struct parse *parse, const struct capture *capture, const struct moves *moves,
              const deploy_commands *commands)
{
	const struct live_watch *watch = &capture->watch;
	const struct process_facts *process = parse->options->process;
	struct deployment deployment = {.is_live = true};
	struct deploy_command *whole = &deployment.whole;
	bool failed;
	struct draft *draft;

	VEC_EACH(command, commands)
		add_part(parse->arena, &deployment, *command);
	if (commands->count == 0)
		add_part(parse->arena, &deployment, watch->whole);
	failed = watch->whole->outcome != RUN_INCOMPLETE && whole->outcome == RUN_FAILED;
	whole->outcome = failed ? RUN_FAILED : watch->whole->outcome;
	whole->error = whole->error || !process ? whole->error : process->failure;
	whole->from = watch->whole->from;
	whole->until = msec_known(watch->whole->until) ? watch->whole->until
	                                               : msec_max(whole->until, capture->arrival);
	whole->clock = watch->whole->clock;
	whole->line = watch->whole->line;
	whole->zone_guessed = false;
	command_shift(whole, -skew_of(watch));
	draft = write_deployment(parse, capture, moves, &deployment);
	if (!draft)
		return;
	draft_shift(draft, skew_of(watch));
	draft->observed = true;
	draft->process_ended = watch->whole->outcome != RUN_INCOMPLETE;
	draft->process_failed = watch->whole->outcome == RUN_FAILED;
	if (watch->lacking.count > 0 && draft->spans.count == 1)
		draft->warnings.count = 0;
	VEC_EACH(lack, &watch->lacking)
		draft_warn(draft, "%s", *lack);
}

static void
write_history(struct parse *parse, const struct capture *capture)
{
	if (capture->several_applications)
		parse_fail(parse, ERR_INVALID,
		           "it holds several Applications, such as '%s'; get one",
		           capture->application);
	VEC_EACH(sync, &capture->syncs) {
		struct draft *draft = parse_begin_run(parse);

		command_write(draft, *sync)->error = draft->error;
		draft->names_nothing = true;
	}
}

static void
write_from_cluster(struct parse *parse, struct capture *capture, deploy_commands commands)
{
	size_t first = parse->drafts.count;
	struct moves moves;

	objects_settle(&capture->store);
	arena_close(capture->store.index_arena);
	capture->store.index_arena = NULL;
	if (commands.count == 0 && capture->release)
		*VEC_PUSH(parse->arena, &commands) = capture->release;
	if (capture->watch.whole || commands.count > 0)
		moves = moves_of(capture->store.arena, &capture->store);
	if (capture->watch.whole)
		write_watched(parse, capture, &moves, &commands);
	else if (commands.count > 0)
		write_captured(parse, capture, &moves, &commands);
	else
		rollouts_to_runs(parse, &capture->store);
	for (size_t i = first; i < parse->drafts.count; i++)
		parse->drafts.items[i]->dated |=
			commands.count == 0 || parse->drafts.items[i]->spans.count > 1;
}

void
capture_finish(struct parse *parse, void *state)
{
	struct capture *capture = state;
	deploy_commands commands = {0};
	/* Objects that a job prints are most often there to debug it, and long since deployed. */
	bool has_cluster = capture->watch.whole ||
	                   capture->store.count + capture->store.unreadable > 0 ||
	                   (capture->has_objects && !parse->host);

	VEC_EACH(command, &capture->output.commands) {
		bool only_echoed = (*command)->line == (*command)->last_line && (*command)->echo;

		if (!(*command)->deploys_nothing && (!only_echoed || capture->watch.whole))
			*VEC_PUSH(parse->arena, &commands) = *command;
	}
	if (has_cluster && !(capture->syncs.count > 0 && count_pods(&capture->store) == 0)) {
		write_from_cluster(parse, capture, commands);
	} else if (commands.count > 0) {
		VEC_EACH(command, &commands)
			command_to_run(parse, *command);
		if (parse->drafts.count == 0)
			parse_warn(parse, "it has no times of pods; use `lapwing run --kubernetes "
			                  "-- COMMAND`");
	} else if (!parse->host) {
		write_history(parse, capture);
	}
	close_store(&capture->store);
}
