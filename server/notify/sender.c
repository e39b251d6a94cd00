#include "server/notify/sender.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/version.h"

#define TIMEOUT_SECONDS 15L
#define LONGEST_RETRY_AFTER HOUR

struct http_sender {
	struct event_base *loop;
	struct event *timer;
	CURLM *multi;
};

struct transfer {
	CURL *easy;
	struct curl_slist *headers;
	void (*done)(void *context, const struct reply *reply);
	void *context;
};

static struct reply
read_reply(CURL *easy, CURLcode result)
{
	struct reply reply = {0};
	curl_off_t seconds = 0;

	curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &reply.status);
	curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
	/* The status settles it, even if the rest of the answer is lost. */
	reply.delivered = reply.status / 100 == 2;
	reply.retry_after = MIN(MAX(seconds, 0), LONGEST_RETRY_AFTER / SECOND) * SECOND;
	if (reply.status >= 200)
		snprintf(reply.text, sizeof(reply.text), "HTTP %ld%s", reply.status,
		         reply.status / 100 == 3 ? ", and redirects are not followed" : "");
	else
		snprintf(reply.text, sizeof(reply.text), "%s", curl_easy_strerror(result));
	return reply;
}

static void
advance(struct http_sender *sender, curl_socket_t socket, int events)
{
	CURLMsg *news;
	int count;

	curl_multi_socket_action(sender->multi, socket, events, &count);
	while ((news = curl_multi_info_read(sender->multi, &count))) {
		struct reply reply = read_reply(news->easy_handle, news->data.result);
		struct transfer ended;
		void *transfer;

		curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &transfer);
		ended = *(struct transfer *)transfer;
		sender_cancel(sender, transfer);
		ended.done(ended.context, &reply);
	}
}

static void
on_socket(evutil_socket_t socket, short what, void *sender)
{
	advance(sender, socket,
	        (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void
on_timer(evutil_socket_t socket, short what, void *sender)
{
	advance(sender, CURL_SOCKET_TIMEOUT, 0);
}

static int
watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *old_event)
{
	struct http_sender *sender = context;
	struct event *event = NULL;

	if (old_event)
		event_free(old_event);
	if (what != CURL_POLL_REMOVE) {
		int events = EV_PERSIST | (what & CURL_POLL_IN ? EV_READ : 0) |
		             (what & CURL_POLL_OUT ? EV_WRITE : 0);

		event = must_have(
			event_new(sender->loop, socket, (short)events, on_socket, sender));
		event_add(event, NULL);
	}
	curl_multi_assign(sender->multi, socket, event);
	return 0;
}

static int
set_timer(CURLM *multi, long delay, void *context)
{
	struct http_sender *sender = context;

	if (delay < 0)
		return evtimer_del(sender->timer);
	return evtimer_add(sender->timer, (&(struct timeval){delay / 1000, delay % 1000 * 1000}));
}

struct http_sender *
sender_open(struct event_base *loop)
{
	struct http_sender *sender = must_calloc(1, sizeof(*sender));

	curl_global_init(CURL_GLOBAL_DEFAULT);
	sender->loop = loop;
	sender->timer = must_have(evtimer_new(loop, on_timer, sender));
	sender->multi = must_have(curl_multi_init());
	curl_multi_setopt(sender->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
	curl_multi_setopt(sender->multi, CURLMOPT_SOCKETDATA, sender);
	curl_multi_setopt(sender->multi, CURLMOPT_TIMERFUNCTION, set_timer);
	curl_multi_setopt(sender->multi, CURLMOPT_TIMERDATA, sender);
	/* Otherwise one receiver may wait to share the connection that another is making. */
	curl_multi_setopt(sender->multi, CURLMOPT_PIPELINING, CURLPIPE_NOTHING);
	return sender;
}

void
sender_close(struct http_sender *sender)
{
	curl_multi_cleanup(sender->multi);
	event_free(sender->timer);
	free(sender);
	curl_global_cleanup();
}

static size_t
discard(char *bytes, size_t size, size_t count, void *context)
{
	return size * count;
}

static void
add_header(struct transfer *transfer, const char *header)
{
	transfer->headers = must_have(curl_slist_append(transfer->headers, header));
}

struct transfer *
sender_post(struct http_sender *sender, const struct post *post,
            void (*done)(void *context, const struct reply *reply), void *context)
{
	struct transfer *transfer = must_calloc(1, sizeof(*transfer));
	CURL *easy = must_have(curl_easy_init());

	*transfer = (struct transfer){easy, NULL, done, context};
	add_header(transfer, "Content-Type: application/json");
	add_header(transfer, "Expect:");
	VEC_EACH(header, &post->headers)
		add_header(transfer, *header);
	/* The settings admit only http and https, and libcurl follows no redirect unless told. */
	curl_easy_setopt(easy, CURLOPT_URL, post->url);
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)strlen(post->body));
	curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, post->body);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, "lapwingd/" LAPWING_VERSION);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
	curl_easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Do not wait for a name lookup that has outlasted the timeout. */
	curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
	curl_multi_add_handle(sender->multi, easy);
	return transfer;
}

void
sender_cancel(struct http_sender *sender, struct transfer *transfer)
{
	curl_multi_remove_handle(sender->multi, transfer->easy);
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	free(transfer);
}
