/* Reads the cells of a table of steps, as people and spreadsheets write them. */
#pragma once

#include "core/base/stamp.h"
#include "core/model/run.h"

/* A time in seconds from here on (September 2001) is a Unix time. */
#define FIRST_UNIX_TIME (1000000000 * SECOND)

struct amount {
	msec value;
	msec resolution;
	char decimal_mark; /* '.' or ',' if the cell shows which one its writer uses */
	char unclear_mark; /* as in "1,234": `value` takes it for a decimal mark */
	bool on_clock;     /* written as H:MM:SS */
};

/* True for an empty cell, and for the ways to write that there is no value. */
bool cell_is_missing(struct str cell);
/* Reads "12", "1.5", "1,5", "1 234,5", "1e3", "1:02:03" or "4m02s". Returns NULL, or the fault. */
const char *cell_amount(struct str cell, struct amount *amount);
/* Reads a date that begins with its year, with or without a time; else NO_STAMP. */
struct stamp cell_date(struct str cell);
bool cell_outcome(struct str cell, enum step_outcome *outcome);
