/* Puts events in the order in which they happened, however they were listed. */
#pragma once

#include "parsers/heat/events.h"

/* Turns a newest-first list round, and numbers the events. */
void heat_face_forward(struct heat_events *events);
/* Sorts by root stack and time, and drops what a second listing repeats. Needs the nodes. */
void heat_sort(struct heat_events *events);
