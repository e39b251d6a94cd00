/*
 * Reads the tables of `kubectl get events` and `kubectl events`, with or without -A and -o wide:
 *
 *   LAST SEEN            TYPE     REASON   OBJECT         MESSAGE
 *   46s (x3 over 8m6s)   Normal   Pulling  pod/web-x7k2p  Pulling image "web:2"
 *
 * the older one that begins LAST SEEN, FIRST SEEN, COUNT, NAME, KIND, and that at the end of
 * `kubectl describe pod`. Cells are taken word by word, since pasting loses the alignment. Ages
 * count back from a moment that is not printed.
 * With --watch that moment differs from row to row, and only a timestamp in front can tell it.
 */
#include "parsers/formats/kubernetes/rollouts.h"

/* Where the moment of printing lies on the run's clock. */
#define NOW MSEC_LONGEST

enum table_column {
	COLUMN_NAMESPACE,
	COLUMN_LAST,
	COLUMN_FIRST,
	COLUMN_COUNT,
	COLUMN_NAME,
	COLUMN_KIND,
	COLUMN_SUBOBJECT,
	COLUMN_TYPE,
	COLUMN_REASON,
	COLUMN_OBJECT,
	COLUMN_SOURCE,
	COLUMN_MESSAGE,
	COLUMN_TOTAL
};

struct table_layout {
	enum table_column columns[COLUMN_TOTAL];
	size_t count;
};

/* When a pod's rows say that it began, on the run's clock. */
struct beginning {
	msec scheduled, pulling;
};

struct event_table {
	struct event_store store;
	struct map beginnings;      /* by pod */
	struct stamp opening;       /* in front of the first row */
	bool watched;               /* the log shows the command, and it has --watch */
	struct table_layout layout; /* empty until a header is seen */
	const char *described, *described_namespace; /* by the latest "Name:" and "Namespace:" */
	bool in_description;
};

static bool
read_header(struct str text, struct table_layout *layout)
{
	static const char *const titles[COLUMN_TOTAL] = {
		"NAMESPACE", "LAST", "FIRST",  "COUNT",  "NAME",   "KIND",
		"SUBOBJECT", "TYPE", "REASON", "OBJECT", "SOURCE", "MESSAGE"};
	unsigned needed = 1U << COLUMN_LAST | 1U << COLUMN_REASON | 1U << COLUMN_MESSAGE;
	struct table_layout found = {0};

	while (text.len > 0) {
		struct str title = str_take_word(&text);
		int column;

		str_take_suffix(&title, "SEEN");
		if (title.len == 0)
			continue;
		column = str_index(title, titles, COLUMN_TOTAL);
		if (column < 0 || found.count == COLUMN_TOTAL)
			return false;
		found.columns[found.count++] = (enum table_column)column;
		needed &= ~(1U << column);
	}
	if (needed == 0)
		*layout = found;
	return needed == 0;
}

static bool
is_description_header(struct str text)
{
	static const char *const titles[] = {"Type", "Reason", "Age", "From", "Message"};

	for (size_t i = 0; i < COUNT_OF(titles); i++) {
		if (!str_is(str_take_word(&text), titles[i]))
			return false;
	}
	return text.len == 0;
}

/* kubectl drops the smaller units as an age grows; before 1.12 it printed one unit only. */
static msec
age_resolution(struct str text, msec age, bool one_unit)
{
	if (str_ends(text, "s") || (age < 10 * MINUTE && !one_unit))
		return SECOND;
	if (str_ends(text, "m") || (age < 8 * HOUR && !one_unit))
		return MINUTE;
	return str_ends(text, "h") ? HOUR : DAY;
}

static bool
read_age(struct str text, bool one_unit, struct moment *moment)
{
	struct str rest = text;
	msec age;

	if (str_is(text, "<unknown>") || str_is(text, "<invalid>"))
		return true;
	if (!msec_take_duration(&rest, &age) || rest.len > 0)
		return false;
	*moment = (struct moment){NOW - age, age_resolution(text, age, one_unit)};
	return true;
}

