/* The stretches of one command in which it changes nothing: init, plan, refresh, lock and prompt.
 */
#pragma once

#include "parsers/formats/terraform/ledger.h"

struct milestone {
	msec at;
	uint32_t line; /* 0 until it has come */
};

struct phases {
	struct milestone init_start, init_end;
	struct milestone began; /* the command that follows init */
	struct milestone locking, locked;
	struct milestone planned;
	struct milestone asked, answered;
	struct milestone latest;
	bool refreshed;
};

struct phases phases_new(void);
/* For a line that shows that the command, or its init, has begun. */
void phases_begin(struct phases *phases, struct milestone milestone, bool is_init);
void phases_record(struct phases *phases, const struct terraform_event *event);
bool phases_only_init(const struct phases *phases);
/* Adds the spans that the clock allows, around the operations of a ledger that is closed. */
void phases_write(const struct phases *phases, const struct ledger *ledger,
                  enum run_outcome outcome, struct str unit);
