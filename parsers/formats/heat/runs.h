/* Turns the collected events into drafts: the stage that all forms share. */
#pragma once

#include "parsers/formats/heat/events.h"

void heat_finish(struct parse *parse, struct heat_events *events);
