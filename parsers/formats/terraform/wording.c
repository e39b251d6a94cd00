/*
 * Terraform 0.12 and later, and OpenTofu:
 *     # aws_lb.public will be created
 *     aws_lb.public: Creating...
 *     aws_lb.public: Still creating... [10s elapsed]          1.12 and later: [00m10s elapsed]
 *     aws_lb.public: Creation complete after 2m31s [id=x]
 *     Error: TEXT
 *       with aws_lb.public,                                   0.15 and later
 *       on main.tf line 3, in resource "aws_lb" "public":
 *     Apply complete! Resources: 1 added, 0 changed, 0 destroyed.
 * Up to 0.11:
 *     + aws_lb.public[0]
 *     aws_lb.public.0: Still creating... (ID: x, 10s elapsed)
 *     * module.edge.aws_lb.public[0]: 1 error occurred:
 *     * aws_lb.public.0: TEXT
 */
#include "parsers/formats/terraform/wording.h"

#include "core/base/attributes.h"

struct phrase {
	const char *words;
	enum terraform_event_kind kind;
	enum action action;
};

/* After "ADDRESS: ". */
static const struct phrase resource_phrases[] = {
	{"Still creating...", EVENT_PROGRESS, ACTION_APPLY},
	{"Still modifying...", EVENT_PROGRESS, ACTION_APPLY},
	{"Still destroying...", EVENT_PROGRESS, ACTION_DESTROY},
	{"Still reading...", EVENT_PROGRESS, ACTION_READ},
	{"Still opening...", EVENT_PROGRESS, ACTION_OPEN},
	{"Still renewing...", EVENT_PROGRESS, ACTION_RENEW},
	{"Still closing...", EVENT_PROGRESS, ACTION_CLOSE},
	{"Creating...", EVENT_START, ACTION_APPLY},
	{"Modifying...", EVENT_START, ACTION_APPLY},
	{"Destroying...", EVENT_START, ACTION_DESTROY},
	{"Reading...", EVENT_START, ACTION_READ},
	{"Opening...", EVENT_START, ACTION_OPEN},
	{"Renewing...", EVENT_START, ACTION_RENEW},
	{"Closing...", EVENT_START, ACTION_CLOSE},
	{"Creation complete", EVENT_COMPLETE, ACTION_APPLY},
	{"Modifications complete", EVENT_COMPLETE, ACTION_APPLY},
	{"Destruction complete", EVENT_COMPLETE, ACTION_DESTROY},
	{"Read complete", EVENT_COMPLETE, ACTION_READ},
	{"Opening complete", EVENT_COMPLETE, ACTION_OPEN},
	{"Open complete", EVENT_COMPLETE, ACTION_OPEN},
	{"Renewal complete", EVENT_COMPLETE, ACTION_RENEW},
	{"Renew complete", EVENT_COMPLETE, ACTION_RENEW},
	{"Closing complete", EVENT_COMPLETE, ACTION_CLOSE},
	{"Close complete", EVENT_COMPLETE, ACTION_CLOSE},
	/* HCP Terraform words these from the -json form. */
	{"Creation errored", EVENT_ERRORED, ACTION_APPLY},
	{"Modifications errored", EVENT_ERRORED, ACTION_APPLY},
	{"Destruction errored", EVENT_ERRORED, ACTION_DESTROY},
	{"Refreshing...", EVENT_START, ACTION_READ},
	{"Refresh complete after", EVENT_COMPLETE, ACTION_READ},
	{"Refreshing state...", EVENT_PREPARING, ACTION_REFRESH},
	{"Preparing import...", EVENT_PREPARING, ACTION_REFRESH},
	{"Provisioning with ", EVENT_PROVISIONING, ACTION_APPLY},
};

