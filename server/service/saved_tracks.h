/* Tracks as bytes, so that a series that is not in memory needs only its latest runs decoded. */
#pragma once

#include "server/service/track_cache.h"

struct str saved_tracks_encode(struct arena *arena, const struct kept_series *kept);
/*
 * Fills the empty `kept->recent`, and sets `kept->newest`. Bytes that are damaged, or do not fit
 * its epoch and settings, or reach the run `until`, change nothing: the runs are the truth.
 */
void saved_tracks_decode(struct str bytes, int64_t until, struct kept_series *kept);
