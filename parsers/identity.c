#include "parsers/identity.h"

#include <xxhash.h>

static struct fingerprint
digest(const void *bytes, size_t len, uint64_t seed)
{
	XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, len, seed);

	return (struct fingerprint){{hash.high64, hash.low64}};
}

/* The same on machines of either byte order. */
static uint64_t
digest_numbers(const int64_t *numbers, size_t count)
{
	unsigned char bytes[8 * 8] = {0};

	for (size_t i = 0; i < MIN(count * 8, sizeof(bytes)); i++)
		bytes[i] = (unsigned char)((uint64_t)numbers[i / 8] >> (i % 8 * 8));
	return XXH3_64bits(bytes, sizeof(bytes));
}

static struct fingerprint
add(struct fingerprint a, struct fingerprint b)
{
	return (struct fingerprint){{a.halves[0] + b.halves[0], a.halves[1] + b.halves[1]}};
}

struct identity
identity_join(struct identity a, struct identity b)
{
	return (struct identity){add(a.own, b.own), add(a.former, b.former)};
}

/* The text up to the run's last line, and the times, which can depend on lines after it. */
static struct identity
identify(const struct run *run, uint32_t last_line, const struct trail *trails)
{
	int64_t header[] = {run->kind, run->outcome, run->started_at, run->duration,
	                    (int64_t)trail_digest(&trails[0], last_line)};
	struct identity identity = {
		digest(run->format, strlen(run->format), digest_numbers(header, COUNT_OF(header)))};

	header[2] = msec_add(run->started_at, run->widened);
	header[3] = msec_sub(run->duration, run->widened);
	identity.former =
		digest(run->format, strlen(run->format), digest_numbers(header, COUNT_OF(header)));
	VEC_EACH(step, &run->steps) {
		int64_t numbers[] = {
			step->start,    step->duration,
			step->wait,     step->outcome,
			step->attempts, (int64_t)trail_digest(&trails[step->source], step->line)};
		struct fingerprint print = digest(step->key, strlen(step->key),
		                                  digest_numbers(numbers, COUNT_OF(numbers)));

		identity.own = add(identity.own, print);
		if (step->once_unnamed)
			continue;
		if (run->widened > 0) {
			numbers[0] = msec_sub(step->start, run->widened);
			print = digest(step->key, strlen(step->key),
			               digest_numbers(numbers, COUNT_OF(numbers)));
		}
		identity.former = add(identity.former, print);
	}
	return identity;
}

struct identity
identity_of(const struct run *run, const struct draft *draft, const struct trail *trails)
{
	struct identity identity = identify(run, draft->last_line, trails);

	if (draft->former)
		identity.former = identify(draft->former, draft->former_last_line, trails).former;
	return identity;
}