/* After "# ADDRESS ". */
static const struct phrase plan_phrases[] = {
	{"will be created", EVENT_PLANNED, ACTION_APPLY},
	{"will be updated", EVENT_PLANNED, ACTION_APPLY},
	{"will be destroyed", EVENT_PLANNED, ACTION_DESTROY},
	{"will be read", EVENT_PLANNED, ACTION_READ},
	{"will be replaced", EVENT_PLANNED, ACTION_REPLACE},
	{"must be replaced", EVENT_PLANNED, ACTION_REPLACE},
	{"is tainted, so ", EVENT_PLANNED, ACTION_REPLACE},
};

/* Before an address. */
static const struct phrase terse_plan_phrases[] = {
	{"+ ", EVENT_PLANNED, ACTION_APPLY},     {"~ ", EVENT_PLANNED, ACTION_APPLY},
	{"- ", EVENT_PLANNED, ACTION_DESTROY},   {"<= ", EVENT_PLANNED, ACTION_READ},
	{"-/+ ", EVENT_PLANNED, ACTION_REPLACE},
};

static const struct phrase command_phrases[] = {
	{"Apply complete! Resources:", EVENT_APPLIED, ACTION_APPLY},
	{"Destroy complete! Resources:", EVENT_APPLIED, ACTION_DESTROY},
	{"Acquiring state lock. This may", EVENT_LOCKING, ACTION_APPLY},
	{"Initializing the backend...", EVENT_INIT_BEGINS, ACTION_APPLY},
	{"Initializing modules...", EVENT_INIT_BEGINS, ACTION_APPLY},
	{"Initializing provider plugins...", EVENT_INIT_BEGINS, ACTION_APPLY},
	{"Initializing HCP Terraform...", EVENT_INIT_BEGINS, ACTION_APPLY},
	{"Initializing Terraform Cloud...", EVENT_INIT_BEGINS, ACTION_APPLY},
	{"Terraform has been successfully initialized!", EVENT_INIT_ENDS, ACTION_APPLY},
	{"OpenTofu has been successfully initialized!", EVENT_INIT_ENDS, ACTION_APPLY},
	{"HCP Terraform has been successfully initialized!", EVENT_INIT_ENDS, ACTION_APPLY},
	{"Terraform Cloud has been successfully initialized!", EVENT_INIT_ENDS, ACTION_APPLY},
	{"Refreshing Terraform state in-memory", EVENT_PREPARING, ACTION_APPLY},
	{"Running apply in ", EVENT_BANNER, ACTION_APPLY},
	{"Running plan in ", EVENT_BANNER, ACTION_APPLY},
	{"Terraform will perform the following actions", EVENT_PLAN_BEGINS, ACTION_APPLY},
	{"OpenTofu will perform the following actions", EVENT_PLAN_BEGINS, ACTION_APPLY},
	{"No changes. Your infrastructure ", EVENT_NO_CHANGES, ACTION_APPLY},
	{"No changes. Infrastructure is up-to-date", EVENT_NO_CHANGES, ACTION_APPLY},
	{"No changes. No objects need to be destroyed", EVENT_NO_CHANGES, ACTION_DESTROY},
	{"You can apply this plan to save these new output", EVENT_PLAN_TOTAL, ACTION_APPLY},
	{"Saved the plan to:", EVENT_PLAN_ENDS, ACTION_APPLY},
	{"This plan was saved to:", EVENT_PLAN_ENDS, ACTION_APPLY},
	{"Note: You didn't use the -out option", EVENT_PLAN_ENDS, ACTION_APPLY},
	{"Note: You didn't specify an \"-out\"", EVENT_PLAN_ENDS, ACTION_APPLY},
	{"Releasing state lock. This may", EVENT_PLAN_ENDS, ACTION_APPLY},
	{"Apply cancelled.", EVENT_PLAN_ENDS, ACTION_APPLY},
	{"Destroy cancelled.", EVENT_PLAN_ENDS, ACTION_APPLY},
	{"Do you want to perform these actions", EVENT_PROMPT, ACTION_APPLY},
	{"Do you really want to destroy", EVENT_PROMPT, ACTION_APPLY},
	{"Enter a value:", EVENT_ANSWERED, ACTION_APPLY},
	{"Interrupt received.", EVENT_INTERRUPTED, ACTION_APPLY},
	{"Two interrupts received.", EVENT_INTERRUPTED, ACTION_APPLY},
};

