/* Reads a whole database out: as a SQLite file, or as an export. */
#include <errno.h>
#include <mbedtls/base64.h>

#include "core/base/json.h"
#include "store/dump.h"
#include "store/dump_tables.h"
#include "store/migrate.h"
#include "store/sqlite.h"

struct exporter {
	struct store *store;
	struct arena *arena;
	FILE *out;
	struct buffer line;
	struct buffer base64;
	const struct dump_table *table;
	int64_t row_count;
};

static int
cannot_write(struct err *err)
{
	return err_set(err, ERR_INVALID, "writing failed: %s", strerror(errno));
}

static int
write_line(struct exporter *self, struct json *json, struct err *err)
{
	json_close(json);
	if (fwrite(self->line.data, 1, self->line.len, self->out) != self->line.len)
		return cannot_write(err);
	buffer_truncate(&self->line, 0);
	return 0;
}

static const char *
as_base64(struct buffer *text, struct str bytes)
{
	size_t room = (bytes.len + 2) / 3 * 4 + 1, len;

	buffer_truncate(text, 0);
	mbedtls_base64_encode((unsigned char *)buffer_extend(text, room), room, &len,
	                      (const unsigned char *)bytes.data, bytes.len);
	buffer_truncate(text, len);
	return text->data;
}

static int
write_row(void *context, const struct db_value *cells, struct err *err)
{
	struct exporter *self = context;
	struct json *json = json_open(&self->line);

	json_begin_array(json, "row");
	for (size_t i = 0; i < self->table->columns.count; i++) {
		if (cells[i].type == DB_INTEGER)
			json_integer(json, NULL, cells[i].integer);
		else if (cells[i].type == DB_BLOB)
			json_text(json, NULL, as_base64(&self->base64, cells[i].bytes));
		else
			json_text(json, NULL, cells[i].bytes.data);
	}
	json_end_array(json);
	self->row_count++;
	return write_line(self, json, err);
}

static int
write_table(struct exporter *self, const struct dump_table *table, struct err *err)
{
	const struct db_driver *driver = self->store->driver;
	struct db_rows last_id;
	struct json *json;

	if (DB_QUERY(self->store, self->arena, &last_id, err, driver->catalog.last_id,
	             db_text(table->name)) < 0)
		return -1;
	json = json_open(&self->line);
	json_text(json, "table", table->name);
	json_begin_array(json, "columns");
	VEC_EACH(column, &table->columns)
		json_text(json, NULL, column->name);
	json_end_array(json);
	json_integer(json, "last_id", last_id.count ? last_id.cells[0].integer : 0);
	if (write_line(self, json, err) < 0)
		return -1;
	self->table = table;
	return driver->each_row(self->store,
	                        arena_printf(self->arena, "SELECT * FROM %s ORDER BY 1",
	                                     sql_name(self->arena, table->name)),
	                        write_row, self, err);
}

static int
write_all(struct exporter *self, int64_t version, struct err *err)
{
	table_list tables;
	struct json *json;

	if (tables_describe(self->store, self->arena, &tables, err) < 0)
		return -1;
	json = json_open(&self->line);
	json_integer(json, "lapwing_export", DUMP_FORMAT);
	json_integer(json, "schema", version);
	if (write_line(self, json, err) < 0)
		return -1;
	VEC_EACH(table, &tables) {
		if (write_table(self, table, err) < 0)
			return -1;
	}
	json = json_open(&self->line);
	json_integer(json, "end_after_rows", self->row_count);
	if (write_line(self, json, err) < 0)
		return -1;
	return fflush(self->out) == 0 ? 0 : cannot_write(err);
}

int
store_export(const char *location, FILE *out, int64_t *row_count, struct err *err)
{
	struct exporter self = {.arena = arena_open(), .out = out};
	int64_t version;
	int result = schema_open_snapshot(self.arena, location, &self.store, &version, err);

	if (result == 0)
		result = write_all(&self, version, err);
	*row_count = self.row_count;
	store_close(self.store);
	buffer_free(&self.line);
	buffer_free(&self.base64);
	arena_close(self.arena);
	return result < 0 ? db_cannot("export", location, err) : 0;
}

int
store_backup(const char *location, const char *empty_file, struct err *err)
{
	struct arena *arena = arena_open();
	struct store *store;
	int64_t version;
	int result = schema_open_snapshot(arena, location, &store, &version, err);

	if (result == 0)
		result = sqlite_backup(store, empty_file, err);
	store_close(store);
	arena_close(arena);
	return result < 0 ? db_cannot("back up", location, err) : 0;
}
