/* The tables and columns that a database reports, so that export and import name none. */
#pragma once

#include "core/base/vec.h"
#include "store/db.h"

struct dump_column {
	const char *name;
	enum db_type type;
};

struct dump_table {
	const char *name;
	VEC(struct dump_column) columns;
};

typedef VEC(struct dump_table) table_list;

/* All that hold data, each after those that it refers to. */
int tables_describe(struct store *store, struct arena *arena, table_list *tables, struct err *err);
/* NULL when there is none of that name. */
const struct dump_table *tables_find(const table_list *tables, struct str name);
/* The name as an identifier in SQL. */
const char *sql_name(struct arena *arena, const char *name);
