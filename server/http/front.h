/* Serves the routes over HTTP, on the event loop. */
#pragma once

#include "server/http/route.h"
#include "server/workers.h"

struct http_front;

/* Asked on the loop, for each request, to add what only the loop may read. */
struct counts_source {
	void (*add)(void *context, struct arena *arena, struct server_counts *counts);
	void *context;
};

int http_front_open(struct event_base *loop, struct workers *workers,
                    const struct settings *settings, struct counts_source counts,
                    struct http_front **out, struct err *err);
/* The address that it listens on, with the port that the system chose for port 0. */
const char *http_front_url(const struct http_front *front);
/* After the workers have stopped. */
void http_front_close(struct http_front *front);

/* `name` must outlive the arena. */
void counts_add(struct arena *arena, label_list *list, const char *name, uint64_t number);
