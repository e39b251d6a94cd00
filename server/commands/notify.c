/* `lapwingd notify-test`: sends a made-up alert straight to the receivers, past the outbox. */
#include <signal.h>

#include "server/command.h"
#include "server/notify/message.h"
#include "server/notify/sender.h"

struct test_delivery {
	const struct receiver *receiver;
	struct reply reply;
	bool ended;
};

typedef VEC(struct test_delivery) trial_list;

static void
on_reply(void *context, const struct reply *reply)
{
	struct test_delivery *trial = context;

	trial->reply = *reply;
	trial->ended = true;
}

static struct post
test_post(struct arena *arena, const struct receiver *receiver)
{
	msec now = msec_now();
	struct alert alert = {
		.series = "lapwing-test",
		.key = "example.step",
		.first_run = 4,
		.opened_run = 6,
		.opened_at = now,
		.changed_at = now,
		.usual = MINUTE,
		.now = 2 * MINUTE,
		.cost = MINUTE,
		.reason = "this is a test from `lapwingd notify-test`; nothing is slow",
	};
	struct message message = {receiver,       NULL, message_new_uid(arena),
	                          {&alert, 1, 1}, true, now};

	return message_as_post(arena, &message);
}

static void
send_all(struct arena *arena, trial_list *trials)
{
	struct event_base *loop = must_have(event_base_new());
	struct http_sender *sender = sender_open(loop);

	signal(SIGPIPE, SIG_IGN);
	VEC_EACH(trial, trials) {
		struct post post = test_post(arena, trial->receiver);

		sender_post(sender, &post, on_reply, trial);
	}
	VEC_EACH(trial, trials) {
		while (!trial->ended)
			event_base_loop(loop, EVLOOP_ONCE);
	}
	sender_close(sender);
	event_base_free(loop);
}

static int
run(struct admin_call *call, struct err *err)
{
	const char *name = call->args.words.count ? call->args.words.items[0] : NULL;
	const char *names = NULL;
	trial_list trials = {0};
	size_t failed = 0;

	VEC_EACH(receiver, &call->settings->notify.receivers) {
		names = names ? arena_printf(call->arena, "%s, %s", names, receiver->name)
		              : receiver->name;
		if (!name || strcmp(name, receiver->name) == 0)
			VEC_PUSH(call->arena, &trials)->receiver = receiver;
	}
	if (!names)
		return err_set(
			err, ERR_INVALID,
			"there are no receivers; pass --config with a file that has 'notify:'");
	if (trials.count == 0)
		return err_set(err, ERR_NOT_FOUND, "no receiver has that name; there are: %s",
		               names);
	send_all(call->arena, &trials);
	VEC_EACH(trial, &trials) {
		buffer_printf(&call->out, "%s: %s (%s)\n", trial->receiver->name,
		              trial->reply.delivered ? "delivered" : "failed", trial->reply.text);
		failed += !trial->reply.delivered;
	}
	if (failed > 0)
		return err_set(err, ERR_UNAVAILABLE, "the test failed for %zu of %zu receivers",
		               failed, trials.count);
	return 0;
}

const struct admin_command notify_test_command = {
	.name = "notify-test",
	.arguments = "[NAME]",
	.summary = "Sends a test notification to each receiver, or to the one named.",
	.most_words = 1,
	.run = run,
};
