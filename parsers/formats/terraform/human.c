#include "parsers/formats/terraform/human.h"

#include "parsers/formats/terraform/ledger.h"
#include "parsers/formats/terraform/wording.h"

struct terraform_human {
	struct wording wording;
	struct ledger ledger;
};

struct terraform_human *
terraform_human_open(struct draft *draft, struct span *parent)
{
	struct terraform_human *human = ARENA_NEW(draft->parse->arena, struct terraform_human);

	human->ledger = (struct ledger){.draft = draft, .parent = parent};
	return human;
}

bool
terraform_human_line(struct terraform_human *human, struct str text, msec at, uint32_t line)
{
	struct terraform_event event;

	if (wording_ignores(&human->wording, text))
		return false;
	wording_read(&human->wording, text, &event);
	if (event.kind == EVENT_NONE && event.detail.len == 0)
		return false;
	event.at = at;
	event.line = line;
	ledger_record(&human->ledger, &event);
	return event.kind != EVENT_NONE;
}

void
terraform_human_close(struct terraform_human *human, bool failed)
{
	ledger_close(&human->ledger, failed ? RUN_FAILED : ledger_outcome(&human->ledger),
	             (struct str){0});
}