/* "(x3 over 8m6s)" */
static bool
take_repeats(struct str *row, struct raw_event *raw)
{
	struct str rest = str_trim_left(*row), age;

	if (!str_take(&rest, "(x"))
		return true;
	if (!str_take_number(&rest, &raw->count) || !str_take(&rest, " over ") ||
	    !str_take_until(&rest, ")", &age))
		return false;
	*row = rest;
	return read_age(age, false, &raw->first);
}

/* The old table's NAME is that of the object or, from 1.8, that of the event. */
static struct str
object_in_name(struct str name)
{
	struct str object = name, suffix;

	return str_take_last(&object, ".", &suffix) && suffix.len == 16 ? object : name;
}

static bool
take_cell(struct str *row, enum table_column column, bool old, struct raw_event *raw)
{
	struct str word;

	if (column == COLUMN_SUBOBJECT && !str_starts(str_trim_left(*row), "spec."))
		return true;
	word = str_take_word(row);
	switch (column) {
	case COLUMN_NAMESPACE:
		raw->namespace = word;
		return true;
	case COLUMN_LAST:
		return read_age(word, old, &raw->last) && take_repeats(row, raw);
	case COLUMN_FIRST:
		return read_age(word, old, &raw->first);
	case COLUMN_COUNT:
		return str_take_number(&word, &raw->count);
	case COLUMN_NAME:
		raw->object = old ? object_in_name(word) : raw->object;
		return true;
	case COLUMN_KIND:
		raw->kind = word;
		return true;
	case COLUMN_SUBOBJECT:
		raw->field_path = word;
		return true;
	case COLUMN_TYPE:
		raw->type = word;
		return str_is(word, "Normal") || str_is(word, "Warning");
	case COLUMN_REASON:
		raw->reason = word;
		return true;
	case COLUMN_OBJECT:
		raw->object = word;
		return str_take_until(&raw->object, "/", &raw->kind);
	default: /* "kubelet, node-1" */
		raw->host = str_ends(word, ",") ? str_take_word(row) : raw->host;
		return true;
	}
}

/* The columns after the message, which has any number of words, are taken from the row's end. */
static bool
read_row(struct str row, const struct table_layout *layout, struct raw_event *raw)
{
	bool old = layout->columns[layout->count - 1] == COLUMN_MESSAGE &&
	           (layout->columns[1] == COLUMN_FIRST || layout->columns[2] == COLUMN_FIRST);
	size_t at = 0;

	*raw = (struct raw_event){.first = NO_MOMENT, .last = NO_MOMENT, .count = 1};
	for (; layout->columns[at] != COLUMN_MESSAGE; at++) {
		if (!take_cell(&row, layout->columns[at], old, raw))
			return false;
	}
	for (size_t last = layout->count - 1; last > at; last--) {
		struct str cell;

		if (!str_take_last(&row, " ", &cell) ||
		    !take_cell(&cell, layout->columns[last], old, raw))
			return false;
		row = str_trim_right(row);
	}
	raw->message = str_trim(row);
	raw->may_hide_repeats = !msec_known(raw->first.at);
	if (raw->may_hide_repeats)
		raw->first = raw->last;
	return true;
}

/* After --no-headers or grep. */
static bool
read_bare_row(struct str row, struct raw_event *raw)
{
	static const struct table_layout one_namespace = {
		{COLUMN_LAST, COLUMN_TYPE, COLUMN_REASON, COLUMN_OBJECT, COLUMN_MESSAGE}, 5};
	static const struct table_layout all_namespaces = {{COLUMN_NAMESPACE, COLUMN_LAST,
	                                                    COLUMN_TYPE, COLUMN_REASON,
	                                                    COLUMN_OBJECT, COLUMN_MESSAGE},
	                                                   6};

	return read_row(row, &one_namespace, raw) || read_row(row, &all_namespaces, raw);
}

