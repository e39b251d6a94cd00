#include "store/dump_tables.h"

const struct dump_table *
tables_find(const table_list *tables, struct str name)
{
	VEC_EACH(table, tables) {
		if (str_is(name, table->name))
			return table;
	}
	return NULL;
}

/* Does nothing if it is listed, or refers to a table that is not listed yet. */
static int
add_if_ready(struct store *store, struct arena *arena, struct db_value name, table_list *tables,
             struct err *err)
{
	const struct db_catalog *catalog = &store->driver->catalog;
	struct dump_table table = {name.bytes.data};
	struct db_rows rows;

	if (str_is(name.bytes, "lapwing_schema") || tables_find(tables, name.bytes))
		return 0;
	if (DB_QUERY(store, arena, &rows, err, catalog->parents, name) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		struct str parent = rows.cells[i].bytes;

		if (!str_same(parent, name.bytes) && !tables_find(tables, parent))
			return 0;
	}
	if (DB_QUERY(store, arena, &rows, err, catalog->columns, name) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++)
		*VEC_PUSH(arena, &table.columns) =
			(struct dump_column){db_row(&rows, i)[0].bytes.data,
		                             db_as_enum(db_row(&rows, i)[1], DB_BLOB + 1)};
	*VEC_PUSH(arena, tables) = table;
	return 0;
}

int
tables_describe(struct store *store, struct arena *arena, table_list *tables, struct err *err)
{
	struct db_rows names;

	*tables = (table_list){0};
	if (db_select(store, arena, &names, err, store->driver->catalog.tables) < 0)
		return -1;
	while (tables->count + 1 < names.count) {
		size_t listed = tables->count;

		for (size_t i = 0; i < names.count; i++) {
			if (add_if_ready(store, arena, names.cells[i], tables, err) < 0)
				return -1;
		}
		if (tables->count == listed)
			return err_set(err, ERR_INVALID,
			               "its tables refer to each other, or to one that is missing");
	}
	return 0;
}

const char *
sql_name(struct arena *arena, const char *name)
{
	char *quoted = ARENA_ARRAY(arena, char, 2 * strlen(name) + 3), *end = quoted;

	*end++ = '"';
	for (; *name; name++) {
		if (*name == '"')
			*end++ = '"';
		*end++ = *name;
	}
	*end = '"';
	return quoted;
}
