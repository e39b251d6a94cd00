#include "store/visible.h"

#include "core/model/policy.h"

enum {
	ROWS_IN_LATER_BATCH = 1000
};

typedef VEC(struct db_value) cell_list;

static void
keep_row(struct arena *arena, const struct db_value *row, size_t columns, cell_list *cells)
{
	for (size_t i = 0; i < columns; i++) {
		struct db_value *cell = VEC_PUSH(arena, cells);

		*cell = row[i];
		if (cell->bytes.data)
			cell->bytes.data = arena_str(arena, cell->bytes);
	}
}

/* Patterns are matched here: LIKE differs between the databases, and from a token's own rule. */
int
visible_select(struct store *store, struct arena *arena, struct visible_query query,
               const struct db_value *more, size_t count, struct db_rows *rows, struct err *err)
{
	struct db_value *parameters = ARENA_ARRAY(arena, struct db_value, count + 2);
	size_t limit = (size_t)query.limit;
	cell_list cells = {0};
	bool ended = false;
	int result = 0;

	*rows = (struct db_rows){0};
	parameters[0] = db_int(query.cursor);
	parameters[1] = db_int(query.limit);
	for (size_t i = 0; i < count; i++)
		parameters[i + 2] = more[i];
	while (result == 0 && !ended && rows->count < limit) {
		struct arena *scratch = arena_open();
		struct db_rows batch = {0};

		result = store->driver->query(store, scratch, query.sql, parameters, count + 2,
		                              &batch, err);
		for (size_t i = 0; i < batch.count && rows->count < limit; i++) {
			const struct db_value *row = db_row(&batch, i);

			parameters[0] = db_int(row[0].integer);
			if (query.patterns &&
			    !any_pattern_matches(query.patterns, row[1].bytes.data))
				continue;
			keep_row(arena, row, batch.columns, &cells);
			*rows = (struct db_rows){rows->count + 1, batch.columns, cells.items};
		}
		ended = batch.count < (size_t)parameters[1].integer;
		parameters[1] = db_int(ROWS_IN_LATER_BATCH);
		arena_close(scratch);
	}
	return result;
}