static bool
read_any_row(const struct event_table *table, struct str row, struct raw_event *raw)
{
	static const struct table_layout described = {
		{COLUMN_TYPE, COLUMN_REASON, COLUMN_LAST, COLUMN_SOURCE, COLUMN_MESSAGE}, 5};

	if (!table->in_description)
		return table->layout.count ? read_row(row, &table->layout, raw)
		                           : read_bare_row(row, raw);
	if (!read_row(row, &described, raw))
		return false;
	raw->kind = str_of("Pod");
	raw->object = str_of(table->described);
	raw->namespace = str_of(table->described_namespace);
	return true;
}

static void
read_description(struct parse *parse, struct event_table *table, struct str text)
{
	if (str_take(&text, "Name: ")) {
		table->described =
			arena_str(parse->arena, str_first(str_trim(text), KEY_MAX_BYTES));
		table->in_description = false;
	} else if (str_take(&text, "Namespace: ")) {
		table->described_namespace =
			arena_str(parse->arena, str_first(str_trim(text), KEY_MAX_BYTES));
	}
}

/*
 * Newer kubelets name no container in a message, so in a table it goes by the image that it was
 * given. One that is given the same image as the one before, which gave no trouble, is another.
 */
static void
number_containers(struct arena *arena, struct object *object)
{
	const char *image = NULL, *name = NULL;
	bool troubled = false;
	uint32_t repeats = 0;

	VEC_EACH(item, &object->events) {
		struct kube_event *event = *item;

		troubled |= event->kind >= EVENT_PULLING && event->evidence;
		if (event->image && (event->kind == EVENT_PULLED || event->kind == EVENT_CACHED)) {
			repeats = str_is(str_of(image), event->image) ? repeats + !troubled : 1;
			image = event->image;
			name = repeats > 1 ? arena_printf(arena, "%s#%u", image, repeats) : image;
		} else if (!event->subject &&
		           (event->kind == EVENT_CREATED || event->kind == EVENT_STARTED)) {
			event->subject = name;
		}
	}
}

static void
finish(struct parse *parse, void *context)
{
	struct event_table *table = context;
	size_t first = parse->drafts.count;

	if (table->store.count > 0 && (parse->options->since || parse->options->until))
		parse_fail(parse, ERR_INVALID,
		           "a table has ages and no dates, so --since and --until "
		           "cannot bound it; use `kubectl get events -o json`");
	VEC_EACH(object, &table->store.objects) {
		events_sort(*object);
		number_containers(parse->arena, *object);
	}
	if (table->store.count > 0)
		rollouts_to_runs(parse, &table->store);
	for (size_t i = first; i < parse->drafts.count; i++)
		draft_warn(
			parse->drafts.items[i],
			"times are coarse: a table holds ages, here to %s, and may show only the "
			"last of repeated events; use `kubectl get events -o yaml`",
			msec_format(parse->drafts.items[i]->resolution).text);
	*table = (struct event_table){.layout = table->layout, .watched = table->watched};
}

/* Counts a row's ages back from when it was printed, and returns that moment. */
static msec
place_row(struct event_table *table, struct stamp stamp, struct raw_event *raw)
{
	msec delay = 0;

	if (table->opening.kind == STAMP_NONE)
		table->opening = stamp;
	if (stamp.kind != STAMP_NONE && stamp.kind == table->opening.kind)
		delay = (stamp.at - table->opening.at) / SECOND * SECOND;
	raw->first.at = msec_add(raw->first.at, delay);
	raw->last.at = msec_add(raw->last.at, delay);
	return NOW + delay;
}

