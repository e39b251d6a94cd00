#include "client/labels.h"

#include <mbedtls/sha256.h>

#include "client/ci.h"
#include "core/base/text.h"
#include "core/model/series.h"

enum {
	ID_BYTES = 16
};

const struct flag label_flag = {"label", "KEY=VALUE", "store this with the run; may be repeated",
                                'l'};

static void
add_if_known(struct arena *arena, struct run *run, const char *name, const char *value)
{
	if (value && !label_get(&run->labels, name))
		label_set(arena, &run->labels, name, value);
}

int
labels_add(struct arena *arena, const struct args *args, struct run *run, struct err *err)
{
	struct ci_job job = ci_job_detect(arena);

	add_if_known(arena, run, LABEL_BRANCH, job.branch);
	add_if_known(arena, run, LABEL_COMMIT, job.commit);
	add_if_known(arena, run, LABEL_JOB_URL, job.url);
	add_if_known(arena, run, LABEL_PULL_REQUEST, job.pull_request);
	VEC_EACH(use, &args->flags) {
		struct str value = str_of(use->value), name;

		if (use->flag != &label_flag)
			continue;
		if (!str_take_until(&value, "=", &name) || name.len == 0)
			return err_set(err, ERR_INVALID, "--label takes KEY=VALUE, not '%s'",
			               use->value);
		label_set(arena, &run->labels, arena_str(arena, name), value.data);
	}
	if (run->labels.count > RUN_MAX_LABELS)
		return err_set(err, ERR_LIMIT, "a run has at most %d labels", RUN_MAX_LABELS);
	return 0;
}

const char *
run_id_derive(struct arena *arena, const char *series, const char *identity)
{
	const char *job = ci_job_detect(arena).id;
	const char *text = arena_printf(arena, "%s\n%s\n%s", series, identity, job ? job : "");
	unsigned char hash[32];

	mbedtls_sha256_ret((const unsigned char *)text, strlen(text), hash, 0);
	return text_hex(arena, hash, ID_BYTES);
}
