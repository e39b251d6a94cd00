/* Loads an export in one transaction: its own version of the schema, its rows, later migrations. */
#include <inttypes.h>
#include <mbedtls/base64.h>

#include "store/dump.h"
#include "store/dump_line.h"
#include "store/dump_tables.h"
#include "store/migrate.h"

struct importer {
	const char *location;
	struct store *store; /* NULL until the first line has shown that this is an export */
	struct arena *arena;
	table_list tables;
	const struct dump_table *table; /* the one being filled, with the next three */
	VEC(struct dump_column) columns;
	const char *insert;
	int64_t last_id;
	int64_t row_count;
	bool ended;
};

static int
expect_empty(struct importer *self, struct err *err)
{
	VEC_EACH(table, &self->tables) {
		struct db_rows rows;

		if (db_select(self->store, self->arena, &rows, err,
		              arena_printf(self->arena, "SELECT 1 FROM %s LIMIT 1",
		                           sql_name(self->arena, table->name))) < 0)
			return -1;
		if (rows.count > 0)
			return err_set(err, ERR_CONFLICT,
			               "it is not empty (it has %s); name a new database",
			               table->name);
	}
	return 0;
}

static int
start(struct importer *self, const dump_line *line, struct err *err)
{
	int64_t format = dump_line_value(line, "lapwing_export").integer;
	int64_t schema = dump_line_value(line, "schema").integer, version;

	if (format > DUMP_FORMAT || (format > 0 && schema > SCHEMA_VERSION))
		return err_set(err, ERR_INVALID,
		               "the export is from a newer release; upgrade lapwingd");
	if (format < 1 || schema < 1)
		return err_set(err, ERR_INVALID, "the file is not from `lapwingd export`");
	if (db_connect(self->location, DB_CREATE, &self->store, err) < 0 ||
	    schema_adopt(self->store, self->arena, &version, err) < 0)
		return -1;
	if (version > schema)
		return err_set(err, ERR_CONFLICT,
		               "its schema is newer than the export's; name a new database");
	if (store_begin(self->store, STORE_WRITE, err) < 0 ||
	    schema_advance(self->store, self->arena, schema, err) < 0 ||
	    tables_describe(self->store, self->arena, &self->tables, err) < 0)
		return -1;
	return expect_empty(self, err);
}

static int
end_table(struct importer *self, struct err *err)
{
	if (!self->table)
		return 0;
	return self->store->driver->resume_ids(self->store, self->arena, self->table->name,
	                                       self->last_id, err);
}

static int
add_column(struct importer *self, struct str name, struct err *err)
{
	VEC_EACH(column, &self->table->columns) {
		if (str_is(name, column->name)) {
			*VEC_PUSH(self->arena, &self->columns) = *column;
			return 0;
		}
	}
	return err_set(err, ERR_INVALID, "the table '%s' has no column '%.*s'", self->table->name,
	               STR_ARG(name));
}

static int
start_table(struct importer *self, const dump_line *line, const struct dump_member *columns,
            struct err *err)
{
	struct str name = dump_line_value(line, "table").bytes;
	struct arena *arena = self->arena;
	const char *names = "", *places = "";

	if (end_table(self, err) < 0)
		return -1;
	self->table = tables_find(&self->tables, name);
	if (!self->table)
		return err_set(err, ERR_INVALID, "there is no table '%.*s'", STR_ARG(name));
	self->last_id = dump_line_value(line, "last_id").integer;
	self->columns.count = 0;
	VEC_EACH(column, &columns->values) {
		const char *comma = self->columns.count ? ", " : "";

		if (add_column(self, column->bytes, err) < 0)
			return -1;
		names = arena_printf(arena, "%s%s%s", names, comma,
		                     sql_name(arena, column->bytes.data));
		places = arena_printf(arena, "%s%s$%zu", places, comma, self->columns.count);
	}
	self->insert = arena_printf(arena, "INSERT INTO %s (%s) VALUES (%s)",
	                            sql_name(arena, self->table->name), names, places);
	return 0;
}

/* SQLite would store a value of any type in any column. */
static bool
convert(struct arena *arena, struct db_value *value, enum db_type type)
{
	unsigned char *bytes;
	size_t len;

	if (type != DB_BLOB || value->type != DB_TEXT)
		return value->type == type || value->type == DB_NULL;
	bytes = ARENA_ARRAY(arena, unsigned char, value->bytes.len + 1);
	if (value->bytes.len % 4 != 0 ||
	    mbedtls_base64_decode(bytes, value->bytes.len, &len,
	                          (const unsigned char *)value->bytes.data, value->bytes.len) != 0)
		return false;
	*value = db_blob((struct str){(const char *)bytes, len});
	return true;
}

static int
add_row(struct importer *self, struct arena *scratch, const struct dump_member *row,
        struct err *err)
{
	if (!self->table || row->values.count != self->columns.count)
		return err_set(err, ERR_INVALID, "the row does not have its table's columns");
	for (size_t i = 0; i < row->values.count; i++) {
		const struct dump_column *column = &self->columns.items[i];

		if (!convert(scratch, &row->values.items[i], column->type))
			return err_set(err, ERR_INVALID, "the value of '%s' has the wrong type",
			               column->name);
	}
	self->row_count++;
	return self->store->driver->query(self->store, NULL, self->insert, row->values.items,
	                                  row->values.count, NULL, err);
}

static int
take_line(struct importer *self, struct arena *scratch, const dump_line *line, struct err *err)
{
	const struct dump_member *row = dump_line_find(line, "row");
	const struct dump_member *columns = dump_line_find(line, "columns");
	struct db_value total = dump_line_value(line, "end_after_rows");

	if (self->ended)
		return err_set(err, ERR_INVALID, "it follows the end of the export");
	if (row)
		return add_row(self, scratch, row, err);
	if (columns)
		return start_table(self, line, columns, err);
	if (total.type != DB_INTEGER)
		return err_set(err, ERR_INVALID, "it is no table, row or end mark");
	if (total.integer != self->row_count)
		return err_set(err, ERR_INVALID,
		               "the export had %" PRId64 " rows, but the file has %" PRId64,
		               total.integer, self->row_count);
	self->ended = true;
	return end_table(self, err);
}

/* Gives 1 if there may be more. */
static int
import_line(struct importer *self, FILE *in, int64_t number, struct err *err)
{
	struct arena *scratch = arena_open();
	dump_line line;
	int result = dump_line_read(scratch, in, &line, err);

	if (result > 0 && line.count > 0 && !self->store)
		result = start(self, &line, err) < 0 ? -1 : 1;
	else if (result < 0 || (line.count > 0 && take_line(self, scratch, &line, err) < 0))
		result = err_wrap(err, "line %" PRId64, number);
	arena_close(scratch);
	return result;
}

static int
import_all(struct importer *self, FILE *in, struct err *err)
{
	int more = 1;

	for (int64_t number = 1; more > 0; number++)
		more = import_line(self, in, number, err);
	if (more < 0)
		return -1;
	if (!self->ended)
		return err_set(err, ERR_INVALID, "the export is cut off: it has no end mark");
	if (schema_advance(self->store, self->arena, SCHEMA_VERSION, err) < 0)
		return -1;
	return store_commit(self->store, err);
}

int
store_import(const char *location, FILE *in, int64_t *row_count, struct err *err)
{
	struct importer self = {.location = location, .arena = arena_open()};
	int result = import_all(&self, in, err);

	*row_count = self.row_count;
	store_close(self.store); /* which rolls back what was not committed */
	arena_close(self.arena);
	return result < 0 ? db_cannot("import into", location, err) : 0;
}
