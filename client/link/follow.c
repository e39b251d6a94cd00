#include "client/link/follow.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "client/link/rpc.h"
#include "client/output.h"
#include "client/paging.h"
#include "client/settings.h"
#include "core/export/lists_json.h"

#define POLL_WAIT (30 * SECOND)
#define NO_CURSOR (-1)

const struct flag follow_flag = {"follow", NULL, "keep watching for what is new", 'f'};
const struct flag cursor_file_flag = {"cursor-file", "FILE",
                                      "with --follow: keep the place here, and go on from it"};

struct follower {
	struct invocation *invocation;
	const char *cursor_file;
	int64_t cursor;
	int64_t events_left;
	bool answered; /* the server has, at least once */
	bool cut_off;  /* and does not now */
};

static int
read_cursor(struct follower *follower, struct err *err)
{
	FILE *file = fopen(follower->cursor_file, "re");
	char line[32] = "";
	struct str text;

	if (!file && errno == ENOENT)
		return 0;
	if (!file)
		return err_set(err, ERR_INVALID, "cannot open '%s': %s", follower->cursor_file,
		               strerror(errno));
	text = (struct str){line, fread(line, 1, sizeof(line), file)};
	fclose(file);
	if (text.len == 0 || (str_take_number(&text, &follower->cursor) &&
	                      (text.len == 0 || str_only(text, "\r\n "))))
		return 0;
	return err_set(err, ERR_INVALID, "'%s' does not hold a cursor; name another file",
	               follower->cursor_file);
}

/* Written aside and renamed, so that a kill leaves the old cursor or the new. */
static int
move_cursor(struct follower *follower, struct arena *arena, int64_t cursor, struct err *err)
{
	const char *draft;
	bool written;
	FILE *file;

	if (cursor == follower->cursor)
		return 0;
	follower->cursor = cursor;
	if (!follower->cursor_file)
		return 0;
	draft = arena_printf(arena, "%s.new", follower->cursor_file);
	file = fopen(draft, "we");
	written = file && fprintf(file, "%" PRId64 "\n", cursor) > 0;
	if (!file || fclose(file) != 0 || !written || rename(draft, follower->cursor_file) != 0)
		return err_set(err, ERR_INVALID, "cannot write '%s': %s", follower->cursor_file,
		               strerror(errno));
	return 0;
}

static int
print_events(struct follower *follower, struct arena *arena, const struct event_page *page,
             struct err *err)
{
	struct invocation *invocation = follower->invocation;

	VEC_EACH(event, &page->events) {
		(wants_json(invocation) ? event_as_json : event_as_text)(&invocation->out, event);
		if (output_flush(invocation, err) < 0 ||
		    move_cursor(follower, arena, event->cursor, err) < 0)
			return -1;
		if (--follower->events_left == 0)
			return 0;
	}
	return move_cursor(follower, arena, page->cursor, err);
}

static int
poll_once(struct follower *follower, struct arena *arena, struct err *err)
{
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_FOLLOW_ALERTS);
	Wire__FollowAlerts *follow = WIRE_NEW(arena, follow_alerts);
	struct invocation *invocation = follower->invocation;
	Wire__Response *response;
	struct event_page page;

	follow->series = wire_text(args_get(&invocation->args, &series_flag));
	WIRE_SET_IF(follower->cursor != NO_CURSOR, follow, after, follower->cursor);
	/* The first answer comes at once: it gives the cursor, and shows that the server is there.
	 */
	WIRE_SET(follow, wait_ms, follower->answered && !follower->cut_off ? POLL_WAIT : 0);
	request->follow_alerts = follow;
	if (rpc_call(invocation, arena, request, WIRE__RESPONSE__RESULT_EVENTS, &response, err) < 0)
		return -1;
	if (!follower->answered || follower->cut_off)
		output_notice("following the alerts of %s", rpc_server(invocation));
	follower->answered = true;
	follower->cut_off = false;
	page = event_page_from_message(arena, response->events);
	return print_events(follower, arena, &page, err);
}

int
follow_alerts(struct invocation *invocation, struct err *err)
{
	const struct args *args = &invocation->args;
	struct follower follower = {invocation, args_get(args, &cursor_file_flag), NO_CURSOR,
	                            INT64_MAX};

	if ((follower.cursor_file && read_cursor(&follower, err) < 0) ||
	    args_get_integer(args, &after_flag, 0, INT64_MAX, &follower.cursor, err) < 0 ||
	    args_get_integer(args, &limit_flag, 1, PAGE_MAX_ITEMS, &follower.events_left, err) < 0)
		return -1;
	while (follower.events_left > 0) {
		struct arena *arena = arena_open();
		int result = poll_once(&follower, arena, err);

		arena_close(arena);
		if (result == 0)
			continue;
		/* With a cursor it has run before, so the address is hardly a typing error. */
		if (follower.cursor == NO_CURSOR || err->kind != ERR_UNAVAILABLE)
			return -1;
		if (!follower.cut_off)
			output_notice("warning: %s (still trying)", err->text);
		follower.cut_off = true;
		sleep(1);
	}
	return 0;
}
