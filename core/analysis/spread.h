/* The median and spread of a sample of times. */
#pragma once

#include "core/model/baseline.h"

/* Sorts the times. Unknown when there are none. */
msec median_of(msec *times, size_t count);
/* Gives the median too, and overwrites the times. */
struct spread spread_of(msec *times, size_t count, msec *median);
