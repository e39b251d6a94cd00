/* What one line of Terraform's output says, whichever form it is written in. */
#pragma once

#include "core/base/msec.h"
#include "parsers/formats/terraform/address.h"

enum action {
	ACTION_APPLY, /* create or update */
	ACTION_DESTROY,
	ACTION_READ,
	ACTION_REFRESH,
	ACTION_OPEN,
	ACTION_RENEW,
	ACTION_CLOSE,
	ACTION_INVOKE,
	ACTION_REPLACE, /* only in plans; it is carried out as a destroy and a create */
};

enum terraform_event_kind {
	EVENT_NONE,
	EVENT_UNREADABLE, /* it looks like an event */
	EVENT_BANNER,     /* the first line of a command */
	EVENT_INIT_BEGINS,
	EVENT_INIT_ENDS,
	EVENT_LOCKING,   /* it has waited for the state's lock for 400 ms */
	EVENT_PREPARING, /* a line that comes before the plan */
	EVENT_PLAN_BEGINS,
	EVENT_PLANNED,
	EVENT_PLAN_TOTAL,
	EVENT_NO_CHANGES,
	EVENT_PLAN_ENDS, /* the command will not go on to apply it */
	EVENT_PROMPT,
	EVENT_ANSWERED,
	EVENT_START,
	EVENT_PROGRESS,
	EVENT_PROVISIONING,
	EVENT_COMPLETE,
	EVENT_ERRORED,
	EVENT_APPLIED, /* the total of an apply, or with ACTION_DESTROY of a destroy */
	EVENT_INTERRUPTED,
	EVENT_ERROR,        /* `text`, which another program may have written */
	EVENT_ERROR_PLACED, /* `text` again, with an address, a `block` or neither */
};

struct terraform_event {
	enum terraform_event_kind kind;
	enum action action;
	struct address address;
	bool deposed;
	bool once_unnamed; /* as in struct step */
	struct str text;
	struct str detail;     /* of the latest error; a line of it alone is EVENT_NONE */
	bool same_error;       /* it only places the error before it */
	struct str block_type; /* of the configuration block that an error is in */
	struct str block_name;
	int64_t changes; /* with EVENT_APPLIED: added, changed and destroyed */
	msec elapsed;
	msec at;
	uint32_t line;
};

/* A constant, since copying one costs a fraction of what compilers spend on zeroing a literal. */
extern const struct terraform_event NO_EVENT;