/* Before an address. */
static const struct phrase invocation_phrases[] = {
	{"Action started: ", EVENT_START, ACTION_INVOKE},
	{"Action complete: ", EVENT_COMPLETE, ACTION_INVOKE},
	{"Action failed: ", EVENT_ERRORED, ACTION_INVOKE},
};

#define TAKE_PHRASE(s, phrases, event) take_phrase(s, phrases, COUNT_OF(phrases), event)

IN_LINE static inline bool
take_phrase(struct str *s, const struct phrase *phrases, size_t count,
            struct terraform_event *event)
{
#pragma GCC unroll 32 /* so that this compares with constants */
	for (size_t i = 0; i < count; i++) {
		if (str_take(s, phrases[i].words)) {
			event->kind = phrases[i].kind;
			event->action = phrases[i].action;
			return true;
		}
	}
	return false;
}

/* A printed duration ends in seconds, so "1m" is what is left of a line that was cut. */
static msec
duration_of(struct str word)
{
	msec duration;

	return str_ends(word, "s") && msec_take_duration(&word, &duration) && word.len == 0
	               ? duration
	               : MSEC_UNKNOWN;
}

/* An id can hold anything, so this reads from the end. */
static msec
elapsed_in_progress(struct str rest)
{
	struct str word;

	if ((!str_take_suffix(&rest, " elapsed]") && !str_take_suffix(&rest, " elapsed)")) ||
	    !str_take_last(&rest, " ", &word))
		return MSEC_UNKNOWN;
	if (!str_take(&word, "["))
		str_take(&word, "(");
	return duration_of(word);
}

static inline bool
take_deposed(struct str *s)
{
	struct str rest = *s, remark;

	if (str_take(s, ".deposed"))
		return true;
	if (!str_take(&rest, " (") || !str_take_until(&rest, ")", &remark))
		return false;
	if (!str_starts(remark, "deposed") &&
	    !(remark.len == 8 && str_only(remark, "0123456789abcdef")))
		return false;
	*s = rest;
	return true;
}

static inline void
read_resource_line(struct str rest, struct terraform_event *event)
{
	struct str provisioner;

	/* The two built-in provisioners that print can write most of a log. */
	if (str_starts(rest, " (local-exec):") || str_starts(rest, " (remote-exec):")) {
		event->kind = EVENT_PROVISIONING;
		return;
	}
	event->deposed = take_deposed(&rest);
	if (str_take(&rest, " (")) {
		if (str_take_until(&rest, "):", &provisioner) && !str_has(provisioner, " "))
			event->kind = EVENT_PROVISIONING;
		return;
	}
	if (!str_take(&rest, ": ") || !TAKE_PHRASE(&rest, resource_phrases, event))
		return;
	if (event->kind == EVENT_PROGRESS) {
		event->elapsed = elapsed_in_progress(rest);
	} else if (event->kind == EVENT_COMPLETE || event->kind == EVENT_ERRORED) {
		/* Before 0.10.3 there is no duration. */
		if (rest.len == 0 || str_starts(rest, " (ID: "))
			return;
		str_take(&rest, " after");
		event->elapsed = duration_of(str_take_word(&rest));
		if (!msec_known(event->elapsed))
			event->kind = EVENT_UNREADABLE;
	}
}

/* Sums " 1 imported, 2 added, 0 changed, 3 destroyed." without what takes no step. */
static int64_t
count_changes(struct str totals)
{
	int64_t sum = 0, count;

	while (str_take(&totals, " ") && str_take_number(&totals, &count)) {
		struct str what = str_take_word(&totals);

		if (str_starts(what, "added") || str_starts(what, "changed") ||
		    str_starts(what, "destroyed"))
			sum += MIN(count, RUN_MAX_STEPS);
	}
	return sum;
}

