/* The report of a period, to and from its message. */
#pragma once

#include "core/model/period.h"
#include "proto/wire.h"

Wire__Report *report_to_message(struct arena *arena, const struct period_report *report);
struct period_report report_from_message(struct arena *arena, const Wire__Report *message,
                                         struct period period);
