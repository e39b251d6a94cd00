/* Wires the server's parts together, and runs them until a signal says to stop. */
#pragma once

#include "server/settings.h"

/* On SIGHUP the settings are loaded again from `args`, into `arena`. */
int serve(struct arena *arena, const struct args *args, const struct settings *settings,
          struct err *err);
