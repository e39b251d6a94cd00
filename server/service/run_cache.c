#include "server/service/run_cache.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "proto/run.h"

enum {
	BUCKETS = 4096,
	/* However small they are, so that the buckets stay short. */
	MOST_RUNS = 4 * BUCKETS,
	/* A pool of keys takes no more runs once it has this part of the budget. */
	POOL_DIVISOR = 4,
};

/* One copy of each key, which saves memory and lets a step_finder compare addresses. */
struct key_pool {
	struct arena *arena; /* holds this pool too */
	struct map keys;
	size_t users; /* its runs, and the cache while it is the newest */
};

struct entry {
	struct body_ref ref;
	struct arena *arena; /* holds the run, but for its keys, and this entry */
	struct key_pool *pool;
	struct run *run;
	const struct pauses *pauses;
	size_t loans;
	LIST_ENTRY(entry) in_bucket;
	TAILQ_ENTRY(entry) in_idle;
};

struct run_cache {
	pthread_mutex_t lock; /* guards all of it; a run itself never changes */
	LIST_HEAD(bucket, entry) buckets[BUCKETS];
	TAILQ_HEAD(, entry) idle; /* those with no loan, least recently used first */
	struct key_pool *pool;
	size_t runs;
	size_t bytes;
	size_t budget;
};

struct run_loans {
	struct run_cache *cache;
	struct arena *arena; /* holds these loans too */
	VEC(struct entry *) entries;
};

static void
open_pool(struct run_cache *cache)
{
	struct arena *arena = arena_open();

	cache->pool = ARENA_NEW(arena, struct key_pool);
	*cache->pool = (struct key_pool){.arena = arena, .users = 1};
	cache->bytes += arena_size(arena);
}

static void
close_arena(struct run_cache *cache, struct arena *arena)
{
	cache->bytes -= arena_size(arena);
	arena_close(arena);
}

static void
leave_pool(struct run_cache *cache, struct key_pool *pool)
{
	if (--pool->users == 0)
		close_arena(cache, pool->arena);
}

static void
move_keys_to_pool(struct run_cache *cache, struct entry *entry)
{
	struct key_pool *pool = cache->pool;

	cache->bytes -= arena_size(pool->arena);
	VEC_EACH(step, &entry->run->steps) {
		struct str key = str_of(step->key);
		char *shared = map_get(&pool->keys, key);

		if (!shared) {
			shared = arena_str(pool->arena, key);
			*map_slot_borrowed(pool->arena, &pool->keys,
			                   (struct str){shared, key.len}) = shared;
		}
		step->key = shared;
	}
	cache->bytes += arena_size(pool->arena);
	entry->pool = pool;
	pool->users++;
	if (arena_size(pool->arena) > cache->budget / POOL_DIVISOR) {
		leave_pool(cache, pool);
		open_pool(cache);
	}
}

static void
trim(struct run_cache *cache, size_t budget)
{
	struct entry *entry;

	while ((cache->bytes > budget || cache->runs > MOST_RUNS) &&
	       (entry = TAILQ_FIRST(&cache->idle))) {
		cache->runs--;
		TAILQ_REMOVE(&cache->idle, entry, in_idle);
		LIST_REMOVE(entry, in_bucket);
		leave_pool(cache, entry->pool);
		close_arena(cache, entry->arena);
	}
}

struct run_cache *
run_cache_open(size_t budget_bytes)
{
	struct run_cache *cache = must_calloc(1, sizeof(*cache));

	pthread_mutex_init(&cache->lock, NULL);
	TAILQ_INIT(&cache->idle);
	cache->budget = budget_bytes;
	open_pool(cache);
	return cache;
}

void
run_cache_close(struct run_cache *cache)
{
	trim(cache, 0);
	leave_pool(cache, cache->pool);
	free(cache);
}

