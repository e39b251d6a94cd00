#include "parsers/formats/terraform/event.h"

const struct terraform_event NO_EVENT = {.elapsed = MSEC_UNKNOWN, .at = MSEC_UNKNOWN};
