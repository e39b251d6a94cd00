/* Reads a real history of timings. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "parsers/input/csv.h"
#include "tests/bench/detect.h"

struct timeline {
	const char *key;
	VEC(msec) times;
	size_t last_run;
};

struct reader {
	struct arena *arena;
	struct map by_key;
	VEC(struct timeline *) timelines;
	const char *run;
	size_t runs;
};

static void
add_row(struct reader *reader, const struct str *fields)
{
	struct str seconds = fields[3];
	struct timeline *timeline;
	void **slot;
	msec time;

	if (!msec_take_seconds(&seconds, &time))
		return;
	if (!reader->run || !str_is(fields[0], reader->run)) {
		reader->run = arena_str(reader->arena, fields[0]);
		reader->runs++;
	}
	slot = map_slot(reader->arena, &reader->by_key, fields[2]);
	if (!*slot)
		*slot = *VEC_PUSH(reader->arena, &reader->timelines) =
			ARENA_NEW(reader->arena, struct timeline);
	timeline = *slot;
	timeline->key = arena_str(reader->arena, fields[2]);
	if (timeline->last_run != reader->runs)
		*VEC_PUSH(reader->arena, &timeline->times) = time;
	timeline->last_run = reader->runs;
}

int
table_read(struct arena *arena, const char *path, struct table *table, struct err *err)
{
	struct reader reader = {arena};
	struct csv_record record = {0};
	FILE *file = fopen(path, "r");
	char line[KEY_MAX_BYTES];

	if (!file)
		return err_set(err, ERR_INVALID, "cannot read %s: %s", path, strerror(errno));
	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\r\n")] = '\0';
		if (csv_record_add_line(arena, &record, str_of(line), ',') == CSV_RECORD_READY &&
		    record.fields.count == 4)
			add_row(&reader, record.fields.items);
	}
	fclose(file);
	*table = table_new(arena, 0, reader.runs, reader.timelines.count);
	table->steps = 0;
	VEC_EACH(timeline, &reader.timelines) {
		if ((*timeline)->times.count != reader.runs)
			continue;
		memcpy(table->times + table->steps * reader.runs, (*timeline)->times.items,
		       reader.runs * sizeof(msec));
		table->resolutions[table->steps] = SECOND;
		table->keys[table->steps++] = (*timeline)->key;
	}
	return table->steps ? 0 : err_set(err, ERR_INVALID, "%s has no step in every run", path);
}
