/* The check that backup, export and import end with. */
#pragma once

#include "server/command.h"

/* Names any damage on standard error, as held by `copy`, and sets `call->found_damage`. */
int check_copy(struct admin_call *call, const char *database, const char *copy, struct err *err);
