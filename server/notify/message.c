#include "server/notify/message.h"

#include <event2/util.h>
#include <inttypes.h>
#include <mbedtls/base64.h>
#include <mbedtls/md.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "core/export/lists_json.h"
#include "server/notify/sender.h"

enum {
	SLACK_SECTION_MAX = 3000,
	LINES_IN_SECTION = 10,
	/* Alertmanager keeps an alert through so many missed reminders. */
	REMINDERS_TO_EXPIRY = 10,
};

/* Alertmanager takes an end that is in its own future as no end, so allow for its clock. */
#define CLOCK_SKEW (10 * SECOND)
/* Nothing says when an overdue step ends, so in Alertmanager it fires for this long. */
#define OVERDUE_FIRES_FOR (15 * MINUTE)

const char *
message_new_uid(struct arena *arena)
{
	uint64_t random[2];

	evutil_secure_rng_get_bytes(random, sizeof(random));
	return arena_printf(arena, "msg_%016" PRIx64 "%016" PRIx64, random[0], random[1]);
}

static const char *
link_to(struct arena *arena, const struct message *message, const struct alert *alert)
{
	if (!message->public_url || message->test)
		return NULL;
	return arena_printf(arena, "%s/alerts/%" PRId64, message->public_url, alert->id);
}

static const char *
summary_of(struct arena *arena, const struct message *message, const struct alert *alert)
{
	static const char *const openings[ALERT_ACTION_COUNT] = {
		"Slower",    "Acknowledged", "Recovered", "Accepted as the new baseline",
		"Dismissed", "Slower still"};
	msec lost = alert->state == ALERT_RESOLVED ? alert->cost : alert_current_cost(alert);
	const char *cost = "";

	if (msec_known(lost))
		cost = arena_printf(arena, ", %s %s a run",
		                    alert->state == ALERT_RESOLVED ? "had cost" : "costs",
		                    msec_format(lost).text);
	return arena_printf(arena, "%s: %s in %s%s",
	                    message->test ? "Test"
	                    : alert_last_action(alert) == ACTION_OPENED && alert->entries.count > 1
	                            ? "Reopened"
	                            : openings[alert_last_action(alert)],
	                    alert->key ? alert->key : "the whole run", alert->series, cost);
}

/* In the words of `lapwing alerts`, whose first line the summary replaces. */
static const char *
details_of(struct arena *arena, const struct alert *alert)
{
	struct alert copy = *alert;
	struct buffer text = {0}, details = {0};
	struct str rest, line;
	const char *result;

	alerts_as_text(&text, &(struct alert_page){{&copy, 1, 1}});
	rest = buffer_str(&text);
	str_take_until(&rest, "\n", &line);
	while (str_take_until(&rest, "\n", &line))
		buffer_printf(&details, "%s%.*s", details.len ? "\n" : "", STR_ARG(str_trim(line)));
	result = arena_str(arena, buffer_str(&details));
	buffer_free(&text);
	buffer_free(&details);
	return result;
}

static void
write_webhook(struct arena *arena, const struct message *message, struct buffer *out)
{
	const struct alert *alert = message->alerts.items;
	const char *change = alert_action_name(alert_last_action(alert));
	struct json *json = json_open(out);

	json_text(json, "type", message->test ? "test" : arena_printf(arena, "alert.%s", change));
	json_date(json, "timestamp", alert->changed_at);
	json_text(json, "summary", summary_of(arena, message, alert));
	json_text(json, "url", link_to(arena, message, alert));
	alert_as_json(json, "data", alert);
	json_close(json);
}

/* Escaped, and cut between characters to what a section holds. */
static const char *
slack_text(struct arena *arena, const char *text)
{
	struct str rest = str_of(text);
	struct buffer out = {0};
	const char *result;

	while (rest.len > 0 && out.len + strlen("&amp;...") <= SLACK_SECTION_MAX) {
		size_t width, len = rest.data[0] == '\n' ? 1 : text_next(rest, &width);
		struct str next = str_first(rest, len);

		buffer_add(&out, str_is(next, "&")   ? str_of("&amp;")
		                 : str_is(next, "<") ? str_of("&lt;")
		                 : str_is(next, ">") ? str_of("&gt;")
		                                     : next);
		rest = str_skip(rest, len);
	}
	buffer_puts(&out, rest.len > 0 ? "..." : "");
	result = arena_str(arena, buffer_str(&out));
	buffer_free(&out);
	return result;
}

