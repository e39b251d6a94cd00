#include "server/service/saved_tracks.h"

#include <xxhash.h>

#include "proto/wire.h"

enum {
	/* Raise it when `observe` gives other readings. */
	TRACKS_VERSION = 2,
	NUMBERS_IN_READING = 3,
	NUMBERS_IN_COLUMN = 9,
};

static void
encode_columns(struct arena *arena, const struct tracks *tracks, Wire__SavedTracks *message)
{
	message->columns = ARENA_ARRAY(arena, int64_t, tracks->column_count * NUMBERS_IN_COLUMN);
	message->commits = ARENA_ARRAY(arena, char *, tracks->column_count);
	for (const struct column *column = tracks->columns;
	     column < tracks->columns + tracks->column_count; column++) {
		const int64_t numbers[NUMBERS_IN_COLUMN] = {
			column->run,    column->wall,         column->idle,
			column->work,   column->steps,        (int64_t)column->keys,
			column->naming, column->once_unnamed, column->widened};

		memcpy(message->columns + message->n_columns, numbers, sizeof(numbers));
		message->n_columns += NUMBERS_IN_COLUMN;
		message->commits[message->n_commits++] =
			wire_text(column->commit ? column->commit : "");
	}
}

static void
encode_readings(struct arena *arena, const struct tracks *tracks, Wire__SavedTracks *message)
{
	size_t count = 0;

	VEC_EACH(track, &tracks->list)
		count += 1 + (size_t)(*track)->count * NUMBERS_IN_READING;
	message->keys = ARENA_ARRAY(arena, char *, tracks->list.count);
	message->readings = ARENA_ARRAY(arena, uint32_t, count);
	VEC_EACH(track, &tracks->list) {
		uint32_t run = 0;

		message->keys[message->n_keys++] = (*track)->key;
		message->readings[message->n_readings++] = (*track)->count;
		for (const struct reading *reading = (*track)->readings;
		     reading < (*track)->readings + (*track)->count; run = reading++->run) {
			message->readings[message->n_readings++] = reading->run - run;
			message->readings[message->n_readings++] =
				(uint32_t)reading->time << 1 | reading->critical;
			message->readings[message->n_readings++] =
				reading->duration - reading->time;
		}
	}
}

/* The message is followed by its hash, so what is read back needs no other check. */
struct str
saved_tracks_encode(struct arena *arena, const struct kept_series *kept)
{
	struct arena *scratch = arena_open();
	Wire__SavedTracks *message = WIRE_NEW(scratch, saved_tracks);
	size_t len;
	char *bytes;

	WIRE_SET(message, version, TRACKS_VERSION);
	WIRE_SET(message, epoch, kept->epoch);
	WIRE_SET(message, key_version, kept->recent->key_version);
	WIRE_SET(message, kept, (uint32_t)kept->recent->kept);
	WIRE_SET(message, newest_run, kept->newest.number);
	WIRE_SET(message, newest_checksum, kept->newest.checksum);
	encode_columns(scratch, kept->recent, message);
	encode_readings(scratch, kept->recent, message);
	bytes = arena_alloc(
		arena, wire__saved_tracks__get_packed_size(message) + sizeof(XXH64_canonical_t), 1);
	len = wire__saved_tracks__pack(message, (uint8_t *)bytes);
	XXH64_canonicalFromHash((XXH64_canonical_t *)(bytes + len), XXH3_64bits(bytes, len));
	arena_close(scratch);
	return (struct str){bytes, len + sizeof(XXH64_canonical_t)};
}

static void
fill(struct tracks *tracks, const Wire__SavedTracks *message)
{
	const uint32_t *next = message->readings;

	for (size_t i = 0; i < message->n_commits; i++) {
		const int64_t *numbers = message->columns + i * NUMBERS_IN_COLUMN;

		tracks_add_column(
			tracks,
			(struct column){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4],
		                        (uint64_t)numbers[5], (uint32_t)numbers[6], numbers[7],
		                        numbers[8],
		                        message->commits[i][0] ? message->commits[i] : NULL});
	}
	for (size_t i = 0; i < message->n_keys; i++) {
		struct reading readings[TRACKS_MAX_RUNS];
		uint32_t count = *next++, run = 0;

		for (uint32_t at = 0; at < count; at++, next += NUMBERS_IN_READING)
			readings[at] =
				(struct reading){run += next[0], (next[1] / 2) & READING_MAX_MS,
			                         next[1] & 1, (next[1] >> 1) + next[2]};
		tracks_add_readings(tracks, message->keys[i], readings, count);
	}
}

void
saved_tracks_decode(struct str bytes, int64_t until, struct kept_series *kept)
{
	struct str packed = str_first(bytes, bytes.len - MIN(bytes.len, sizeof(XXH64_canonical_t)));
	const Wire__SavedTracks *message;
	struct arena *scratch;
	struct err ignored;

	if (packed.len == 0 ||
	    XXH3_64bits(packed.data, packed.len) !=
	            XXH64_hashFromCanonical((const XXH64_canonical_t *)(packed.data + packed.len)))
		return;
	scratch = arena_open();
	message = wire_unpack(scratch, &wire__saved_tracks__descriptor, packed, &ignored);
	if (message && message->version == TRACKS_VERSION && message->epoch == kept->epoch &&
	    message->newest_run < until && message->key_version == kept->recent->key_version &&
	    message->kept == kept->recent->kept) {
		fill(kept->recent, message);
		kept->newest = (struct body_ref){kept->newest.series_id, message->newest_run,
		                                 message->newest_checksum};
	}
	arena_close(scratch);
}
