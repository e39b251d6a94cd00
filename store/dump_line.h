/* Reads the lines of an export. Each is an object whose members are values or lists of values. */
#pragma once

#include <stdio.h>

#include "core/base/vec.h"
#include "store/db.h"

struct dump_member {
	struct str name;
	VEC(struct db_value) values; /* null, whole numbers and text */
};

typedef VEC(struct dump_member) dump_line;

/* Gives 1 for a line, which has no members if it is blank, and 0 at the end of the file. */
int dump_line_read(struct arena *arena, FILE *in, dump_line *line, struct err *err);
/* NULL when the line has no such member. */
const struct dump_member *dump_line_find(const dump_line *line, const char *name);
/* A value of the type DB_NULL unless the line has that member, with one value. */
struct db_value dump_line_value(const dump_line *line, const char *name);
