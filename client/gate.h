/* --fail-on: which verdicts fail the command. */
#pragma once

#include "client/command.h"

/* Each gate includes those before it. */
enum gate {
	GATE_NEVER,
	GATE_FAILED,
	GATE_REGRESSED,
	GATE_SLOWER,
};

extern const struct flag fail_on_flag;

/* Leaves `gate` alone if the flag was not given. */
int gate_from_args(const struct args *args, enum gate *gate, struct err *err);
/* Sets the exit status for one more verdict. A reached gate outweighs a missing judgement. */
void gate_apply(enum gate gate, enum verdict verdict, int *status);
/* For a verdict that no server gave, which is never `regressed`. */
void gate_warn_without_history(enum gate gate);
