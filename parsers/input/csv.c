/* libcsv keeps heap memory and parsers have no clean-up call, so each record gets its own parser.
 */
#include "parsers/input/csv.h"

#include <csv.h>

struct splitting {
	struct arena *arena;
	struct csv_record *record;
	bool ended;
};

static void
on_field(void *data, size_t len, void *context)
{
	struct splitting *splitting = context;
	struct csv_record *record = splitting->record;
	char *copy = record->text.items + record->text.count;

	if (len > 0)
		memcpy(copy, data, len);
	record->text.count += len;
	*VEC_PUSH(splitting->arena, &record->fields) = (struct str){copy, len};
}

static void
on_record_end(int terminator, void *context)
{
	struct splitting *splitting = context;

	(void)terminator;
	splitting->ended = true;
}

/* False if `raw` ends inside quotes. */
static bool
split(struct arena *arena, struct csv_record *record, char delimiter)
{
	struct splitting splitting = {.arena = arena, .record = record};
	struct csv_parser parser;

	/* Fields are never longer than their source, so they will not move. */
	if (record->text.capacity < record->raw.count) {
		record->text.capacity = record->raw.capacity;
		record->text.items = ARENA_ARRAY(arena, char, record->text.capacity);
	}
	record->text.count = record->fields.count = 0;
	csv_init(&parser, CSV_REPALL_NL);
	csv_set_delim(&parser, (unsigned char)delimiter);
	csv_parse(&parser, record->raw.items, record->raw.count, on_field, on_record_end,
	          &splitting);
	csv_free(&parser);
	return splitting.ended;
}

enum csv_result
csv_record_add_line(struct arena *arena, struct csv_record *record, struct str line, char delimiter)
{
	size_t quotes = 0;

	if (record->open_lines == 0)
		record->raw.count = 0;
	for (size_t i = 0; i < line.len; i++) {
		quotes += line.data[i] == '"';
		*VEC_PUSH(arena, &record->raw) = line.data[i];
	}
	*VEC_PUSH(arena, &record->raw) = '\n';
	/* Only an unpaired quote can close an open field. */
	if ((record->open_lines == 0 || quotes % 2 == 1) && split(arena, record, delimiter)) {
		record->open_lines = 0;
		return CSV_RECORD_READY;
	}
	record->fields.count = 0;
	if (++record->open_lines < CSV_RECORD_MAX_LINES && record->raw.count < CSV_RECORD_MAX_BYTES)
		return CSV_RECORD_CONTINUES;
	record->open_lines = 0;
	return CSV_RECORD_TOO_LONG;
}