static void
write_section(struct json *json, const char *text, bool markup)
{
	json_begin_object(json, NULL);
	json_text(json, "type", "section");
	json_begin_object(json, "text");
	json_text(json, "type", markup ? "mrkdwn" : "plain_text");
	json_text(json, "text", text);
	if (markup)
		json_bool(json, "verbatim", true);
	else
		json_bool(json, "emoji", false);
	json_end_object(json);
	json_end_object(json);
}

static void
write_slack_digest(struct arena *arena, const struct message *message, struct buffer *out)
{
	const struct alert *first = message->alerts.items;
	const char *title = arena_printf(arena, "Incident %" PRId64, first->incident);
	const char *summary =
		slack_text(arena, arena_printf(arena, "%s: %s, with %s", title, first->key,
	                                       text_count(arena, message->alerts.count, "update")));
	struct json *json = json_open(out);
	struct buffer lines = {0};

	json_text(json, "text", summary);
	json_bool(json, "mrkdwn", false);
	json_begin_array(json, "blocks");
	write_section(json, summary, false);
	for (size_t i = 0; i < message->alerts.count; i++) {
		struct alert brief = first[i];

		brief.key = arena_printf(arena, "alert %" PRId64, brief.id);
		buffer_printf(&lines, "%s%s", lines.len ? "\n" : "",
		              summary_of(arena, message, &brief));
		if ((i + 1) % LINES_IN_SECTION == 0 || i + 1 == message->alerts.count) {
			write_section(json, slack_text(arena, arena_str(arena, buffer_str(&lines))),
			              false);
			buffer_truncate(&lines, 0);
		}
	}
	if (message->public_url)
		write_section(json,
		              arena_printf(arena, "<%s/incidents/%" PRId64 "|%s>",
		                           slack_text(arena, message->public_url), first->incident,
		                           title),
		              true);
	json_end_array(json);
	json_close(json);
	buffer_free(&lines);
}

/* Text from logs goes in plain sections: markup has no way to escape `*` or `_`. */
static void
write_slack(struct arena *arena, const struct message *message, struct buffer *out)
{
	const struct alert *alert = message->alerts.items;
	const char *summary = slack_text(arena, summary_of(arena, message, alert));
	const char *link = link_to(arena, message, alert);
	const char *title = arena_printf(arena, "Alert %" PRId64, alert->id);
	struct json *json = json_open(out);

	if (link)
		title = arena_printf(arena, "<%s|%s>", slack_text(arena, link), title);
	json_text(json, "text", summary);
	json_bool(json, "mrkdwn", false);
	json_begin_array(json, "blocks");
	write_section(json, summary, false);
	write_section(json, slack_text(arena, details_of(arena, alert)), false);
	if (!message->test && strlen(title) <= SLACK_SECTION_MAX)
		write_section(json, title, true);
	json_end_array(json);
	json_close(json);
}

/* After the clock has stepped back it could follow the end, and Alertmanager rejects that. */
static msec
starts_at(const struct message *message, msec began)
{
	return MIN(began, message->now);
}

static msec
ends_at(const struct message *message, const struct alert *alert)
{
	if (message->test)
		return message->now + MINUTE;
	if (alert_is_live(alert))
		return message->now + REMINDERS_TO_EXPIRY * message->receiver->resend_every;
	return MAX(starts_at(message, alert->opened_at),
	           MIN(alert->changed_at, message->now - CLOCK_SKEW));
}

/* Labels are the alert's identity, so nothing in them changes during its life. */
static void
write_alertmanager(struct arena *arena, const struct message *message, struct buffer *out)
{
	struct json *json = json_open_array(out);

	VEC_EACH(alert, &message->alerts) {
		const char *link = link_to(arena, message, alert);

		json_begin_object(json, NULL);
		json_begin_object(json, "labels");
		json_text(json, "alertname", message->test ? "LapwingTest" : "LapwingRegression");
		json_text(json, "severity", "warning");
		json_text(json, "alert_id", arena_printf(arena, "%" PRId64, alert->id));
		json_text(json, "series", alert->series);
		if (alert->key)
			json_text(json, "step", alert->key);
		json_end_object(json);
		json_begin_object(json, "annotations");
		json_text(json, "summary", summary_of(arena, message, alert));
		json_text(json, "description", details_of(arena, alert));
		json_text(json, "state", alert_state_name(alert->state));
		json_text(json, "incident", text_number(arena, alert->incident));
		json_end_object(json);
		json_date(json, "startsAt", starts_at(message, alert->opened_at));
		json_date(json, "endsAt", ends_at(message, alert));
		if (link)
			json_text(json, "generatorURL", link);
		json_end_object(json);
	}
	json_close(json);
}

