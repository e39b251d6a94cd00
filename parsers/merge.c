#include "parsers/merge.h"

#include "core/base/text.h"
#include "parsers/build.h"
#include "parsers/download.h"

/* Files with a longer pause between them are of different deployments. */
#define LONGEST_PAUSE (2 * HOUR)
/* GitHub ends a run after this long, its waits for approval included. */
#define LONGEST_WORKFLOW (35 * DAY)
#define NAME_THE_FILES "name the files themselves, as in `lapwing diff FILE FILE`"

enum {
	MOST_NAMES = 3
};

struct piece {
	const struct run *run;
	const char *file;
	struct identity identity;
	size_t runs_in_file;
};

typedef VEC(struct piece) piece_list;

static const struct run *
default_run(const struct part *part)
{
	return part->log.runs.items[log_default_run(&part->log)];
}

/* True if `a` has the better claim: a pipeline, a deployment, the better form, the more steps. */
static bool
outranks(const struct part *a, const struct part *b)
{
	if ((a->format == &pipeline_format) != (b->format == &pipeline_format))
		return a->format == &pipeline_format;
	if (default_run(a)->kind != default_run(b)->kind)
		return default_run(a)->kind < default_run(b)->kind;
	/* The first release could not read the other, and a series may have the keys that it gave.
	 */
	if (format_is_original(a->format->name) != format_is_original(b->format->name))
		return format_is_original(a->format->name);
	if (a->format == b->format && a->format->spans_files)
		return a->rank < b->rank;
	return default_run(a)->steps.count > default_run(b)->steps.count;
}

static const struct part *
find_leader(const struct part *parts, size_t count)
{
	const struct part *leader = &parts[0];

	for (size_t i = 1; i < count; i++) {
		if (outranks(&parts[i], leader))
			leader = &parts[i];
	}
	/* Forms and sizes are two orders, so a better form may have lost to another format. */
	for (size_t i = 0; i < count; i++) {
		if (parts[i].format == leader->format && outranks(&parts[i], leader))
			leader = &parts[i];
	}
	return leader;
}

static bool
goes_with(const struct part *part, const struct part *leader)
{
	return part == leader || (part->format == leader->format && !part->format->spans_files &&
	                          default_run(part)->kind == default_run(leader)->kind);
}

/* Fails when most of a run's keys are those of a run in another file. */
static int
refuse_repeats(struct arena *scratch, const piece_list *pieces, struct err *err)
{
	struct map owners = {0};

	VEC_EACH(piece, pieces) {
		const struct piece *other = NULL;
		size_t shared = 0;

		VEC_EACH(step, &piece->run->steps) {
			struct piece **owner = (struct piece **)map_slot_borrowed(
				scratch, &owners, str_of(step->key));

			if (*owner && strcmp((*owner)->file, piece->file) != 0) {
				shared++;
				if (!other || (*owner)->run->steps.count > other->run->steps.count)
					other = *owner;
			}
			*owner = piece;
		}
		if (other && 2 * shared > MIN(piece->run->steps.count, other->run->steps.count))
			return err_set(err, ERR_INVALID,
			               "it holds the same deployment several times, as in '%s' and "
			               "'%s'; " NAME_THE_FILES,
			               other->file, piece->file);
	}
	return 0;
}

static int
compare_starts(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->run->started_at != b->run->started_at)
		return COMPARE(a->run->started_at, b->run->started_at);
	return strcmp(a->file, b->file);
}

static int
refuse_pauses(const piece_list *pieces, struct err *err)
{
	const struct piece *latest = NULL;
	msec busy_until = MSEC_UNKNOWN;

	VEC_EACH(piece, pieces) {
		msec start = piece->run->started_at;
		msec end = msec_add(start, msec_max(piece->run->duration, 0));

		if (!msec_known(start))
			continue;
		if (latest && start - busy_until >= LONGEST_PAUSE)
			return err_set(err, ERR_INVALID,
			               "it holds several deployments: '%s' begins %s after '%s' "
			               "ends; " NAME_THE_FILES,
			               piece->file, msec_format(start - busy_until).text,
			               latest->file);
		if (!latest || end > busy_until) {
			latest = piece;
			busy_until = end;
		}
	}
	return 0;
}

static msec
shifted(msec time, msec shift)
{
	return msec_known(time) && msec_known(shift) ? MIN(time + shift, MSEC_LONGEST)
	                                             : MSEC_UNKNOWN;
}

