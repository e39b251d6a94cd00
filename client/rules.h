/* Reads a log under the user's rules file, if there is one. */
#pragma once

#include "client/command.h"
#include "parsers/log.h"

/* Like log_read_path. */
int read_log_with_rules(struct invocation *invocation, const char *path, struct log_options options,
                        struct log *log, struct err *err);
