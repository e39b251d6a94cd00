#include "client/gate.h"

#include "client/output.h"

const struct flag fail_on_flag = {"fail-on", "VERDICT",
                                  "exit 1 on: slower, regressed, failed or never (default)"};

int
gate_from_args(const struct args *args, enum gate *gate, struct err *err)
{
	static const char *const names[] = {"never", "failed", "regressed", "slower"};
	const char *name = args_get(args, &fail_on_flag);
	int index = str_index(str_of(name), names, COUNT_OF(names));

	if (name && index < 0)
		return err_set(err, ERR_INVALID,
		               "--fail-on takes slower, regressed, failed or never, not '%s'",
		               name);
	if (name)
		*gate = (enum gate)index;
	return 0;
}

void
gate_apply(enum gate gate, enum verdict verdict, int *status)
{
	if ((verdict == VERDICT_FAILED && gate >= GATE_FAILED) ||
	    (verdict == VERDICT_REGRESSED && gate >= GATE_REGRESSED) ||
	    (verdict == VERDICT_SLOWER && gate >= GATE_SLOWER))
		*status = EXIT_GATE_REACHED;
	else if (verdict == VERDICT_UNKNOWN && gate != GATE_NEVER && *status == EXIT_OK)
		*status = EXIT_NO_JUDGEMENT;
}

void
gate_warn_without_history(enum gate gate)
{
	if (gate == GATE_REGRESSED)
		output_notice(
			"warning: only a run that is submitted to a series can be regressed, so "
			"this gate lets any slow-down pass; use --fail-on slower");
}
