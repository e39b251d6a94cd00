#include "server/service/run_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "proto/run.h"

enum {
	BUCKETS = 1024
};

/* A stored run never changes, and the checksum tells apart two that had the same id in turn. */
struct entry {
	int64_t id;
	int64_t checksum;
	struct arena *arena; /* holds the run and this entry */
	struct run *run;
	LIST_ENTRY(entry) in_bucket;
	TAILQ_ENTRY(entry) by_use;
};

struct run_cache {
	LIST_HEAD(bucket, entry) buckets[BUCKETS];
	TAILQ_HEAD(, entry) by_use; /* least recently used first */
	size_t bytes;
	size_t budget;
};

struct run_cache *
run_cache_open(size_t budget_bytes)
{
	struct run_cache *cache = must_calloc(1, sizeof(*cache));

	TAILQ_INIT(&cache->by_use);
	cache->budget = budget_bytes;
	return cache;
}

void
run_cache_trim(struct run_cache *cache)
{
	struct entry *entry;

	while (cache->bytes > cache->budget && (entry = TAILQ_FIRST(&cache->by_use))) {
		TAILQ_REMOVE(&cache->by_use, entry, by_use);
		LIST_REMOVE(entry, in_bucket);
		cache->bytes -= arena_size(entry->arena);
		arena_close(entry->arena);
	}
}

void
run_cache_close(struct run_cache *cache)
{
	cache->budget = 0;
	run_cache_trim(cache);
	free(cache);
}

static struct entry *
load(struct store *store, const struct run_record *record, struct err *err)
{
	struct arena *arena = arena_open(), *scratch = arena_open();
	struct entry *entry = ARENA_NEW(arena, struct entry);
	struct str body;

	*entry = (struct entry){.id = record->id, .checksum = record->checksum, .arena = arena};
	if (store_read_body(store, scratch, record, &body, err) < 0) {
		entry = NULL;
	} else if (run_decode(arena, body, &entry->run, err) < 0) {
		err_prefix(err, "stored run %" PRId64 " is damaged", record->summary.number);
		err->kind = ERR_INTERNAL;
		entry = NULL;
	}
	arena_close(scratch);
	if (!entry)
		arena_close(arena);
	return entry;
}

int
run_cache_get(struct run_cache *cache, struct store *store, const struct run_record *record,
              const struct run **run, struct err *err)
{
	struct bucket *bucket = &cache->buckets[(uint64_t)record->id % BUCKETS];
	struct entry *entry = LIST_FIRST(bucket);

	while (entry && (entry->id != record->id || entry->checksum != record->checksum))
		entry = LIST_NEXT(entry, in_bucket);
	if (entry) {
		TAILQ_REMOVE(&cache->by_use, entry, by_use);
	} else {
		entry = load(store, record, err);
		if (!entry)
			return -1;
		LIST_INSERT_HEAD(bucket, entry, in_bucket);
		cache->bytes += arena_size(entry->arena);
	}
	TAILQ_INSERT_TAIL(&cache->by_use, entry, by_use);
	*run = entry->run;
	return 0;
}
