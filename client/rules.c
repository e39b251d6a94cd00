#include "client/rules.h"

#include "client/settings.h"
#include "parsers/rules/rules.h"

/* A format named on the command line is meant for this log; one in the settings may be. */
static void
offer_format(const struct invocation *invocation, const struct format *own,
             struct log_options *options)
{
	if (!options->format && args_get(&invocation->args, &rules_flag))
		options->format = own;
	options->extra_format = own;
}

int
read_log_with_rules(struct invocation *invocation, const char *path, struct log_options options,
                    struct log *log, struct err *err)
{
	struct arena *arena = invocation->arena;
	struct rules *rules;
	int result;

	if (!invocation->settings.rules)
		return log_read_path(arena, path, &options, log, err);
	if (rules_read_file(arena, invocation->settings.rules, &rules, err) < 0)
		return -1;
	offer_format(invocation, rules_format(rules), &options);
	result = log_read_path(arena, path, &options, log, err);
	for (size_t i = 0; result == 0 && i < log->runs.count; i++)
		result = rules_apply(rules, arena, log->runs.items[i], err);
	rules_close(rules);
	return result;
}