static void
add_steps(struct arena *arena, struct run *whole, const struct run *run, struct map *repeats)
{
	msec shift = msec_sub(run->started_at, whole->started_at);
	int32_t first = (int32_t)whole->steps.count;

	VEC_EACH(step, &run->steps) {
		struct step *copy = VEC_PUSH(arena, &whole->steps);

		*copy = *step;
		copy->key = unique_key(arena, arena, repeats, step->key);
		copy->start = shifted(step->start, shift);
		copy->parent = step->parent == NO_STEP ? NO_STEP : step->parent + first;
		copy->source = (uint32_t)whole->sources.count;
	}
	VEC_EACH(edge, &run->edges)
		*VEC_PUSH(arena, &whole->edges) =
			(struct edge){edge->step + first, edge->needs + first};
	VEC_EACH(note, &run->notes) {
		struct note copy = *note;

		copy.at = shifted(note->at, shift);
		copy.step = note->step == NO_STEP ? NO_STEP : note->step + first;
		if (whole->notes.count < RUN_MAX_NOTES)
			*VEC_PUSH(arena, &whole->notes) = copy;
	}
	if (msec_known(shift)) {
		whole->duration = msec_max(whole->duration, shifted(run->duration, shift));
		whole->resolution = msec_max(whole->resolution, run->resolution);
	}
}

static void
add_piece(struct arena *arena, struct run *whole, const struct piece *piece, struct map *repeats)
{
	const struct run *run = piece->run;

	add_steps(arena, whole, run, repeats);
	*VEC_PUSH(arena, &whole->sources) = text_clean(arena, str_of(piece->file), TEXT_MAX_BYTES);
	if (run->outcome != RUN_OK && whole->outcome != RUN_FAILED)
		whole->outcome = run->outcome;
	if (!whole->error)
		whole->error = run->error;
	if (piece->runs_in_file > 1)
		run_warn(arena, whole, "'%s' holds %zu runs, and only its last %s is counted",
		         piece->file, piece->runs_in_file, run_kind_name(run->kind));
	VEC_EACH(warning, &run->warnings)
		run_warn(arena, whole, "%s: %s", piece->file, *warning);
}

/* `pieces` are in the order of their starts, so one with no date comes first. */
static int
join_pieces(struct arena *arena, const piece_list *pieces, struct log *log, struct err *err)
{
	const struct run *first = pieces->items[0].run;
	struct run *whole = run_new(arena, first->format);
	struct identity identity = {0};
	struct map repeats = {0};

	whole->key_version = first->key_version;
	whole->naming = first->naming;
	whole->kind = first->kind;
	whole->widened = first->widened;
	whole->title = arena_printf(arena, "%zu logs", pieces->count);
	whole->started_at = first->started_at;
	if (!msec_known(whole->started_at))
		run_warn(arena, whole,
		         "%zu logs are taken as parts of one deployment; its wall time is unknown, "
		         "as '%s' has no dates",
		         pieces->count, pieces->items[0].file);
	VEC_EACH(piece, pieces) {
		add_piece(arena, whole, piece, &repeats);
		identity = identity_join(identity, piece->identity);
		if (whole->steps.count > RUN_MAX_STEPS || whole->edges.count > RUN_MAX_EDGES)
			return err_set(
				err, ERR_LIMIT,
				"together its logs have more than %d steps or %d dependencies",
				RUN_MAX_STEPS, RUN_MAX_EDGES);
	}
	*log = (struct log){0};
	*VEC_PUSH(arena, &log->runs) = whole;
	*VEC_PUSH(arena, &log->identities) = identity;
	return 0;
}

/* Each deployment that a format made of its files, named by the file that it begins in. */
static void
list_deployments(struct arena *arena, const struct log *log, piece_list *pieces)
{
	VEC_EACH(item, &log->runs) {
		const struct run *run = *item;

		if (run->kind == RUN_DEPLOYMENT && run->steps.count > 0 && run->sources.count > 0)
			*VEC_PUSH(arena, pieces) = (struct piece){
				.run = run, .file = run->sources.items[run->steps.items[0].source]};
	}
}

