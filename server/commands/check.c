/* lapwingd check: reads every stored run and the database's own structure, and names the damage. */
#include "server/commands/check.h"

#include "core/base/text.h"
#include "proto/run.h"
#include "store/check.h"
#include "store/removal.h"

static const struct flag delete_flag = {"delete-damaged", NULL, "delete the runs that are damaged"};

static text_list
describe(struct arena *arena, const struct check_result *found)
{
	text_list lines = {0};

	VEC_EACH(fault, &found->faults) {
		struct str rest = str_of(arena_printf(arena, "%s\n", *fault)), line;

		while (str_take_until(&rest, "\n", &line))
			*VEC_PUSH(arena, &lines) =
				arena_printf(arena, "the database is damaged: %.*s", STR_ARG(line));
	}
	VEC_EACH(run, &found->damaged)
		*VEC_PUSH(arena, &lines) = arena_printf(
			arena, "%s is damaged: %s",
			run_name_text(arena, run->series, run->body.number), run->cause);
	return lines;
}

int
check_copy(struct admin_call *call, const char *database, const char *copy, struct err *err)
{
	struct check_result found;
	text_list lines;

	if (store_check(database, call->arena, run_decode, &found, err) < 0)
		return -1;
	lines = describe(call->arena, &found);
	VEC_EACH(line, &lines)
		admin_notice(call, *line);
	call->found_damage = lines.count > 0;
	if (call->found_damage)
		admin_notice(call,
		             arena_printf(call->arena,
		                          "%s holds this damage; keep your older backups, and "
		                          "see `lapwingd check`",
		                          copy));
	return 0;
}

/* It may have been deleted since the check. */
static int
delete_run(struct store *store, struct arena *arena, const struct damaged_run *run, struct err *err)
{
	struct series_record series = {run->body.series_id};
	struct run_record *record;

	if (store_find_run(store, arena, &series, run->body.number, &record, err) < 0)
		return -1;
	return record && body_ref_same(record->body, run->body)
	               ? store_delete_run(store, &series, record, err)
	               : 0;
}

/* One transaction each, so that a server beside it is not held up. */
static int
delete_damaged(struct admin_call *call, const struct check_result *found, struct err *err)
{
	struct store *store;
	int result = store_open(call->settings->database, &store, err);

	for (size_t i = 0; result == 0 && i < found->damaged.count; i++) {
		const struct damaged_run *run = &found->damaged.items[i];
		const char *name = run_name_text(call->arena, run->series, run->body.number);

		if (store_begin(store, STORE_WRITE, err) < 0 ||
		    delete_run(store, call->arena, run, err) < 0 || store_commit(store, err) < 0)
			result = err_wrap(err, "cannot delete %s", name);
	}
	store_close(store);
	return result;
}

static int
run_check_command(struct admin_call *call, struct err *err)
{
	struct arena *arena = call->arena;
	struct check_result found;
	const char *damaged;
	text_list lines;

	if (store_check(call->settings->database, arena, run_decode, &found, err) < 0)
		return -1;
	lines = describe(arena, &found);
	VEC_EACH(line, &lines)
		buffer_printf(&call->out, "%s\n", text_clean(arena, str_of(*line), KIB(4)));
	damaged = text_count(arena, found.damaged.count, "damaged run");
	buffer_printf(&call->out, "Checked %s: %s%s.\n",
	              text_count(arena, (size_t)found.run_count, "run"),
	              lines.count ? damaged : "no damage",
	              found.faults.count ? ", and the database itself is damaged" : "");
	call->found_damage = lines.count > 0;
	if (found.faults.count > 0) {
		buffer_puts(&call->out,
		            "Restore a backup. Writing to this database can make it worse, "
		            "so nothing was deleted.\n");
	} else if (found.damaged.count > 0 && !args_get(&call->args, &delete_flag)) {
		buffer_puts(&call->out, "Submit their logs again, or pass --delete-damaged.\n");
	} else if (found.damaged.count > 0) {
		if (delete_damaged(call, &found, err) < 0)
			return -1;
		buffer_printf(&call->out, "Deleted %s.\n", damaged);
		call->found_damage = false;
	}
	return 0;
}

static const struct flag *const flags[] = {&delete_flag, NULL};

const struct admin_command check_command = {
	.name = "check",
	.arguments = "[--delete-damaged]",
	.summary =
		"Looks for damage in every stored run and in the database, also beside a server.",
	.flags = flags,
	.run = run_check_command,
};
