/*
 * One deployment and its steps: what parsers produce, the wire carries and analysis reads.
 *
 * Every run, however it was made, keeps these invariants (run_check tests them):
 * - Keys are unique and not empty. All text is valid UTF-8 with no control characters.
 * - A parent comes before its children, at most RUN_MAX_DEPTH deep.
 * - Known times lie between 0 and MSEC_LONGEST.
 * A child may outlive its parent, and edges may form cycles: logs are not always consistent.
 */
#pragma once

#include "core/base/error.h"
#include "core/base/map.h"
#include "core/base/msec.h"
#include "core/base/vec.h"

enum {
	RUN_MAX_STEPS = 200000,
	RUN_MAX_EDGES = 1000000,
	RUN_MAX_DEPTH = 64,
	RUN_MAX_NOTES = 2000,
	RUN_MAX_WARNINGS = 100,
	RUN_MAX_LABELS = 64,
	RUN_MAX_SOURCES = 10000,
	KEY_MAX_BYTES = 1024,
	EXCERPT_MAX_BYTES = 300, /* errors and notes */
	TEXT_MAX_BYTES = 2048,   /* all other text */
};

/* Of this release's agents. 1 names a script's commands and a tool's phases. */
#define RUN_NAMING 1

/* The format of a run whose outermost steps are a script's commands. */
#define SCRIPT_FORMAT "script"

/* The key of the step that stands for a whole command, around what it did. */
#define COMMAND_KEY "command"

/* Between the key of a command and a tool's own key, where a run has several such commands. */
#define SCOPE_SEPARATOR " / "

/* The index of no step. */
#define NO_STEP (-1)

/* The values of these enums are stored and sent: add at the end only. */
enum run_outcome {
	RUN_OK,
	RUN_FAILED,
	RUN_INCOMPLETE,
	RUN_OUTCOME_COUNT
};

enum run_kind {
	RUN_DEPLOYMENT,
	RUN_TEARDOWN,
	RUN_AUXILIARY, /* a command that deploys nothing, such as a plan */
	RUN_KIND_COUNT
};

enum step_outcome {
	STEP_OK,
	STEP_FAILED,     /* by its own fault or a child's, and not recovered by a retry */
	STEP_CANCELLED,  /* stopped because something else failed */
	STEP_UNFINISHED, /* the log ends while it works or waits */
	STEP_SKIPPED,    /* planned, but never started */
	STEP_OUTCOME_COUNT
};

struct step {
	const char *key;
	const char *name;  /* of the thing that it is about, where the key hides that; or NULL */
	const char *error; /* an excerpt of its last failure, or NULL */
	const char *lock;  /* steps that name the same lock work one at a time; or NULL */
	const char *tool;  /* the format that read it, if that is not the run's; or NULL */
	msec start;        /* when work began, from the start of the run */
	msec duration;     /* from `start` to the end of the last attempt */
	msec wait;         /* spent queueing just before `start` */
	msec resolution;   /* of `duration`: 1 when exact, SECOND when rounded to seconds */
	int32_t parent;
	uint32_t attempts;
	uint32_t line;        /* where the log first shows it; 0 when unknown */
	uint32_t end_line;    /* where it shows its end; the same */
	uint32_t key_version; /* of `tool` */
	uint32_t source;      /* index into run.sources, if there are any */
	enum step_outcome outcome;
	bool lower_bound; /* it took at least `duration` */
	bool group;       /* only the extent of its children, such as a workload over its pods */
	bool background;  /* periodic work: it can hold a lock, but is not part of the deployment */
	bool continuous;  /* it works all along, so the time between its children is its own */
	bool manual;      /* it waits for a person, and is never judged */
	bool once_unnamed; /* a run of naming 0 has its time, if at all, in no step of this key */
};

/* The log says that `step` could not start until `needs` had ended. */
struct edge {
	int32_t step;
	int32_t needs;
};

/* Evidence: a warning, back-off or retry that the log reports. */
struct note {
	const char *text;
	msec at; /* from the start of the run */
	int32_t step;
	uint32_t line;
	uint32_t count;
};

struct label {
	const char *name;
	const char *value;
};

typedef VEC(struct label) label_list;

struct run {
	const char *format;
	uint32_t key_version; /* of the format's key rules */
	uint32_t naming;      /* the RUN_NAMING of the agent that read it */
	uint32_t first_line;  /* of its log; 0 when unknown */
	enum run_kind kind;
	enum run_outcome outcome;
	const char *title; /* what the log calls it, such as "create cluster"; or NULL */
	const char *error; /* a failure that belongs to no step, or NULL */
	msec started_at;   /* unknown when the log has no dates */
	msec duration;     /* wall time; unknown when the log neither has a clock nor prints it */
	msec resolution;   /* of the clock; unknown when there is none */
	msec widened;      /* the part of `duration` that naming 0 left out */
	VEC(struct step) steps;
	VEC(struct edge) edges;
	VEC(struct note) notes;
	label_list labels;
	text_list sources; /* the files of a run that was merged from several */
	text_list warnings;
};

/* False for NULL, and for a group, background or skipped step. */
static inline bool
step_is_work(const struct step *step)
{
	return step && !step->background && !step->group && step->outcome != STEP_SKIPPED;
}

/* The same, and false for what a tool does whatever it was asked to: its phases, and their parts.
 */
static inline bool
step_is_chosen_work(const struct run *run, const struct step *step)
{
	return step_is_work(step) && !step->continuous && !step->manual &&
	       (step->parent == NO_STEP || !run->steps.items[step->parent].continuous);
}

static inline bool
step_is_timed_in_full(const struct step *step)
{
	return step->outcome == STEP_OK && !step->lower_bound && msec_known(step->duration);
}

/* An empty, successful deployment with every time unknown. */
struct run *run_new(struct arena *arena, const char *format);
/* With its texts. */
struct run *run_copy(struct arena *arena, const struct run *run);
/* Appends a finished step with no parent and unknown times. `key` is not copied. */
struct step *run_add_step(struct arena *arena, struct run *run, const char *key);
void run_warn(struct arena *arena, struct run *run, const char *format, ...) PRINTF_LIKE(3, 4);
/* Fails, naming the fault, unless the invariants above hold. */
int run_check(const struct run *run, struct err *err);

/* Maps each key to its struct step. */
struct map run_index(struct arena *arena, const struct run *run);
/* For a single look-up, which is not worth an index. NULL if there is no such step. */
const struct step *run_find_step(const struct run *run, const char *key);
msec step_end(const struct step *step);
/* Its own `name` or else its parent's; NULL if neither has one. */
const char *step_name(const struct run *run, const struct step *step);
/* The part of its wall time in which it waited for a person. */
msec run_manual_time(const struct run *run);
/* Whether one of the two has steps for time that the other's agent left without a name. */
bool runs_differ_in_naming(const struct run *a, const struct run *b);

const char *label_get(const label_list *labels, const char *name);
void label_set(struct arena *arena, label_list *labels, const char *name, const char *value);

const char *run_outcome_name(enum run_outcome outcome);
const char *run_kind_name(enum run_kind kind);
const char *step_outcome_name(enum step_outcome outcome);