static void
mention_left_out(struct arena *arena, const struct part *parts, size_t count,
                 const struct part *leader, const struct log *log)
{
	const char *names = "";
	size_t files = 0, named = 0;
	bool other_formats = false;

	for (const struct part *part = parts; part < parts + count; part++) {
		if (goes_with(part, leader))
			continue;
		files += part->files;
		other_formats |= part->format != leader->format;
		if (named < MOST_NAMES)
			names = arena_printf(arena, "%s%s'%s' (%s %s)", names, named++ ? ", " : "",
			                     part->name, part->format->name,
			                     run_kind_name(default_run(part)->kind));
	}
	VEC_EACH(run, &log->runs) {
		if (files > 0)
			run_warn(arena, *run,
			         "read as %s, from '%s'%s; logs left out: %zu, such as %s%s",
			         leader->format->name, leader->name,
			         (*run)->sources.count ? " and others like it" : "", files, names,
			         other_formats ? "; --format picks another tool's" : "");
	}
}

size_t
merge_drop_copies(struct arena *arena, struct part *parts, size_t count)
{
	struct map jobs = {0};
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct str folder = download_job_folder(arena, parts[i].name);

		if (folder.len > 0 && parts[i].format->hosts)
			*map_slot_borrowed(arena, &jobs, folder) = parts;
	}
	for (size_t i = 0; i < count; i++) {
		struct str folder = str_of(parts[i].name), name;

		if (!str_take_last(&folder, "/", &name) || !map_get(&jobs, folder))
			parts[kept++] = parts[i];
	}
	return kept;
}

neighbour_list
merge_list_neighbours(struct arena *arena, const struct part *parts, size_t count)
{
	neighbour_list neighbours = {0};

	for (size_t i = 0; i < count; i++) {
		const struct part *part = &parts[i];

		VEC_EACH(run, &part->log.runs) {
			if (part->format->hosts || *run == default_run(part))
				*VEC_PUSH(arena, &neighbours) =
					(struct neighbour){part->name, part->format, *run};
		}
	}
	return neighbours;
}

neighbour_list
merge_list_download(struct arena *arena, const struct part *parts, size_t count)
{
	neighbour_list jobs = {0};
	struct map names = {0};
	msec first = MSEC_UNKNOWN, last = MSEC_UNKNOWN;

	for (size_t i = 0; i < count; i++) {
		const struct part *part = &parts[i];
		const struct run *run = default_run(part);
		struct str name = download_job_name(part->name);
		void **seen;

		if (!part->format->hosts)
			continue;
		/* Two logs of one job are of two runs. */
		seen = map_slot_borrowed(arena, &names, run->title ? str_of(run->title) : name);
		if (name.len == 0 || *seen || part->log.runs.count > 1 ||
		    !str_is(str_of(part->format->forms[part->rank]->name), "github"))
			return (neighbour_list){0};
		*seen = &names;
		first = msec_min(first, run->started_at);
		last = msec_max(last, run->started_at);
		*VEC_PUSH(arena, &jobs) = (struct neighbour){part->name, part->format, run};
	}
	return jobs.count > 1 && msec_sub(last, first) <= LONGEST_WORKFLOW ? jobs
	                                                                   : (neighbour_list){0};
}

size_t
merge_drop_taken(struct arena *arena, struct part *parts, size_t count,
                 const neighbour_list *neighbours)
{
	struct map taken = {0};
	size_t kept = 0;

	VEC_EACH(neighbour, neighbours) {
		if (neighbour->taken)
			*map_slot_borrowed(arena, &taken, str_of(neighbour->file)) = parts;
	}
	for (size_t i = 0; i < count; i++) {
		if (parts[i].format == &pipeline_format || !map_get(&taken, str_of(parts[i].name)))
			parts[kept++] = parts[i];
	}
	return kept;
}

int
merge_parts(struct arena *arena, const struct part *parts, size_t count, struct log *log,
            struct err *err)
{
	const struct part *leader = find_leader(parts, count);
	piece_list pieces = {0};

	*log = leader->log;
	if (leader->format->spans_files)
		list_deployments(arena, log, &pieces);
	for (const struct part *part = parts; part < parts + count; part++) {
		if (!leader->format->spans_files && goes_with(part, leader))
			*VEC_PUSH(arena, &pieces) = (struct piece){
				default_run(part), part->name,
				part->log.identities.items[log_default_run(&part->log)],
				part->log.runs.count};
	}
	VEC_SORT(&pieces, compare_starts);
	if (refuse_repeats(arena, &pieces, err) < 0)
		return -1;
	if (!leader->format->spans_files && pieces.count > 1 &&
	    (refuse_pauses(&pieces, err) < 0 || join_pieces(arena, &pieces, log, err) < 0))
		return -1;
	mention_left_out(arena, parts, count, leader, log);
	return 0;
}
