/* The lines by which `lapwing run --kubernetes` keeps a cluster's news in a command's log. */
#pragma once

#include "parsers/input/source.h"

/* Each begins with this. Then comes an event or object as JSON, or one of the three below. */
#define WATCH_MARK "lapwing-kubernetes: "
#define WATCH_BEGAN "watching"
#define WATCH_LACKS "lacking: "          /* and what, for the report */
#define WATCH_ENDED "the command ended " /* and "well" or "badly" */

/*
 * Reads what kubectl prints of a watch, and hands on each event and object as one line of JSON.
 * That has only the fields which are read later: no environment, volume, label or annotation.
 */
int watch_distil(struct source source, void (*emit)(void *context, struct str json), void *context,
                 struct err *err);