static void
read_alone(struct str text, struct address_memo *memo, struct terraform_event *event)
{
	size_t len;

	*event = NO_EVENT;
	if (str_take(&text, "# ")) {
		if (address_take(&text, &event->address)) {
			event->deposed = take_deposed(&text);
			if (str_take(&text, " "))
				TAKE_PHRASE(&text, plan_phrases, event);
		}
	} else if ((len = memo ? address_scan_next(text, memo, &event->address)
	                       : address_scan(text, &event->address))) {
		read_resource_line(str_skip(text, len), event);
	} else if (text.len == 0 || text.data[0] < 'A' || text.data[0] > 'Z') {
		return;
	} else if (str_take(&text, "Plan: ")) {
		if (str_has(text, " to add, "))
			event->kind = EVENT_PLAN_TOTAL;
	} else if (TAKE_PHRASE(&text, invocation_phrases, event)) {
		if (!address_take(&text, &event->address))
			event->kind = EVENT_NONE;
	} else if (TAKE_PHRASE(&text, command_phrases, event)) {
		if (event->kind == EVENT_APPLIED)
			event->changes = count_changes(text);
		if (event->kind == EVENT_BANNER && !str_has(text, "Output will stream here"))
			event->kind = EVENT_NONE;
	}
}

struct terraform_event
wording_read_alone(struct str text)
{
	struct terraform_event event;

	read_alone(text, NULL, &event);
	return event;
}

static void
keep_error(struct wording *wording, struct str text)
{
	text = str_first(text, sizeof(wording->error));
	wording->in_error = true;
	wording->error_len = text.len;
	if (text.len > 0)
		memcpy(wording->error, text.data, text.len);
}

/* `rest` follows "on ". */
static bool
read_error_place(struct str rest, struct terraform_event *event)
{
	struct str file;
	int64_t number;

	if (!str_take_until(&rest, " line ", &file) || !str_take_number(&rest, &number) ||
	    !str_ends(rest, ":"))
		return false;
	if ((str_take(&rest, ", in resource ") || str_take(&rest, ", in data ")) &&
	    quoted_take(&rest, &event->block_type) && str_take(&rest, " "))
		quoted_take(&rest, &event->block_name);
	return true;
}

static bool
read_place(struct str text, struct terraform_event *event)
{
	if (str_take(&text, "with "))
		return str_take_suffix(&text, ",") && address_parse(text, &event->address);
	return str_take(&text, "on ") && read_error_place(text, event);
}

/* In 0.11 a heading has the full address, and the error under it has none or a partial one. */
static void
read_error_bullet(struct wording *wording, struct str rest, struct terraform_event *event)
{
	struct address inner, outer;
	struct str heading = {wording->error, wording->error_len};
	bool named = address_take(&rest, &inner) && str_take(&rest, ": ");

	if (named && str_ends(rest, " occurred:") && is_digit(rest.data[0])) {
		keep_error(wording, (struct str){inner.resource.data,
		                                 (size_t)(rest.data - inner.resource.data)});
		return;
	}
	if (address_take(&heading, &outer) && str_is(heading, ": ") &&
	    (!named || str_same(outer.local, inner.local))) {
		event->address = outer;
		if (named && outer.index.len == 0)
			event->address.index = inner.index;
	} else if (named) {
		event->address = inner;
	} else {
		event->detail = rest;
		return;
	}
	event->kind = EVENT_ERROR_PLACED;
	event->text = rest;
}

/* The place of an error, the source there, and the values in it. */
static bool
is_source_line(struct str text)
{
	int64_t number;

	if (str_take_number(&text, &number))
		return str_starts(text, ": ") || str_is(text, ":");
	return str_starts(text, "├") || str_starts(text, "│") || str_starts(text, "|") ||
	       (str_starts(text, "on ") && str_has(text, " line ") && str_ends(text, ":"));
}

