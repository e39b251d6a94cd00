/* Posts JSON with libcurl on an event loop, without ever blocking it. */
#pragma once

#include <event2/event.h>

#include "core/base/msec.h"
#include "core/base/vec.h"

struct post {
	const char *url;
	text_list headers;
	const char *body;
};

struct reply {
	bool delivered;
	long status;      /* 0 if there was no answer */
	msec retry_after; /* 0 unless the receiver asked for a wait */
	char text[128];   /* holds nothing of the URL, or of what the receiver wrote */
};

struct http_sender;
struct transfer;

struct http_sender *sender_open(struct event_base *loop);
/* Every transfer must have ended or been cancelled. */
void sender_close(struct http_sender *sender);

/* Copies `post`. `done` is called once, later, on the loop; the transfer is gone by then. */
struct transfer *sender_post(struct http_sender *sender, const struct post *post,
                             void (*done)(void *context, const struct reply *reply), void *context);
/* `done` will not be called. */
void sender_cancel(struct http_sender *sender, struct transfer *transfer);
