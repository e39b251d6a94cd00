/* Picks from a capture the objects of one stretch of time, or of one command. */
#pragma once

#include "parsers/formats/kubernetes/command.h"
#include "parsers/formats/kubernetes/events.h"

/* For whole seconds, for the clocks of two machines, and for output that comes after its cause. */
#define WINDOW_SLACK (2 * SECOND)

/* Either end may be unknown. */
struct window {
	msec from, until;
};

struct window window_of_options(const struct log_options *options);
/* The pods that were made in the window, and the other objects, without later events. */
struct event_store select_by_time(const struct event_store *store, struct window window);
/* The same for what the commands deployed, with the pods that they found still coming up. */
struct event_store select_by_commands(const struct event_store *store, struct window window,
                                      const deploy_commands *commands);
/* Unknown if nothing shows it. */
msec pod_birth(const struct object *pod);