/* What a shell or CI system writes when the command has ended. */
static bool
is_foreign_line(struct str text)
{
	static const char *const starts[] = {"$ ",
	                                     "+ ",
	                                     "::",
	                                     "##[",
	                                     "[",
	                                     "ERROR",
	                                     "Cleaning up ",
	                                     "Process completed ",
	                                     "Terraform exited ",
	                                     "make: "};

	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		if (str_starts(text, starts[i]))
			return true;
	}
	return false;
}

static struct str
read_detail(struct wording *wording, struct str text, bool boxed)
{
	if (wording->detail == DETAIL_NONE || text.len == 0)
		return (struct str){0};
	if (wording->detail == DETAIL_BOXED) {
		if (!boxed)
			wording->detail = DETAIL_NONE;
		return boxed && !is_source_line(text) ? text : (struct str){0};
	}
	if (boxed || (wording->detail == DETAIL_AWAITED && is_source_line(text)))
		return (struct str){0};
	if (wording->blank_lines > (wording->detail == DETAIL_AWAITED) || is_foreign_line(text)) {
		wording->detail = DETAIL_NONE;
		return (struct str){0};
	}
	wording->detail = DETAIL_PLAIN;
	return text;
}

OUT_OF_LINE static void
read_diagnostic(struct wording *wording, struct str text, struct terraform_event *event)
{
	bool boxed = str_take(&text, "│");

	text = str_trim_left(text);
	/* A box holds one error, though its detail may quote another. */
	if (boxed && wording->detail == DETAIL_BOXED && wording->has_detail) {
		event->detail = read_detail(wording, text, boxed);
		return;
	}
	if (str_take(&text, "Error: ") || str_starts(text, "Error applying plan:")) {
		keep_error(wording, text);
		event->kind = boxed ? EVENT_ERROR_PLACED : EVENT_ERROR;
		event->text = text;
		wording->detail = boxed ? DETAIL_BOXED : DETAIL_NONE;
		wording->has_detail = false;
	} else if (str_starts(text, "Warning: ") || str_starts(text, "╵")) {
		wording->in_error = false;
		wording->detail = DETAIL_NONE;
	} else if (wording->in_error && str_take(&text, "* ")) {
		read_error_bullet(wording, text, event);
	} else if (wording->in_error && read_place(text, event)) {
		event->kind = EVENT_ERROR_PLACED;
		event->text = (struct str){wording->error, wording->error_len};
		event->same_error = true;
		wording->in_error = false;
		wording->detail = boxed ? DETAIL_BOXED : DETAIL_AWAITED;
	} else {
		event->detail = read_detail(wording, text, boxed);
	}
}

/* Outside an error, no other line matters. */
static inline bool
may_begin_error(struct str text)
{
	return str_starts(text, "Error") || str_starts(text, "│");
}

void
wording_read(struct wording *wording, struct str text, struct terraform_event *event)
{
	struct str rest = text;

	read_alone(text, &wording->memo, event);
	if (event->kind != EVENT_NONE) {
		wording->in_terse_plan = event->kind == EVENT_PLAN_BEGINS;
		wording->in_error = false;
		wording->detail = DETAIL_NONE;
		return;
	}
	if (wording->in_terse_plan && TAKE_PHRASE(&rest, terse_plan_phrases, event) &&
	    address_take(&rest, &event->address) && (rest.len == 0 || str_starts(rest, " (")))
		return;
	event->kind = EVENT_NONE;
	if (wording->in_error || wording->detail != DETAIL_NONE || may_begin_error(text)) {
		*event = NO_EVENT;
		read_diagnostic(wording, text, event);
	}
	wording->has_detail |= event->detail.len > 0 && !wording->in_error;
	wording->blank_lines = text.len == 0 ? wording->blank_lines + 1 : 0;
}
