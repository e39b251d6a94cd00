#include "server/nng_handshakes.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	/* Bounds the search where the limit on open files is in the millions. */
	MOST_DESCRIPTORS = 65536
};

union address {
	struct sockaddr any;
	struct sockaddr_in four;
	struct sockaddr_in6 six;
};

/* 0 unless that end is a TCP address. */
static uint16_t
port_of(int fd, bool remote)
{
	union address address = {.six = {0}};
	socklen_t size = sizeof(address);

	if ((remote ? getpeername(fd, &address.any, &size) : getsockname(fd, &address.any, &size)) <
	    0)
		return 0;
	if (address.any.sa_family == AF_INET6)
		return ntohs(address.six.sin6_port);
	return address.any.sa_family == AF_INET ? ntohs(address.four.sin_port) : 0;
}

/* By what we sent, because a peer can keep dripping bytes. */
static bool
is_stalled(int fd, msec limit)
{
	struct tcp_info info = {0};
	socklen_t size = sizeof(info);

	return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
	       info.tcpi_state == TCP_ESTABLISHED && info.tcpi_last_data_sent >= limit;
}

/* The descriptor stays nng's, which closes it once its read fails. */
void
handshakes_end_stalled(uint16_t port, struct peers *peers, msec limit)
{
	long count = MIN(sysconf(_SC_OPEN_MAX), MOST_DESCRIPTORS);

	/* Listing /proc/self/fd would fail just when it matters: with no descriptor left. */
	for (int fd = 0; fd < count; fd++) {
		if (port_of(fd, false) == port && is_stalled(fd, limit) &&
		    !peers_has_port(peers, port_of(fd, true)))
			shutdown(fd, SHUT_RDWR);
	}
}
