#include "core/series/tracks.h"

#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/model/series.h"

/* What the allocator adds to a track and to its readings. */
#define HEAP_OVERHEAD ((size_t)32)

static msec
idle_time(const struct profile *profile)
{
	msec idle = profile->legs.count ? profile->run->duration : MSEC_UNKNOWN;

	VEC_EACH(leg, &profile->legs)
		idle = msec_sub(idle, leg->to - leg->from);
	return idle;
}

const struct observation *
observe(struct arena *arena, const struct run *run, int64_t number)
{
	const struct profile *profile =
		profile_with_hints(arena, run, (struct path_hints){.path_only = true});
	struct observation seen = {profile,
	                           {number, msec_sub(run->duration, run_manual_time(run)),
	                            idle_time(profile), .steps = (int64_t)run->steps.count,
	                            .naming = run->naming, .once_unnamed = MSEC_UNKNOWN,
	                            .widened = run->widened,
	                            .commit = label_get(&run->labels, LABEL_COMMIT)}};
	bool *critical = ARENA_ARRAY(arena, bool, run->steps.count + 1) + 1;

	critical[NO_STEP] = true;
	seen.steps.capacity = run->steps.count;
	seen.steps.items = ARENA_ARRAY(arena, struct observed, run->steps.count);
	for (size_t i = 0; i < run->steps.count; i++) {
		const struct step *step = &run->steps.items[i];
		msec own = profile->timings[i].own;

		critical[i] = profile->timings[i].critical ||
		              (!msec_known(step->start) && critical[step->parent]);
		if (step->background || step->manual || !step_is_timed_in_full(step) ||
		    step->duration > READING_MAX_MS)
			continue;
		*VEC_PUSH(arena, &seen.steps) =
			(struct observed){step,
		                          {(uint32_t)number, (uint32_t)own & READING_MAX_MS,
		                           critical[i], (uint32_t)step->duration}};
		seen.column.work += own;
		if (step->once_unnamed)
			seen.column.once_unnamed = msec_max(seen.column.once_unnamed, 0) + own;
		seen.column.keys += XXH3_64bits(step->key, strlen(step->key));
	}
	return arena_copy(arena, &seen, 1, sizeof(seen));
}

struct tracks *
tracks_open(uint32_t key_version, size_t kept)
{
	struct tracks *tracks = must_calloc(1, sizeof(*tracks));

	assert(kept > 0 && kept <= TRACKS_MAX_RUNS);
	tracks->key_version = key_version;
	tracks->kept = kept;
	tracks->index_arena = arena_open();
	return tracks;
}

static size_t
size_of(const struct track *track)
{
	return HEAP_OVERHEAD + sizeof(*track) + strlen(track->key) +
	       track->capacity * sizeof(struct reading);
}

static void
free_track(struct tracks *tracks, struct track *track)
{
	tracks->bytes -= size_of(track);
	free(track->readings);
	free(track);
}

void
tracks_close(struct tracks *tracks)
{
	if (!tracks)
		return;
	VEC_EACH(track, &tracks->list)
		free_track(tracks, *track);
	for (size_t i = 0; i < tracks->column_count; i++)
		free((char *)tracks->columns[i].commit);
	arena_close(tracks->index_arena);
	free(tracks->columns);
	free(tracks);
}

const struct track *
tracks_find(const struct tracks *tracks, const char *key)
{
	return tracks ? map_get(&tracks->index, str_of(key)) : NULL;
}

size_t
tracks_bytes(const struct tracks *tracks)
{
	return tracks ? tracks->column_count * sizeof(struct column) + tracks->bytes +
	                        arena_size(tracks->index_arena)
	              : 0;
}

static void
index_track(struct tracks *tracks, struct track *track)
{
	*map_slot_borrowed(tracks->index_arena, &tracks->index, str_of(track->key)) = track;
	*VEC_PUSH(tracks->index_arena, &tracks->list) = track;
}

static void
drop_readings(struct track *track, size_t count)
{
	track->count -= (uint16_t)count;
	memmove(track->readings, track->readings + count, track->count * sizeof(struct reading));
}

void
tracks_add_readings(struct tracks *tracks, const char *key, const struct reading *readings,
                    size_t count)
{
	struct track *track = map_get(&tracks->index, str_of(key));
	size_t wanted;

	assert(count > 0 && count <= tracks->kept);
	if (!track) {
		track = must_calloc(1, sizeof(*track) + strlen(key) + 1);
		memcpy(track->key, key, strlen(key) + 1);
		tracks->bytes += size_of(track);
		index_track(tracks, track);
	}
	wanted = MIN(track->count + count, tracks->kept);
	if (wanted > track->capacity) {
		tracks->bytes -= size_of(track);
		track->capacity = (uint16_t)MIN(wanted + wanted / 4, tracks->kept);
		track->readings =
			must_have(realloc(track->readings, track->capacity * sizeof(*readings)));
		tracks->bytes += size_of(track);
	}
	if (track->count + count > wanted)
		drop_readings(track, track->count + count - wanted);
	memcpy(track->readings + track->count, readings, count * sizeof(*readings));
	track->count += (uint16_t)count;
}

void
tracks_add_column(struct tracks *tracks, struct column column)
{
	tracks->columns =
		must_have(realloc(tracks->columns, (tracks->column_count + 1) * sizeof(column)));
	tracks->bytes += str_of(column.commit).len;
	column.commit = column.commit ? must_have(strdup(column.commit)) : NULL;
	tracks->columns[tracks->column_count++] = column;
}

/* A map cannot lose a key, so the index is made anew. */
static void
remove_empty_tracks(struct tracks *tracks)
{
	struct arena *old_arena = tracks->index_arena;
	struct track **old = tracks->list.items;
	size_t count = tracks->list.count;

	tracks->index_arena = arena_open();
	memset(&tracks->list, 0, sizeof(tracks->list));
	tracks->index = (struct map){0};
	for (size_t i = 0; i < count; i++) {
		if (old[i]->count > 0)
			index_track(tracks, old[i]);
		else
			free_track(tracks, old[i]);
	}
	arena_close(old_arena);
}

static void
forget_oldest_run(struct tracks *tracks)
{
	bool emptied = false;

	VEC_EACH(track, &tracks->list) {
		if ((*track)->readings[0].run == tracks->columns[0].run)
			drop_readings(*track, 1);
		emptied |= (*track)->count == 0;
	}
	if (emptied)
		remove_empty_tracks(tracks);
	tracks->bytes -= str_of(tracks->columns[0].commit).len;
	free((char *)tracks->columns[0].commit);
	memmove(tracks->columns, tracks->columns + 1,
	        --tracks->column_count * sizeof(struct column));
}

static bool
is_too_large(const struct tracks *tracks)
{
	int64_t steps = 0;

	for (size_t i = 0; i < tracks->column_count; i++)
		steps += tracks->columns[i].steps;
	return tracks->column_count > TRACKS_MAX_RUNS || steps > TRACKS_MAX_STEPS ||
	       tracks->list.count > TRACKS_MAX_KEYS;
}

void
tracks_add(struct tracks *tracks, const struct observation *observation)
{
	struct column column = observation->column;

	if (observation->profile->run->key_version == tracks->key_version) {
		VEC_EACH(seen, &observation->steps)
			tracks_add_readings(tracks, seen->step->key, &seen->reading, 1);
	} else {
		column = (struct column){column.run, MSEC_UNKNOWN, MSEC_UNKNOWN, MSEC_UNKNOWN,
		                         column.steps};
	}
	tracks_add_column(tracks, column);
	while (is_too_large(tracks))
		forget_oldest_run(tracks);
}