/* A watch prints each row as it happens, so by their ages a pod's steps all take no time. */
static bool
contradicts_ages(struct parse *parse, struct event_table *table, const struct raw_event *raw,
                 msec now)
{
	void **slot = map_slot(parse->arena, &table->beginnings, raw->object);
	struct beginning *pod = *slot;
	struct str rest = raw->message, image;
	msec pull;

	if (!pod) {
		*slot = pod = ARENA_NEW(parse->arena, struct beginning);
		pod->scheduled = pod->pulling = MSEC_UNKNOWN;
	}
	if (str_is(raw->reason, "Scheduled"))
		pod->scheduled = raw->first.at;
	if (str_is(raw->reason, "Pulling"))
		pod->pulling = msec_min(pod->pulling, raw->first.at);
	if (now != NOW || raw->last.at < NOW - SECOND)
		return false;
	if (str_is(raw->reason, "Started"))
		return pod->scheduled == NOW;
	return str_is(raw->reason, "Pulled") && msec_known(pod->pulling) &&
	       str_take_until(&rest, "\" in ", &image) && msec_take_duration(&rest, &pull) &&
	       pull > NOW - pod->pulling + 2 * SECOND;
}

static void
read_command(struct event_table *table, struct str text)
{
	if (!(str_has(text, "kubectl ") || str_has(text, "oc ")) || !str_has(text, " ev"))
		return;
	table->watched = false;
	for (struct str word; (word = str_take_word(&text)).len > 0 && !str_is(word, "|");)
		table->watched |= str_is(word, "-w") || str_starts(word, "--watch");
}

/* "Successfully assigned shop/web-x7k2p to node-1" */
static void
learn_namespace(struct parse *parse, struct event_store *store, struct str message)
{
	struct str namespace;

	if (!store->namespace && str_take(&message, "Successfully assigned ") &&
	    str_take_until(&message, "/", &namespace))
		store->namespace = arena_str(parse->arena, namespace);
}

static void
read_line(struct parse *parse, void *context, const struct line *line)
{
	struct event_table *table = context;
	struct raw_event raw;

	/* Each table has its own moment of printing, so two cannot be one run. */
	if (read_header(line->text, &table->layout)) {
		finish(parse, table);
	} else if (is_description_header(line->text)) {
		/* Beside a table, it would only say the same again. */
		table->in_description = table->layout.count == 0 && table->described;
	} else if (read_any_row(table, line->text, &raw)) {
		msec now = place_row(table, line->stamp, &raw);

		if ((table->watched && line->stamp.kind == STAMP_NONE) ||
		    contradicts_ages(parse, table, &raw, now))
			parse_fail(
				parse, ERR_INVALID,
				"line %u: this looks like a table from --watch, whose ages do not "
				"tell when events happened; watch with `-o json`, or through `ts`",
				line->number);
		raw.line = line->number;
		/* A row that is cut short must not turn "1m26s" into "1m". */
		if (line->unterminated && str_ends(raw.message, "m"))
			raw.message.len--;
		learn_namespace(parse, &table->store, raw.message);
		table->store.arena = table->store.index_arena = parse->arena;
		events_add(parse, &table->store, &raw);
	} else if (str_has(line->text, " Normal ") || str_has(line->text, " Warning ")) {
		table->store.unreadable++;
	} else {
		read_command(table, line->text);
		read_description(parse, table, line->indented);
	}
}

static int
bid(const struct line *line)
{
	struct table_layout layout;
	struct raw_event raw;

	if ((str_has(line->text, "MESSAGE") && read_header(line->text, &layout)) ||
	    (str_starts(line->text, "Type ") && is_description_header(line->text)))
		return BID_SURE;
	if (!str_has(line->text, "Normal") && !str_has(line->text, "Warning"))
		return BID_NONE;
	return read_bare_row(line->text, &raw) ? BID_LIKELY : BID_NONE;
}

const struct form kubernetes_table_form = {
	.name = "table",
	.summary = "kubectl get events, events or describe pod; its times are coarse",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct event_table),
	.bid = bid,
	.line = read_line,
	.finish = finish,
};
