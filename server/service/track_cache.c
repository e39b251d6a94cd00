#include "server/service/track_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

/* An entry counts for at least this, which keeps the list short enough to search. */
#define LEAST_BYTES KIB(256)

struct cache_entry {
	struct kept_series kept; /* first, so that it is its entry */
	int64_t series_id;
	enum run_kind kind;
	bool past;
	size_t bytes;
	size_t users; /* that hold it or wait for it */
	pthread_mutex_t lock;
	TAILQ_ENTRY(cache_entry) link;
};

struct track_cache {
	pthread_mutex_t lock;
	TAILQ_HEAD(cache_entries, cache_entry) entries; /* the latest to be used comes first */
	size_t budget;
	size_t bytes;
};

struct track_cache *
track_cache_open(size_t budget_bytes)
{
	struct track_cache *cache = must_calloc(1, sizeof(*cache));

	pthread_mutex_init(&cache->lock, NULL);
	TAILQ_INIT(&cache->entries);
	cache->budget = budget_bytes;
	return cache;
}

void
kept_series_clear(struct kept_series *kept)
{
	tracks_close(kept->recent);
	tracks_close(kept->pinned);
	arena_close(kept->judged_arena);
	arena_close(kept->shape_arena);
	*kept = (struct kept_series){0};
}

/* With the lock held. */
static void
trim(struct track_cache *cache, size_t budget)
{
	struct cache_entry *entry = TAILQ_LAST(&cache->entries, cache_entries), *newer;

	for (; entry && cache->bytes > budget; entry = newer) {
		newer = TAILQ_PREV(entry, cache_entries, link);
		if (entry->users > 0)
			continue;
		TAILQ_REMOVE(&cache->entries, entry, link);
		cache->bytes -= entry->bytes;
		kept_series_clear(&entry->kept);
		pthread_mutex_destroy(&entry->lock);
		free(entry);
	}
}

void
track_cache_close(struct track_cache *cache)
{
	trim(cache, 0);
	pthread_mutex_destroy(&cache->lock);
	free(cache);
}

size_t
track_cache_bytes(struct track_cache *cache)
{
	size_t bytes;

	pthread_mutex_lock(&cache->lock);
	bytes = cache->bytes;
	pthread_mutex_unlock(&cache->lock);
	return bytes;
}

struct kept_series *
track_cache_take(struct track_cache *cache, int64_t series_id, enum run_kind kind, bool past)
{
	struct cache_entry *entry;

	pthread_mutex_lock(&cache->lock);
	entry = TAILQ_FIRST(&cache->entries);
	while (entry &&
	       (entry->series_id != series_id || entry->kind != kind || entry->past != past))
		entry = TAILQ_NEXT(entry, link);
	if (entry) {
		TAILQ_REMOVE(&cache->entries, entry, link);
	} else {
		entry = must_calloc(1, sizeof(*entry));
		*entry = (struct cache_entry){.series_id = series_id, .kind = kind, .past = past};
		pthread_mutex_init(&entry->lock, NULL);
	}
	TAILQ_INSERT_HEAD(&cache->entries, entry, link);
	entry->users++;
	pthread_mutex_unlock(&cache->lock);
	pthread_mutex_lock(&entry->lock);
	return &entry->kept;
}

void
track_cache_return(struct track_cache *cache, struct kept_series *kept)
{
	struct cache_entry *entry = (struct cache_entry *)kept;
	size_t bytes = tracks_bytes(kept->recent) + tracks_bytes(kept->pinned) +
	               (kept->judged_arena ? arena_size(kept->judged_arena) : 0) +
	               (kept->shape_arena ? arena_size(kept->shape_arena) : 0);

	/* It could not stay, and must not push the others out first. */
	if (bytes > cache->budget) {
		kept_series_clear(kept);
		bytes = 0;
	}
	pthread_mutex_lock(&cache->lock);
	cache->bytes += MAX(bytes, LEAST_BYTES) - entry->bytes;
	entry->bytes = MAX(bytes, LEAST_BYTES);
	entry->users--;
	pthread_mutex_unlock(&entry->lock);
	trim(cache, cache->budget);
	pthread_mutex_unlock(&cache->lock);
}
