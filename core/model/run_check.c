/* Tests a run against the invariants in run.h, so that analysis can rely on them. */
#include "core/base/text.h"
#include "core/model/run.h"

/* The end of the year 9999, the last that RFC 3339 can write. */
#define LAST_INSTANT ((msec)253402300799999)

static bool
is_time(msec time)
{
	return !msec_known(time) || (time >= 0 && time <= MSEC_LONGEST);
}

static bool
is_text(const char *text, size_t limit)
{
	struct str s = str_of(text);

	return s.len <= limit && text_is_clean(s);
}

static bool
are_texts(const text_list *texts, size_t most)
{
	VEC_EACH(text, texts) {
		if (!*text || !is_text(*text, TEXT_MAX_BYTES))
			return false;
	}
	return texts->count <= most;
}

static bool
is_step(const struct run *run, int32_t index)
{
	return index >= 0 && (size_t)index < run->steps.count;
}

static const char *
header_fault(const struct run *run)
{
	if (!run->format || !run->format[0] || !is_text(run->format, TEXT_MAX_BYTES))
		return "its format is missing or not plain text";
	if ((unsigned)run->outcome >= RUN_OUTCOME_COUNT || (unsigned)run->kind >= RUN_KIND_COUNT)
		return "its outcome or kind is unknown";
	if (!is_time(run->duration) || !is_time(run->resolution) || run->resolution == 0 ||
	    run->widened < 0 || !is_time(run->widened))
		return "its duration or resolution is out of range";
	if (msec_known(run->started_at) && (run->started_at < 0 || run->started_at > LAST_INSTANT))
		return "its start is out of range";
	if (!is_text(run->title, TEXT_MAX_BYTES) || !is_text(run->error, EXCERPT_MAX_BYTES))
		return "its title or error is too long or not plain text";
	if (!are_texts(&run->warnings, RUN_MAX_WARNINGS) ||
	    !are_texts(&run->sources, RUN_MAX_SOURCES))
		return "its warnings or sources are too many, too long or not plain text";
	if (run->labels.count > RUN_MAX_LABELS)
		return "it has more than 64 labels";
	VEC_EACH(label, &run->labels) {
		if (!label->name || !label->name[0] || !label->value ||
		    !is_text(label->name, TEXT_MAX_BYTES) || !is_text(label->value, TEXT_MAX_BYTES))
			return "a label is unnamed, too long or not plain text";
	}
	return NULL;
}

static const char *
link_fault(const struct run *run)
{
	if (run->edges.count > RUN_MAX_EDGES || run->notes.count > RUN_MAX_NOTES)
		return "it has too many edges or notes";
	VEC_EACH(edge, &run->edges) {
		if (!is_step(run, edge->step) || !is_step(run, edge->needs))
			return "an edge names no step";
	}
	VEC_EACH(note, &run->notes) {
		if (note->step != NO_STEP && !is_step(run, note->step))
			return "a note names no step";
		if (!is_time(note->at) || !note->text || !is_text(note->text, EXCERPT_MAX_BYTES))
			return "a note is out of range, too long or not plain text";
	}
	return NULL;
}

static const char *
step_fault(const struct run *run, size_t index, unsigned char *depths)
{
	const struct step *step = &run->steps.items[index];

	if (!step->key || !step->key[0] || !is_text(step->key, KEY_MAX_BYTES))
		return "its key is empty, too long or not plain text";
	if (!is_text(step->error, EXCERPT_MAX_BYTES) || !is_text(step->lock, TEXT_MAX_BYTES) ||
	    !is_text(step->tool, TEXT_MAX_BYTES) || !is_text(step->name, TEXT_MAX_BYTES))
		return "its error, lock or tool is too long or not plain text";
	if (!is_time(step->start) || !is_time(step->duration) || !is_time(step->wait) ||
	    step->resolution < 1 || !is_time(step->resolution))
		return "a time is out of range";
	if ((unsigned)step->outcome >= STEP_OUTCOME_COUNT)
		return "its outcome is unknown";
	if (step->source > 0 && step->source >= run->sources.count)
		return "its source is not listed";
	if (step->parent == NO_STEP)
		return NULL;
	if (step->parent < 0 || (size_t)step->parent >= index)
		return "its parent does not come before it";
	depths[index] = (unsigned char)(depths[step->parent] + 1);
	return depths[index] >= RUN_MAX_DEPTH ? "it is nested more than 64 deep" : NULL;
}

static int
check_steps(struct arena *scratch, const struct run *run, struct err *err)
{
	unsigned char *depths = ARENA_ARRAY(scratch, unsigned char, run->steps.count);

	for (size_t i = 0; i < run->steps.count; i++) {
		const char *fault = step_fault(run, i, depths);

		if (fault)
			return err_set(err, ERR_INVALID, "step %zu is invalid: %s", i + 1, fault);
	}
	if (run_index(scratch, run).count != run->steps.count)
		return err_set(err, ERR_INVALID, "the run is invalid: two steps have the same key");
	return 0;
}

int
run_check(const struct run *run, struct err *err)
{
	const char *fault = header_fault(run);
	struct arena *scratch;
	int result;

	if (run->steps.count > RUN_MAX_STEPS)
		return err_set(err, ERR_LIMIT, "the run has more than %d steps", RUN_MAX_STEPS);
	if (!fault)
		fault = link_fault(run);
	if (fault)
		return err_set(err, ERR_INVALID, "the run is invalid: %s", fault);
	scratch = arena_open();
	result = check_steps(scratch, run, err);
	arena_close(scratch);
	return result;
}
