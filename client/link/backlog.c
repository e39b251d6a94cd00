#include "client/link/backlog.h"

#include <errno.h>
#include <unistd.h>

#include "client/link/rpc.h"
#include "client/link/spool.h"
#include "client/output.h"
#include "core/base/map.h"
#include "proto/lists.h"

struct destination {
	struct invocation *invocation;
	bool unreachable;
	struct map held_series; /* those with an entry that stays, which later ones must not pass */
};

struct courier {
	struct invocation *invocation;
	struct backlog *backlog;
	VEC(struct destination) destinations; /* the configured server comes first */
};

static bool
is_meant_for(const Wire__SpoolEntry *entry, const text_list *servers)
{
	for (size_t i = 0; i < entry->n_servers; i++) {
		if (str_index(str_of(entry->servers[i]), servers->items, servers->count) >= 0)
			return true;
	}
	return false;
}

/* NULL if the entry is outside the scope. */
static struct destination *
find_destination(struct courier *courier, const Wire__SpoolEntry *entry)
{
	struct arena *arena = courier->invocation->arena;
	struct destination *destination;
	struct invocation *other;

	VEC_EACH(known, &courier->destinations) {
		if (courier->backlog->scope == BACKLOG_REDIRECT ||
		    is_meant_for(entry, &known->invocation->settings.servers))
			return known;
	}
	if (courier->backlog->scope == BACKLOG_OWN)
		return NULL;
	/* It gets no other settings: a token is for the configured server alone. */
	other = ARENA_NEW(arena, struct invocation);
	other->arena = arena;
	other->settings.ca = courier->invocation->settings.ca;
	for (size_t i = 0; i < entry->n_servers; i++)
		*VEC_PUSH(arena, &other->settings.servers) = arena_strdup(arena, entry->servers[i]);
	destination = VEC_PUSH(arena, &courier->destinations);
	destination->invocation = other;
	return destination;
}

static void
keep(struct courier *courier, const char *path, const char *cause)
{
	courier->backlog->waiting++;
	output_notice("warning: %s stays in the spool: %s", path, cause);
}

static void
set_aside(struct courier *courier, struct arena *arena, const char *path, const char *cause)
{
	const char *aside = spool_set_aside(arena, path);

	if (aside) {
		courier->backlog->set_aside++;
		output_notice("warning: a spooled run was set aside as %s: %s", aside, cause);
	} else if (errno != ENOENT) {
		keep(courier, path, cause);
	}
}

/* Of several agents that sent it, the one that removes it reports it. */
static void
finish(struct courier *courier, const char *path, const char *series, const Wire__Receipt *receipt)
{
	struct arena *arena = courier->invocation->arena;

	if (receipt->series)
		series = text_from_message(arena, receipt->series);
	if (unlink(path) == 0)
		*VEC_PUSH(arena, &courier->backlog->delivered) =
			(struct delivered_run){run_name_text(arena, series, receipt->number),
		                               verdict_from_message(receipt->verdict)};
	else if (errno != ENOENT)
		keep(courier, path, "it was delivered, but cannot be removed");
}

static void
send_entry(struct courier *courier, struct arena *arena, struct destination *to, const char *path,
           Wire__Submit *submit)
{
	Wire__Request *request = rpc_new_request(arena, WIRE__REQUEST__CALL_SUBMIT);
	struct arena *lasting = courier->invocation->arena;
	const char *series = arena_strdup(lasting, submit->series);
	void **held = map_slot(lasting, &to->held_series, str_of(series));
	Wire__Response *response;
	struct err err;

	request->submit = submit;
	if (to->unreachable || *held) {
		courier->backlog->waiting++;
	} else if (rpc_call(to->invocation, arena, request, WIRE__RESPONSE__RESULT_RECEIPT,
	                    &response, &err) == 0) {
		finish(courier, path, series, response->receipt);
	} else if (!response) {
		to->unreachable = true;
		courier->backlog->waiting++;
		courier->backlog->failure = err;
	} else if (err.kind == ERR_DENIED || err.kind == ERR_INTERNAL) {
		/* Another token, or a mended server, may yet take it. */
		*held = courier;
		keep(courier, path, err.text);
		if (err.kind == ERR_DENIED && to != courier->destinations.items)
			output_notice(
				"a token goes only to the configured server; set LAPWING_SERVER=%s",
				rpc_server(to->invocation));
	} else {
		set_aside(courier, arena, path, err.text);
	}
}

static void
deliver_entry(struct courier *courier, struct arena *arena, const char *path)
{
	struct destination *destination;
	Wire__SpoolEntry *entry;
	struct err err;

	if (spool_read(arena, path, &entry, &err) < 0) {
		if (err.kind == ERR_INVALID)
			set_aside(courier, arena, path, err.text);
		else if (err.kind != ERR_NOT_FOUND)
			keep(courier, path, err.text);
		return;
	}
	destination = find_destination(courier, entry);
	if (destination)
		send_entry(courier, arena, destination, path, entry->submit);
	else
		courier->backlog->elsewhere++;
}

int
backlog_deliver(struct invocation *invocation, struct backlog *backlog, struct err *err)
{
	struct courier courier = {invocation, backlog};
	text_list paths;

	if (spool_list(invocation->arena, invocation->settings.spool, &paths, err) < 0)
		return -1;
	VEC_PUSH(invocation->arena, &courier.destinations)->invocation = invocation;
	VEC_EACH(path, &paths) {
		struct arena *arena = arena_open();

		deliver_entry(&courier, arena, *path);
		arena_close(arena);
	}
	return 0;
}
