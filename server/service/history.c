#include "server/service/history.h"

#include "proto/run.h"
#include "server/service/access.h"
#include "store/bodies.h"

enum {
	MOST_SIMILAR = 3
};

int
history_find_series(struct call *call, enum role role, const char *name,
                    struct series_record *series, struct err *err)
{
	if (series_check_name(name, err) < 0 || service_authorize(call, role, name, err) < 0)
		return -1;
	return store_find_series(call->store, call->arena, name, series, err);
}

static void
note_damage(struct call *call, struct body_ref body, const char *cause)
{
	VEC_EACH(known, &call->damage) {
		if (body_ref_same(known->body, body))
			return;
	}
	*VEC_PUSH(call->arena, &call->damage) =
		(struct damaged_body){body, arena_strdup(call->arena, cause)};
}

static int
read_body(struct call *call, struct arena *arena, struct body_ref ref, struct stored_body *body,
          struct err *err)
{
	if (store_read_body(call->store, arena, ref, body, err) < 0)
		return -1;
	if (body->damage)
		note_damage(call, ref, body->damage);
	return 0;
}

int
history_load_body(struct call *call, struct arena *arena, struct body_ref ref, struct run **run,
                  struct err *err)
{
	struct arena *scratch = arena_open();
	struct stored_body body;
	int result = read_body(call, scratch, ref, &body, err);
	struct err why;

	*run = NULL;
	if (result == 0 && !body.damage && run_decode(arena, body.bytes, run, &why) < 0) {
		*run = NULL;
		note_damage(call, ref, why.text);
	}
	arena_close(scratch);
	return result;
}

static int
refuse_damaged(struct call *call, const char *series, const struct run_record *record,
               struct err *err)
{
	return err_set(
		err, ERR_CONFLICT,
		"%s is damaged, and its steps cannot be read; submit its log again, or delete "
		"the run",
		run_name_text(call->arena, series, record->summary.number));
}

int
history_load_named(struct call *call, const char *series, const struct run_record *record,
                   struct run **run, struct err *err)
{
	if (history_load_body(call, call->arena, record->body, run, err) < 0)
		return -1;
	return *run ? 0 : refuse_damaged(call, series, record, err);
}

int
service_get_body(struct call *call, const char *series, const struct run_record *record,
                 struct str *bytes, struct err *err)
{
	struct stored_body body;

	if (read_body(call, call->arena, record->body, &body, err) < 0)
		return -1;
	*bytes = body.bytes;
	return body.damage ? refuse_damaged(call, series, record, err) : 0;
}

int
history_load_number(struct call *call, struct arena *arena, const struct series_record *series,
                    int64_t number, struct run **run, struct err *err)
{
	struct run_record *record;

	*run = NULL;
	if (store_find_run(call->store, arena, series, number, &record, err) < 0)
		return -1;
	return record && !record->damaged ? history_load_body(call, arena, record->body, run, err)
	                                  : 0;
}

static void
note_similar_keys(struct call *call, const struct run *run, const char *part, text_list *keys)
{
	VEC_EACH(step, &run->steps) {
		if (keys->count < MOST_SIMILAR && strstr(step->key, part) &&
		    str_index(str_of(step->key), keys->items, keys->count) < 0)
			*VEC_PUSH(call->arena, keys) = arena_strdup(call->arena, step->key);
	}
}

int
history_find_step(struct call *call, const struct series_record *series, int64_t number,
                  const char *key, struct step *step, text_list *similar, struct err *err)
{
	struct arena *scratch = arena_open();
	const struct step *found = NULL;
	struct run *run;
	int result = history_load_number(call, scratch, series, number, &run, err);

	if (result == 0 && run) {
		found = run_find_step(run, key);
		if (similar && !found)
			note_similar_keys(call, run, key, similar);
	}
	*step = (struct step){.duration = MSEC_UNKNOWN, .outcome = STEP_SKIPPED};
	if (found)
		*step = (struct step){key, .duration = found->duration, .outcome = found->outcome,
		                      .lower_bound = found->lower_bound};
	arena_close(scratch);
	return result;
}

const char *
history_why_other_branch(struct arena *arena, const struct policy *policy, const char *branch)
{
	if (policy->baseline_branches.count == 0 ||
	    (branch && any_pattern_matches(&policy->baseline_branches, branch)))
		return NULL;
	if (!branch)
		return "it has no branch label, and the series names its baseline branches";
	return arena_printf(arena, "'%s' is not one of the series' baseline branches", branch);
}