static const char *
overdue_summary(struct arena *arena, const struct overdue_report *report)
{
	return arena_printf(arena, "Overdue: %s in %s, running %s, usually %s", report->key,
	                    report->series, msec_format(report->running).text,
	                    msec_format(report->usual).text);
}

static void
write_overdue_webhook(struct arena *arena, const struct message *message, struct buffer *out)
{
	const struct overdue_report *report = message->overdue;
	struct json *json = json_open(out);

	json_text(json, "type", "step.overdue");
	json_date(json, "timestamp", report->reported_at);
	json_text(json, "summary", overdue_summary(arena, report));
	json_text(json, "url", report->job_url);
	json_begin_object(json, "data");
	json_text(json, "series", report->series);
	json_text(json, "run_id", report->run_id);
	json_text(json, "key", report->key);
	json_seconds(json, "running_s", report->running);
	json_seconds(json, "usual_s", report->usual);
	json_text(json, "branch", report->branch);
	json_end_object(json);
	json_close(json);
}

static void
write_overdue_slack(struct arena *arena, const struct message *message, struct buffer *out)
{
	const struct overdue_report *report = message->overdue;
	const char *summary = slack_text(arena, overdue_summary(arena, report));
	struct json *json = json_open(out);

	json_text(json, "text", summary);
	json_bool(json, "mrkdwn", false);
	json_begin_array(json, "blocks");
	write_section(json, summary, false);
	if (report->job_url && report->job_url[0])
		write_section(json, slack_text(arena, report->job_url), false);
	json_end_array(json);
	json_close(json);
}

static void
write_overdue_alertmanager(struct arena *arena, const struct message *message, struct buffer *out)
{
	const struct overdue_report *report = message->overdue;
	struct json *json = json_open_array(out);

	json_begin_object(json, NULL);
	json_begin_object(json, "labels");
	json_text(json, "alertname", "LapwingOverdue");
	json_text(json, "severity", "warning");
	json_text(json, "series", report->series);
	json_text(json, "run_id", report->run_id);
	json_text(json, "step", report->key);
	json_end_object(json);
	json_begin_object(json, "annotations");
	json_text(json, "summary", overdue_summary(arena, report));
	if (report->job_url)
		json_text(json, "job_url", report->job_url);
	json_end_object(json);
	json_date(json, "startsAt", starts_at(message, report->reported_at));
	json_date(json, "endsAt", message->now + OVERDUE_FIRES_FOR);
	json_end_object(json);
	json_close(json);
}

/* As Standard Webhooks lays down. */
static void
sign(struct arena *arena, const struct message *message, struct post *post)
{
	int64_t seconds = message->now / SECOND;
	struct str key = message->receiver->key;
	const char *text =
		arena_printf(arena, "%s.%" PRId64 ".%s", message->uid, seconds, post->body);
	unsigned char mac[32], encoded[48];
	size_t len;

	*VEC_PUSH(arena, &post->headers) = arena_printf(arena, "webhook-id: %s", message->uid);
	*VEC_PUSH(arena, &post->headers) =
		arena_printf(arena, "webhook-timestamp: %" PRId64, seconds);
	if (key.len == 0)
		return;
	/* Only a lack of memory makes these fail. */
	if (mbedtls_md_hmac(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256),
	                    (const unsigned char *)key.data, key.len, (const unsigned char *)text,
	                    strlen(text), mac) != 0 ||
	    mbedtls_base64_encode(encoded, sizeof(encoded), &len, mac, sizeof(mac)) != 0)
		abort();
	*VEC_PUSH(arena, &post->headers) =
		arena_printf(arena, "webhook-signature: v1,%s", (const char *)encoded);
}

struct post
message_as_post(struct arena *arena, const struct message *message)
{
	static const struct {
		void (*alerts)(struct arena *, const struct message *, struct buffer *);
		void (*overdue)(struct arena *, const struct message *, struct buffer *);
	} writers[] = {
		[RECEIVER_WEBHOOK] = {write_webhook, write_overdue_webhook},
		[RECEIVER_SLACK] = {write_slack, write_overdue_slack},
		[RECEIVER_ALERTMANAGER] = {write_alertmanager, write_overdue_alertmanager},
	};
	struct post post = {.url = message->receiver->url};
	struct buffer body = {0};

	if (message->overdue)
		writers[message->receiver->type].overdue(arena, message, &body);
	else if (message->digest)
		write_slack_digest(arena, message, &body);
	else
		writers[message->receiver->type].alerts(arena, message, &body);
	post.body = arena_str(arena, buffer_str(&body));
	buffer_free(&body);
	if (message->receiver->type == RECEIVER_WEBHOOK)
		sign(arena, message, &post);
	return post;
}