size_t
run_cache_bytes(struct run_cache *cache)
{
	size_t bytes;

	pthread_mutex_lock(&cache->lock);
	bytes = cache->bytes;
	pthread_mutex_unlock(&cache->lock);
	return bytes;
}

struct run_loans *
loans_open(struct run_cache *cache)
{
	struct arena *arena = arena_open();

	return arena_copy(arena, &(struct run_loans){cache, arena}, 1, sizeof(struct run_loans));
}

void
loans_return(struct run_loans *loans)
{
	struct run_cache *cache = loans->cache;

	pthread_mutex_lock(&cache->lock);
	VEC_EACH(entry, &loans->entries) {
		if (--(*entry)->loans == 0)
			TAILQ_INSERT_TAIL(&cache->idle, *entry, in_idle);
	}
	trim(cache, cache->budget);
	pthread_mutex_unlock(&cache->lock);
	loans->entries.count = 0;
}

void
loans_close(struct run_loans *loans)
{
	loans_return(loans);
	arena_close(loans->arena);
}

static struct bucket *
bucket_of(struct run_cache *cache, struct body_ref ref)
{
	return &cache->buckets[(uint64_t)(ref.checksum ^ ref.number) % BUCKETS];
}

static void
lend(struct run_loans *loans, struct entry *entry, struct past_run *past)
{
	entry->loans++;
	*VEC_PUSH(loans->arena, &loans->entries) = entry;
	*past = (struct past_run){entry->ref.number, entry->run, past->verdict, entry->pauses};
}

int
loans_decode(struct run_loans *loans, struct body_ref ref, struct str body, struct past_run *past,
             struct err *err)
{
	struct arena *arena = arena_open(), *keys = arena_open();
	struct entry *entry = ARENA_NEW(arena, struct entry);
	struct run_cache *cache = loans->cache;
	int result;

	*entry = (struct entry){.ref = ref, .arena = arena};
	result = run_decode_keys_apart(arena, keys, body, &entry->run, err);
	if (result == 0) {
		entry->pauses = pauses_measure(arena, entry->run);
		pthread_mutex_lock(&cache->lock);
		move_keys_to_pool(cache, entry);
		LIST_INSERT_HEAD(bucket_of(cache, ref), entry, in_bucket);
		cache->runs++;
		cache->bytes += arena_size(arena);
		lend(loans, entry, past);
		pthread_mutex_unlock(&cache->lock);
	} else {
		arena_close(arena);
	}
	arena_close(keys);
	return result;
}

static bool
lend_if_cached(struct run_loans *loans, struct body_ref ref, struct past_run *past)
{
	struct run_cache *cache = loans->cache;
	struct entry *entry;

	pthread_mutex_lock(&cache->lock);
	entry = LIST_FIRST(bucket_of(cache, ref));
	while (entry && !body_ref_same(entry->ref, ref))
		entry = LIST_NEXT(entry, in_bucket);
	if (entry && entry->loans == 0)
		TAILQ_REMOVE(&cache->idle, entry, in_idle);
	if (entry)
		lend(loans, entry, past);
	pthread_mutex_unlock(&cache->lock);
	return entry != NULL;
}

int
loans_borrow_past(struct run_loans *loans, struct store *store, struct body_ref ref,
                  struct past_run *past, struct err *err)
{
	struct arena *scratch;
	struct str body;
	int result;

	if (lend_if_cached(loans, ref, past))
		return 0;
	scratch = arena_open();
	result = store_read_body(store, scratch, ref, &body, err);
	if (result == 0 && loans_decode(loans, ref, body, past, err) < 0) {
		result = err_wrap(err, "stored run %" PRId64 " is damaged", ref.number);
		err->kind = ERR_INTERNAL;
	}
	arena_close(scratch);
	return result;
}

int
loans_borrow(struct run_loans *loans, struct store *store, struct body_ref ref,
             const struct run **run, struct err *err)
{
	struct past_run past = {0};
	int result = loans_borrow_past(loans, store, ref, &past, err);

	*run = past.run;
	return result;
}
