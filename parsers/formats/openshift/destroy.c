/*
 * Reads `destroy cluster`, which tries everything at once, over and over, and logs completions:
 *     goroutine deleteSubnets complete (1 left)                  2018, and OpenStack
 *     Deleted arn="arn:aws:ec2:REGION:ACCOUNT:subnet/ID" id=ID   AWS
 *     Deleted instance NAME                                      GCP
 * So each kind of resource is a step from the start of the command until the last one is gone.
 */
#include "parsers/formats/openshift/job.h"

bool
destroy_speaks(const struct install_entry *entry, bool sure)
{
	static const char *const own[] = {"search for and delete matching resources",
	                                  "search for matching resources by tag",
	                                  "Uninstallation complete!", "goroutine delete"};
	static const char *const shared[] = {"Deleted",   "deleted",           "Deleting ",
	                                     "deleting ", "Terminat",          "Disassociated",
	                                     "Released",  "Stopped instance ", "search for "};

	return ENTRY_STARTS(entry, own) ||
	       (str_starts(entry->message, "Deleting ") && str_has(entry->message, " (map[")) ||
	       (!sure && ENTRY_STARTS(entry, shared));
}

/* "arn:aws:ec2:REGION:ACCOUNT:subnet/ID" is a subnet. Where no type is named, the service is. */
static struct str
kind_in_arn(struct str arn)
{
	struct str parts[5], type;

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (!str_take_until(&arn, ":", &parts[i]))
			return (struct str){0};
	}
	return str_take_until(&arn, "/", &type) ? type : parts[2];
}

static struct str
deleted_kind(const struct install_entry *entry)
{
	struct str kind = entry_field(entry, " resourceType="), words = entry->message, name;

	if (kind.len == 0)
		kind = kind_in_arn(entry_field(entry, " arn="));
	if (kind.len > 0)
		return kind;
	str_take_word(&words);
	if (str_take_last(&words, " ", &name) &&
	    str_only(str_trim(words), "abcdefghijklmnopqrstuvwxyz "))
		return str_trim(words);
	return str_of("other");
}

static struct span *
add_deletion(struct install_job *job, struct str key)
{
	struct span *span = job_add_span(job, key, job->teardown);

	span->start = job->command_start;
	return span;
}

static void
read_deleted(struct install_job *job, const struct install_entry *entry)
{
	struct arena *arena = job->draft->parse->arena;
	struct str kind = deleted_kind(entry);
	void **slot = map_slot(arena, &job->deleted, kind);

	if (!*slot)
		*slot = add_deletion(job,
		                     str_of(arena_printf(arena, "delete/%.*s", STR_ARG(kind))));
	job_end_span(job, *slot);
}

bool
destroy_read(struct install_job *job, const struct install_entry *entry)
{
	struct str message = entry->message, name;

	if (!job->teardown)
		job->teardown = add_deletion(job, str_of("Destroy"));
	if (str_take(&message, "goroutine ") && str_take_until(&message, " complete", &name)) {
		job_end_span(job, add_deletion(job, name));
		return str_starts(message, " (0 left)");
	}
	/* In 2018 the goroutines are the steps, and their deletions have no fields. */
	if (entry->level == LEVEL_INFO && !job->goroutines &&
	    (str_starts(message, "Deleted") || str_starts(message, "Released")))
		read_deleted(job, entry);
	job->goroutines |= str_starts(message, "Deleting ") && str_has(message, " (map[");
	/* The installer forgets its assets only after a complete teardown. */
	return str_starts(message, "Purging asset ") ||
	       str_starts(message, "Uninstallation complete!");
}
