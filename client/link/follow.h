/* Follows alerts with long polls and a cursor, so that a follower that was away misses nothing. */
#pragma once

#include "client/command.h"

extern const struct flag follow_flag;
extern const struct flag cursor_file_flag;

int follow_alerts(struct invocation *invocation, struct err *err);
