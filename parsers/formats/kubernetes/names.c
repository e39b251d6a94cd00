#include "parsers/formats/kubernetes/names.h"

#define HASH_ALPHABET "456789bcdf"
#define SUFFIX_ALPHABET "bcdfghjklmnpqrstvwxz2456789"

enum {
	SUFFIX_LEN = 5,
	LONGEST_GENERATED_NAME = 63,
};

/* Takes "-part" off the end, if the part is made of `alphabet` and has such a length. */
static bool
take_part(struct str *name, const char *alphabet, size_t shortest, size_t longest)
{
	struct str rest = *name, part;

	if (!str_take_last(&rest, "-", &part) || rest.len == 0 || part.len < shortest ||
	    part.len > longest || !str_only(part, alphabet))
		return false;
	*name = rest;
	return true;
}

/* A few real words have no vowel. */
static bool
take_suffix(struct str *name)
{
	if (str_ends(*name, "-https") || str_ends(*name, "-pgsql") || str_ends(*name, "-mssql"))
		return false;
	return take_part(name, SUFFIX_ALPHABET, SUFFIX_LEN, SUFFIX_LEN);
}

/* A template's hash, a CronJob's scheduled time, or the suffix of a generated Job. */
static struct str
without_revision(struct str name)
{
	if (!take_part(&name, HASH_ALPHABET, 6, 10) && !take_part(&name, DIGITS, 8, 10))
		take_suffix(&name);
	return name;
}

/* A long prefix is cut before the suffix is added, which can eat the hyphen and the hash. */
static bool
take_cut_ending(struct str *name)
{
	if (name->len != LONGEST_GENERATED_NAME ||
	    !str_only(str_skip(*name, name->len - SUFFIX_LEN), SUFFIX_ALPHABET))
		return false;
	name->len -= SUFFIX_LEN;
	str_take_suffix(name, "-");
	if (!take_part(name, HASH_ALPHABET, 1, 10))
		take_part(name, DIGITS, 1, 10);
	return true;
}

/* A static pod ends in its node's name, which OpenShift precedes with a revision. */
static bool
take_node(struct str *name, const char *host)
{
	struct str rest = *name;

	if (!host || !str_take_suffix(&rest, host) || !str_take_suffix(&rest, "-") || rest.len == 0)
		return false;
	if (take_part(&rest, DIGITS, 1, 4) && str_take_suffix(&rest, "-retry"))
		take_part(&rest, DIGITS, 1, 4);
	*name = rest;
	return true;
}

struct str
workload_of_owner(const struct object *owner)
{
	struct str kind = str_of(owner->kind), name = str_of(owner->name);

	if (str_is_nocase(kind, "replicaset") && object_owner(owner))
		return str_of(object_owner(owner)->name);
	if (str_is_nocase(kind, "replicaset") || str_is_nocase(kind, "job"))
		return without_revision(name);
	return name;
}

struct str
workload_of_pod(const struct object *pod, const struct object *owner, bool *has_ordinal)
{
	struct str name = str_of(pod->name);

	*has_ordinal = owner && str_is_nocase(str_of(owner->kind), "statefulset");
	if (owner)
		return workload_of_owner(owner);
	if (take_node(&name, pod->host) || take_cut_ending(&name))
		return name;
	if (take_suffix(&name))
		return without_revision(name);
	*has_ordinal = take_part(&name, DIGITS, 1, 4);
	return name;
}

bool
is_scheduled_work(const struct object *object)
{
	const struct object *job = object->is_pod ? object_owner(object) : object;
	struct str name = str_of(object->name);

	if (job && job->state)
		return object_is(object_owner(job), "cronjob");
	if (object->is_pod)
		take_suffix(&name);
	return !take_part(&name, HASH_ALPHABET, 6, 10) && take_part(&name, DIGITS, 8, 8);
}

struct str
revision_of_pod(const struct object *pod)
{
	const struct object *owner = object_owner(pod);
	struct str name = str_of(pod->name), workload;

	if (owner)
		return object_is(owner, "replicaset") ? str_of(owner->name) : (struct str){0};
	if (!take_suffix(&name))
		return (struct str){0};
	workload = name;
	return take_part(&workload, HASH_ALPHABET, 6, 10) ? name : (struct str){0};
}

bool
has_generated_name(const struct object *pod)
{
	struct str name = str_of(pod->name);

	return !take_node(&name, pod->host) &&
	       (take_cut_ending(&name) || take_suffix(&name) || take_part(&name, DIGITS, 1, 4));
}
