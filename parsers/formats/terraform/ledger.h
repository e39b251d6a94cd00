/* The operations of one Terraform command: pairs their events, and writes them as spans. */
#pragma once

#include "parsers/draft.h"
#include "parsers/formats/terraform/diagnostic.h"
#include "parsers/formats/terraform/event.h"

/* A refresh is a step only when it takes this long: there is one for everything that exists. */
#define SLOW_REFRESH (10 * SECOND)

enum phase {
	PHASE_NEW,
	PHASE_PREPARING,
	PHASE_LISTING,
	PHASE_PLANNED,
	PHASE_APPLYING,
	PHASE_PLAN_ENDED,
	PHASE_APPLIED,
};

struct operation {
	const char *key;
	const char *block; /* TYPE.NAME */
	enum action action;
	struct span *span;       /* NULL while it is only planned */
	struct operation *older; /* still running under the same key: a deposed object */
	msec last_seen;
	uint32_t line;
	uint32_t retry; /* the ledger's `retries` when it began */
	bool running;
	bool deposed;
	bool claimed;
	bool once_unnamed;
};

/* Zero it and set `draft`. */
struct ledger {
	struct draft *draft;
	struct map latest; /* key -> struct operation */
	struct diagnostic diagnostic;
	struct map block_errors; /* TYPE.NAME -> the first error in that block */
	VEC(struct operation *) operations;
	enum phase phase;
	uint32_t retries; /* of the whole command, by Terragrunt */
	size_t running;
	size_t totals;     /* "Apply complete!" lines */
	int64_t announced; /* the changes that they count */
	int64_t completed;
	int64_t uncounted; /* of those, what a total may leave out: data, and earlier attempts */
	bool builds;       /* a create or update was planned or begun */
	bool destroys;     /* the same for a destroy */
	bool no_changes;
	bool prompted;
	bool will_apply; /* the command is known not to be a plan */
	bool interrupted;
	bool errored;
	bool error_is_sure; /* it is Terraform's own */
	bool error_has_step;
	const char *error; /* the first */
};

/* True when the event cannot belong to this command, and so begins the next one. */
bool ledger_is_over(const struct ledger *ledger, const struct terraform_event *event);
void ledger_record(struct ledger *ledger, const struct terraform_event *event);
/* The command is about to be run again; what it starts twice has two attempts. */
void ledger_retry(struct ledger *ledger);
/* The span of the event's operation for another source to time; it is made if need be. */
struct span *ledger_claim(struct ledger *ledger, const struct terraform_event *event) NEVER_NULL;
/* NULL unless the event's operation has begun. */
struct span *ledger_span(const struct ledger *ledger, const struct terraform_event *event);

/* What the command's own lines say. */
enum run_outcome ledger_outcome(const struct ledger *ledger);
/* More changes have completed than the command's total counts. */
bool ledger_exceeds_total(const struct ledger *ledger);
bool ledger_is_plan(const struct ledger *ledger);
/* With "[UNIT] " before it, unless `unit` is empty. */
const char *key_in_unit(struct arena *arena, struct str unit, const char *key) NEVER_NULL;
/* Settles what is still open or only planned, and puts each key in `unit`. */
void ledger_close(struct ledger *ledger, enum run_outcome outcome, struct str unit);
