/*
 * Finds the steps of one run by the keys of many others. That is a look-up for every step of every
 * run in a baseline, so two short cuts come before the index: the server's runs share the memory of
 * equal keys, and runs mostly list their steps in the same order.
 */
#pragma once

#include "core/model/run.h"

struct key_address {
	const char *key; /* NULL in a free entry */
	int32_t place;
};

struct step_finder {
	struct arena *arena;
	const struct run *run; /* steps may be added to it between calls */
	struct key_address *by_address;
	size_t address_mask;
	struct map by_text; /* of the first steps; filled when it is needed */
	size_t next;        /* the step after the last one found by its text */
};

struct step_finder step_finder_open(struct arena *arena, const struct run *run);
int32_t step_finder_find_text(struct step_finder *finder, const char *key);

static inline struct key_address *
step_finder_probe(const struct step_finder *finder, const char *key)
{
	/* 2^64 over the golden ratio spreads addresses that lie close together. */
	size_t at = (size_t)((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32);

	for (;; at++) {
		struct key_address *entry = &finder->by_address[at & finder->address_mask];

		if (entry->key == key || !entry->key)
			return entry;
	}
}

/* The index of the step, or NO_STEP. */
static inline int32_t
step_finder_find(struct step_finder *finder, const char *key)
{
	const struct key_address *entry = step_finder_probe(finder, key);

	return entry->key ? entry->place : step_finder_find_text(finder, key);
}
