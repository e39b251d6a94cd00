#include "server/marking.h"

#include "server/log.h"
#include "store/bodies.h"

struct marking {
	struct job job; /* first, so that a job is its marking */
	damage_list damage;
	text_list news; /* of the runs that were not marked before */
};

static int
mark(struct job *job, struct call *call, struct err *err)
{
	struct marking *marking = (struct marking *)job;
	struct arena *arena = call->arena;

	VEC_EACH(run, &marking->damage) {
		const char *series;

		if (store_mark_damaged(call->store, arena, run->body, &series, err) < 0)
			return err_wrap(err, "cannot mark a damaged run; see `lapwingd check`");
		if (series)
			*VEC_PUSH(arena, &marking->news) = arena_printf(
				arena, "%s is damaged: %s",
				run_name_text(arena, series, run->body.number), run->cause);
	}
	return 0;
}

static void
report(struct job *job)
{
	VEC_EACH(line, &((struct marking *)job)->news)
		log_line(LOG_AT_ERROR, "%s; see `lapwingd check`", *line);
	arena_close(job->arena);
}

struct job *
marking_job(const damage_list *damage)
{
	struct arena *arena = arena_open();
	struct marking *marking = ARENA_NEW(arena, struct marking);

	marking->job = (struct job){STORE_WRITE, arena, mark, report};
	VEC_EACH(run, damage)
		*VEC_PUSH(arena, &marking->damage) =
			(struct damaged_body){run->body, arena_strdup(arena, run->cause)};
	return &marking->job;
}
