#include "parsers/formats/terraform/diagnostic.h"

#include <stdio.h>

#include "parsers/secrets/redact.h"

#define KEY_BEGINS "-----BEGIN"

enum {
	/* With less room than this, a detail would say nothing. */
	LEAST_ROOM = 30
};

void
diagnostic_begin(struct diagnostic *diagnostic, struct draft *draft)
{
	diagnostic_end(diagnostic, draft);
	diagnostic->open = true;
}

char *
diagnostic_excerpt(struct diagnostic *diagnostic, struct draft *draft, struct str summary)
{
	if (!diagnostic->excerpt) {
		diagnostic->excerpt = ARENA_ARRAY(draft->parse->arena, char, EXCERPT_MAX_BYTES + 1);
		snprintf(diagnostic->excerpt, EXCERPT_MAX_BYTES + 1, "%s",
		         draft_excerpt(draft, summary));
	}
	return diagnostic->excerpt;
}

/* A command tells why it failed at the end of its output; any other detail does at its start. */
static void
append(struct diagnostic *diagnostic, struct str text)
{
	const size_t size = sizeof(diagnostic->detail);

	if (diagnostic->len + text.len > size && !diagnostic->from_command) {
		diagnostic->open = false;
		text = str_first(text, size - diagnostic->len);
	} else if (diagnostic->len + text.len > size) {
		size_t kept = size - MIN(text.len, size);

		memmove(diagnostic->detail, diagnostic->detail + diagnostic->len - kept, kept);
		diagnostic->len = kept;
		diagnostic->lost_head = true;
		text = str_skip(text, text.len - (size - kept));
	}
	memcpy(diagnostic->detail + diagnostic->len, text.data, text.len);
	diagnostic->len += text.len;
}

void
diagnostic_add_detail(struct diagnostic *diagnostic, struct str text)
{
	struct str before;

	if (!diagnostic->open || text.len == 0)
		return;
	/* Without its first line, the rest of a private key would not be recognised. */
	if (str_take_until(&text, KEY_BEGINS, &before)) {
		diagnostic->open = false;
		text = before;
	}
	if (diagnostic->len == 0)
		diagnostic->from_command = str_starts(text, "Error running command '");
	else
		append(diagnostic, str_of(" "));
	append(diagnostic, text);
}

/* "Error running command 'SCRIPT': exit status 1. Output: TEXT" without the script. */
static struct str
without_command(struct str detail)
{
	struct str rest = detail, head, status;

	if (!str_take_until(&rest, ". Output:", &head) || !str_take_last(&head, "': ", &status))
		return detail;
	if (str_trim(rest).len == 0)
		return status;
	return str_skip(detail, (size_t)(status.data - detail.data));
}

void
diagnostic_end(struct diagnostic *diagnostic, struct draft *draft)
{
	struct arena *arena = draft->parse->arena;
	struct str detail = {diagnostic->detail, diagnostic->len}, cut;
	size_t used = diagnostic->excerpt ? strlen(diagnostic->excerpt) : EXCERPT_MAX_BYTES;
	const char *mark = "";

	if (detail.len > 0 && used + LEAST_ROOM <= EXCERPT_MAX_BYTES) {
		size_t room = EXCERPT_MAX_BYTES - used - strlen(": ... ");

		if (diagnostic->from_command)
			detail = without_command(detail);
		/* It is redacted before it is cut, while each secret still has its name. */
		detail = str_of(redact_text(arena, detail,
		                            diagnostic->from_command ? TEXT_MAX_BYTES : room));
		if (detail.len > room || diagnostic->lost_head) {
			detail = str_skip(detail, detail.len - MIN(detail.len, room));
			if (!str_take_until(&detail, " ", &cut))
				detail.len = 0;
			mark = "... ";
		}
		used -= str_ends(str_of(diagnostic->excerpt), ":");
		snprintf(diagnostic->excerpt + used, EXCERPT_MAX_BYTES + 1 - used, ": %s%.*s", mark,
		         STR_ARG(detail));
	}
	diagnostic->excerpt = NULL;
	diagnostic->open = diagnostic->from_command = diagnostic->lost_head = false;
	diagnostic->len = 0;
}
