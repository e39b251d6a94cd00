/* The tracks of the series in use, within a budget of memory. All threads share it. */
#pragma once

#include "core/model/baseline.h"
#include "core/series/tracks.h"
#include "store/history.h"

/* What is known of one kind of run of one series, up to some run. All of it may be missing. */
struct kept_series {
	int64_t epoch;
	struct tracks *recent;
	struct body_ref newest; /* the last run in `recent` */
	size_t unsaved;         /* of its runs */

	struct tracks *pinned;
	uint64_t pins_hash;

	/* The run that was judged last, which need not be decoded again if it was stored. */
	struct arena *judged_arena;
	const struct observation *judged;
	struct body_ref judged_body;

	struct arena *shape_arena;
	const struct baseline *shape;
	uint64_t shape_hash; /* of its runs */
};

struct track_cache;

struct track_cache *track_cache_open(size_t budget_bytes) NEVER_NULL;
void track_cache_close(struct track_cache *cache);
size_t track_cache_bytes(struct track_cache *cache);

/*
 * Waits until no other thread has it; a thread holds one at a time. A look into the `past` has an
 * entry of its own, so that it does not cost the series' next run its tracks.
 */
struct kept_series *track_cache_take(struct track_cache *cache, int64_t series_id,
                                     enum run_kind kind, bool past) NEVER_NULL;
/* The entries that were used longest ago are then freed, until the rest fit the budget. */
void track_cache_return(struct track_cache *cache, struct kept_series *kept);
void kept_series_clear(struct kept_series *kept);
