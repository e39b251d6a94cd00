/* A point in time as a user gives it. */
#pragma once

#include "core/base/error.h"
#include "core/base/msec.h"

/* A date, a date and time, a time of today, or a time ago such as "30d". UTC unless it says. */
int when_parse(const char *text, msec now, msec *when, struct err *err);
