#include "server/rpc/peers.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <sys/resource.h>

#include "server/log.h"

enum {
	/* A peer that sends and never reads would otherwise come to hold every slot. */
	REQUESTS_PER_PEER = 16,
	CLOSE_WAIT_MS = 10000,
};

struct peer {
	nng_pipe pipe;
	int requests;
	msec idle_since;
	uint16_t remote_port;
};

struct peers {
	size_t limit;
	msec idle_timeout;
	pthread_mutex_t lock; /* guards what follows; nng is never called under it */
	struct peer *items;
	struct peer_counts counts;
	msec close_due; /* by when nng must have finished a close; unknown if none is pending */
};

static struct peer *
find(struct peers *peers, nng_pipe pipe)
{
	for (size_t i = 0; i < peers->counts.open; i++) {
		if (peers->items[i].pipe.id == pipe.id)
			return &peers->items[i];
	}
	return NULL;
}

static void
forget(struct peers *peers, struct peer *peer)
{
	if (peer)
		*peer = peers->items[--peers->counts.open];
}

static uint16_t
remote_port_of(nng_pipe pipe)
{
	nng_sockaddr address;

	if (nng_pipe_get_addr(pipe, NNG_OPT_REMADDR, &address) != 0)
		return 0;
	if (address.s_family == NNG_AF_INET6)
		return ntohs(address.s_in6.sa_port);
	return address.s_family == NNG_AF_INET ? ntohs(address.s_in.sa_port) : 0;
}

static void
on_connect(nng_pipe pipe, nng_pipe_ev event, void *context)
{
	struct peers *peers = context;
	struct peer peer = {pipe, 0, msec_monotonic(), remote_port_of(pipe)};
	bool full;

	pthread_mutex_lock(&peers->lock);
	full = peers->counts.open == peers->limit;
	if (full)
		peers->counts.refused++;
	else
		peers->items[peers->counts.open++] = peer;
	pthread_mutex_unlock(&peers->lock);
	if (full)
		nng_pipe_close(pipe);
}

static void
on_disconnect(nng_pipe pipe, nng_pipe_ev event, void *context)
{
	struct peers *peers = context;

	pthread_mutex_lock(&peers->lock);
	forget(peers, find(peers, pipe));
	peers->close_due = MSEC_UNKNOWN;
	pthread_mutex_unlock(&peers->lock);
}

/* Half of the descriptors are left for the database, HTTP and unfinished handshakes. */
static size_t
fit_descriptor_limit(size_t wanted)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return wanted;
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0)
		files.rlim_cur = files.rlim_max;
	if (files.rlim_cur / 2 >= wanted)
		return wanted;
	log_line(LOG_AT_WARNING,
	         "taking %zu connections, not %zu: raise the limit on open files to %zu",
	         (size_t)files.rlim_cur / 2, wanted, 2 * wanted);
	return files.rlim_cur / 2;
}

struct peers *
peers_watch(nng_socket socket, const struct link_settings *link)
{
	struct peers *peers = must_calloc(1, sizeof(*peers));

	peers->limit = fit_descriptor_limit((size_t)link->max_connections);
	peers->idle_timeout = link->idle_timeout;
	peers->close_due = MSEC_UNKNOWN;
	peers->items = must_calloc(peers->limit, sizeof(*peers->items));
	pthread_mutex_init(&peers->lock, NULL);
	nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, on_connect, peers);
	nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_disconnect, peers);
	return peers;
}

/* A flooder is not closed: closing a TLS pipe while it delivers can hang nng 1.5's clean-up. */
bool
peers_begin_request(struct peers *peers, nng_pipe pipe)
{
	struct peer *peer;
	bool floods;

	pthread_mutex_lock(&peers->lock);
	peer = find(peers, pipe);
	floods = peer && peer->requests == REQUESTS_PER_PEER;
	if (floods)
		peers->counts.dropped_requests++;
	else if (peer)
		peer->requests++;
	pthread_mutex_unlock(&peers->lock);
	return peer && !floods;
}

void
peers_end_request(struct peers *peers, nng_pipe pipe)
{
	struct peer *peer;

	pthread_mutex_lock(&peers->lock);
	peer = find(peers, pipe);
	if (peer) {
		peer->requests--;
		peer->idle_since = msec_monotonic();
	}
	pthread_mutex_unlock(&peers->lock);
}

bool
peers_has(struct peers *peers, nng_pipe pipe)
{
	bool found;

	pthread_mutex_lock(&peers->lock);
	found = find(peers, pipe) != NULL;
	pthread_mutex_unlock(&peers->lock);
	return found;
}

bool
peers_has_port(struct peers *peers, uint16_t remote_port)
{
	bool found = false;

	pthread_mutex_lock(&peers->lock);
	for (size_t i = 0; i < peers->counts.open && !found; i++)
		found = peers->items[i].remote_port == remote_port;
	pthread_mutex_unlock(&peers->lock);
	return found;
}

void
peers_close_idle(struct peers *peers)
{
	msec too_old = msec_monotonic() - peers->idle_timeout;
	struct arena *arena = arena_open();
	VEC(nng_pipe) idle = {0};

	pthread_mutex_lock(&peers->lock);
	for (size_t i = peers->counts.open; i-- > 0;) {
		struct peer *peer = &peers->items[i];

		if (peer->requests == 0 && peer->idle_since <= too_old) {
			*VEC_PUSH(arena, &idle) = peer->pipe;
			forget(peers, peer);
		}
	}
	peers->counts.expired += idle.count;
	if (idle.count > 0)
		peers->close_due = msec_min(peers->close_due, msec_monotonic() + CLOSE_WAIT_MS);
	pthread_mutex_unlock(&peers->lock);
	VEC_EACH(pipe, &idle)
		nng_pipe_close(*pipe);
	arena_close(arena);
}

struct peer_counts
peers_count(struct peers *peers)
{
	struct peer_counts counts;

	pthread_mutex_lock(&peers->lock);
	counts = peers->counts;
	counts.stuck = msec_known(peers->close_due) && msec_monotonic() > peers->close_due;
	pthread_mutex_unlock(&peers->lock);
	return counts;
}
