/* Follows a log that another program is writing. */
#pragma once

#include "client/command.h"

/* Returns when its last run has ended, or on Ctrl-C. */
int tail_log(struct invocation *invocation, const char *path, struct err *err);
