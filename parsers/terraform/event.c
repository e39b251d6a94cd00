#include "parsers/terraform/event.h"

const struct event NO_EVENT = {.elapsed = MSEC_UNKNOWN, .at = MSEC_UNKNOWN};
