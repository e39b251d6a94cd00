#include "server/http/connections.h"

#include <event2/bufferevent.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "core/base/arena.h"

struct peer {
	struct http_connections *all;
	struct bufferevent *stream;           /* until it is adopted */
	struct evhttp_connection *connection; /* from then on */
	struct event *timer;
	bool busy;
	TAILQ_ENTRY(peer) link;
};

struct http_connections {
	TAILQ_HEAD(, peer) peers; /* oldest first */
	struct timeval patience;
	size_t count;
	size_t most;
};

static void
forget(struct peer *peer)
{
	TAILQ_REMOVE(&peer->all->peers, peer, link);
	peer->all->count--;
	if (peer->stream)
		bufferevent_decref(peer->stream);
	event_free(peer->timer);
	free(peer);
}

static void
on_close(struct evhttp_connection *connection, void *peer)
{
	forget(peer);
}

static void
hang_up(struct peer *peer)
{
	struct evhttp_connection *connection = peer->connection;

	evhttp_connection_set_closecb(connection, NULL, NULL);
	forget(peer);
	evhttp_connection_free(connection);
}

/* The oldest that is only waiting gives way, so idle peers cannot shut others out. */
static void
make_room(struct http_connections *all)
{
	struct peer *peer = TAILQ_FIRST(&all->peers);

	while (peer && (peer->busy || !peer->connection))
		peer = TAILQ_NEXT(peer, link);
	if (peer)
		hang_up(peer);
}

/* libevent 2.1 shows a new connection only as the argument of its stream's callbacks. */
static void
adopt(struct peer *peer)
{
	struct http_connections *all = peer->all;
	void *connection = NULL;

	bufferevent_getcb(peer->stream, NULL, NULL, NULL, &connection);
	if (!connection) {
		forget(peer);
		return;
	}
	bufferevent_decref(peer->stream);
	peer->stream = NULL;
	peer->connection = connection;
	evhttp_connection_set_closecb(connection, on_close, peer);
	evtimer_add(peer->timer, &all->patience);
	if (all->count > all->most)
		make_room(all);
}

static void
on_timer(evutil_socket_t fd, short what, void *context)
{
	struct peer *peer = context;

	if (peer->connection)
		hang_up(peer);
	else
		adopt(peer);
}

static struct bufferevent *
on_accept(struct event_base *loop, void *context)
{
	struct http_connections *all = context;
	struct peer *peer = must_calloc(1, sizeof(*peer));

	peer->all = all;
	peer->stream = must_have(bufferevent_socket_new(loop, -1, 0));
	bufferevent_incref(peer->stream);
	peer->timer = must_have(evtimer_new(loop, on_timer, peer));
	event_active(peer->timer, EV_TIMEOUT, 0); /* runs before the stream is first read */
	TAILQ_INSERT_TAIL(&all->peers, peer, link);
	all->count++;
	return peer->stream;
}

struct http_connections *
http_connections_open(struct evhttp *http, size_t most, msec patience)
{
	struct http_connections *all = must_calloc(1, sizeof(*all));

	TAILQ_INIT(&all->peers);
	all->patience = (struct timeval){patience / SECOND, patience % SECOND * 1000};
	all->most = most;
	evhttp_set_bevcb(http, on_accept, all);
	return all;
}

void
http_connections_close(struct http_connections *connections)
{
	struct peer *peer = TAILQ_FIRST(&connections->peers);

	while (peer) {
		struct peer *next = TAILQ_NEXT(peer, link);

		forget(peer);
		peer = next;
	}
	free(connections);
}

void
http_connections_set_busy(struct http_connections *connections,
                          const struct evhttp_connection *connection, bool busy)
{
	struct peer *peer = TAILQ_FIRST(&connections->peers);

	while (peer && peer->connection != connection)
		peer = TAILQ_NEXT(peer, link);
	if (!peer || !connection)
		return;
	peer->busy = busy;
	if (busy)
		evtimer_del(peer->timer);
	else
		evtimer_add(peer->timer, &connections->patience);
}

size_t
http_connections_count(const struct http_connections *connections)
{
	return connections->count;
}
