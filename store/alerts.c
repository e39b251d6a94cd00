#include "store/alerts.h"

#include <inttypes.h>

#include "store/visible.h"

/* `state` is the table that has the columns which change: the alert itself, or an event. */
#define ALERT_COLUMNS(state)                                                                       \
	"a.id, s.name, a.step_key, " state ".state, a.first_run, a.opened_run, " state             \
	".closed_run, a.opened_at, " state ".changed_at, a.usual_time, a.slow_time, a.cost, "      \
	"a.reason, a.good_commit, a.slow_commit, a.run_kind, " state ".note, " state               \
	".present_time, a.present_run, a.last_slow_run, a.onset_at, " ALERT_INCIDENT
#define FROM_ALERTS " FROM alerts a JOIN series s ON s.id = a.series_id"

static struct alert
alert_from_row(const struct db_value *cell)
{
	return (struct alert){
		.id = cell[0].integer,
		.series = cell[1].bytes.data,
		.key = cell[2].bytes.data,
		.state = db_as_enum(cell[3], ALERT_STATE_COUNT),
		.first_run = cell[4].integer,
		.opened_run = cell[5].integer,
		.closed_run = cell[6].integer,
		.opened_at = db_as_time(cell[7]),
		.changed_at = db_as_time(cell[8]),
		.usual = db_as_time(cell[9]),
		.now = db_as_time(cell[10]),
		.cost = db_as_time(cell[11]),
		.reason = cell[12].bytes.data,
		.good_commit = cell[13].bytes.data,
		.slow_commit = cell[14].bytes.data,
		.run_kind = db_as_enum(cell[15], RUN_KIND_COUNT),
		.note = cell[16].bytes.data,
		.current = db_as_time(cell[17]),
		.current_run = cell[18].integer,
		.last_slow_run = cell[19].integer,
		.onset_at = cell[20].integer,
		.incident = cell[21].integer,
	};
}

/* Onsets this close may have one cause: a change takes a day to go through every environment. */
#define INCIDENT_WINDOW DAY

/* The longest before an onset that its cause is looked for, in a series that seldom deploys. */
#define LONGEST_LOOK_BACK (7 * DAY)

/* Joins the nearest alert on the same step that had not ended by then, and lacks this series. */
static int
find_incident(struct store *store, struct arena *arena, const struct series_record *series,
              struct alert *alert, struct err *err)
{
	struct db_rows rows;
	msec last_good;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT (SELECT " RUN_DATE " FROM runs r WHERE r.series_id = $1 AND r.number "
	             ">= $2 ORDER BY r.number LIMIT 1),"
	             " (SELECT " RUN_DATE " FROM runs r WHERE r.series_id = $1 AND r.number < $2 "
	             "ORDER BY r.number DESC LIMIT 1)",
	             db_int(series->id), db_int(alert->first_run)) < 0)
		return -1;
	alert->onset_at = rows.cells[0].type == DB_NULL ? alert->opened_at : rows.cells[0].integer;
	last_good = msec_min(db_as_time(rows.cells[1]), alert->onset_at - INCIDENT_WINDOW);
	alert->incident = 0;
	if (!alert->key || strcmp(alert->key, COMMAND_KEY) == 0)
		return 0;
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT coalesce(b.incident, b.id) FROM alerts b WHERE b.step_key = $2 AND "
	             "b.onset_at BETWEEN $3 AND $4"
	             " AND NOT EXISTS (SELECT 1 FROM runs r WHERE b.state = 2 AND r.series_id = "
	             "b.series_id AND r.number = b.last_slow_run + 1 AND " RUN_DATE " < $5)"
	             " AND NOT EXISTS (SELECT 1 FROM alerts a WHERE a.series_id = $1 "
	             "AND " ALERT_INCIDENT " = coalesce(b.incident, b.id))"
	             " ORDER BY abs(b.onset_at - $5), b.id LIMIT 1",
	             db_int(series->id), db_text(alert->key),
	             db_int(MAX(last_good, alert->onset_at - LONGEST_LOOK_BACK)),
	             db_int(alert->onset_at + INCIDENT_WINDOW), db_int(alert->onset_at)) < 0)
		return -1;
	alert->incident = rows.count ? rows.cells[0].integer : 0;
	return 0;
}

static int
add_alert(struct store *store, struct arena *arena, const struct series_record *series,
          struct alert *alert, struct err *err)
{
	struct db_rows rows;

	if (find_incident(store, arena, series, alert, err) < 0 ||
	    DB_QUERY(store, arena, &rows, err,
	             "INSERT INTO alerts (series_id, step_key, state, first_run, opened_run,"
	             " closed_run, opened_at, changed_at, usual_time, slow_time, cost, reason,"
	             " good_commit, slow_commit, run_kind, present_time, present_run,"
	             " onset_at, incident)"
	             " VALUES ($1, $2, $3, $4, $5, $6, $7, $8,"
	             " $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19) RETURNING id",
	             db_int(series->id), db_text(alert->key), db_int(alert->state),
	             db_int(alert->first_run), db_int(alert->opened_run), db_int(alert->closed_run),
	             db_time(alert->opened_at), db_time(alert->changed_at), db_time(alert->usual),
	             db_time(alert->now), db_time(alert->cost), db_text(alert->reason),
	             db_text(alert->good_commit), db_text(alert->slow_commit),
	             db_int(alert->run_kind), db_time(alert->current), db_int(alert->current_run),
	             db_int(alert->onset_at), db_id(alert->incident)) < 0)
		return -1;
	alert->id = rows.cells[0].integer;
	alert->incident = alert->incident ? alert->incident : alert->id;
	return 0;
}

static int
change_alert(struct store *store, const struct alert *alert, struct err *err)
{
	return DB_EXECUTE(
		store, err,
		"UPDATE alerts SET state = $2, closed_run = $3, changed_at = $4, note = $5,"
		" present_time = $6, present_run = $7, last_slow_run = $8 WHERE id = $1",
		db_int(alert->id), db_int(alert->state), db_int(alert->closed_run),
		db_time(alert->changed_at), db_text(alert->note), db_time(alert->current),
		db_int(alert->current_run), db_int(alert->last_slow_run));
}

int
store_save_alert(struct store *store, struct arena *arena, const struct series_record *series,
                 struct alert *alert, struct err *err)
{
	return alert->id > 0 ? change_alert(store, alert, err)
	                     : add_alert(store, arena, series, alert, err);
}

int
store_add_entry(struct store *store, const struct alert *alert, struct err *err)
{
	const struct alert_entry *entry = &alert->entries.items[alert->entries.count - 1];

	return DB_EXECUTE(
		store, err,
		"INSERT INTO alert_entries VALUES ($1, (SELECT coalesce(max(place) + 1, 0)"
		" FROM alert_entries WHERE alert_id = $1), $2, $3, $4, $5)",
		db_int(alert->id), db_int(entry->at), db_int(entry->action), db_text(entry->by),
		db_text(entry->note));
}

int
store_load_entries(struct store *store, struct arena *arena, struct alert *alert, int64_t last,
                   struct err *err)
{
	struct db_rows rows;

	memset(&alert->entries, 0, sizeof(alert->entries));
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT made_at, action, actor, note FROM alert_entries"
	             " WHERE alert_id = $1 AND place <= $2 ORDER BY place",
	             db_int(alert->id), db_int(last)) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);

		*VEC_PUSH(arena, &alert->entries) = (struct alert_entry){
			cell[0].integer, db_as_enum(cell[1], ALERT_ACTION_COUNT),
			cell[2].bytes.data, cell[3].bytes.data};
	}
	return 0;
}

int
store_add_event(struct store *store, const struct alert *alert, struct err *err)
{
	if (DB_EXECUTE(store, err,
	               "INSERT INTO alert_events (alert_id, " ALERT_MOMENT ")"
	               " SELECT id, " ALERT_MOMENT_NOW " FROM alerts WHERE id = $1",
	               db_int(alert->id)) < 0)
		return -1;
	return db_select(store, NULL, NULL, err,
	                 "INSERT INTO high_marks VALUES ('alert_events',"
	                 " (SELECT max(id) FROM alert_events))"
	                 " ON CONFLICT (name) DO UPDATE SET id = excluded.id");
}

int
store_was_announced(struct store *store, struct arena *arena, const struct alert *alert,
                    bool *announced, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT id FROM alert_events WHERE alert_id = $1 AND state = 0",
	             db_int(alert->id)) < 0)
		return -1;
	*announced = rows.count > 0;
	return 0;
}

int
store_announced_beside(struct store *store, struct arena *arena, const struct alert *alert,
                       text_list *series, msec *first_at, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT s.name, a.opened_at" FROM_ALERTS " WHERE " ALERT_INCIDENT
	             " = $1 AND a.id <> $2"
	             " AND EXISTS (SELECT 1 FROM alert_events WHERE alert_id = a.id) ORDER BY a.id",
	             db_int(alert->incident), db_int(alert->id)) < 0)
		return -1;
	*first_at = rows.count ? rows.cells[1].integer : alert->opened_at;
	for (size_t i = 0; i < rows.count; i++)
		*VEC_PUSH(arena, series) = db_row(&rows, i)->bytes.data;
	return 0;
}

int
store_find_alert(struct store *store, struct arena *arena, int64_t id, struct alert *alert,
                 struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT " ALERT_COLUMNS("a") FROM_ALERTS " WHERE a.id = $1", db_int(id)) < 0)
		return -1;
	if (rows.count == 0)
		return err_set(err, ERR_NOT_FOUND,
		               "there is no alert %" PRId64 "; see `lapwing alerts`", id);
	*alert = alert_from_row(rows.cells);
	return store_load_entries(store, arena, alert, INT64_MAX, err);
}

int
store_standing_alerts(struct store *store, struct arena *arena, const struct series_record *series,
                      enum run_kind kind, int64_t from, int64_t until, bool all_accepted,
                      alert_list *alerts, struct err *err)
{
	struct db_rows rows;

	*alerts = (alert_list){0};
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT " ALERT_COLUMNS("a") FROM_ALERTS
	             " WHERE a.series_id = $1 AND a.run_kind = $2"
	             " AND a.opened_run < $4"
	             " AND (a.state <= 1 OR a.closed_run >= $3 OR a.state = $5) ORDER BY a.id",
	             db_int(series->id), db_int(kind), db_int(from), db_int(until),
	             db_int(all_accepted ? ALERT_ACCEPTED : ALERT_OPEN)) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++)
		*VEC_PUSH(arena, alerts) = alert_from_row(db_row(&rows, i));
	return 0;
}

/* Those with ids between `from` and `to`, in that direction. `next` is the id of the one beyond. */
static int
list_between(struct store *store, struct arena *arena, struct alert_filter filter, int64_t from,
             int64_t to, int64_t limit, struct alert_page *out, struct err *err)
{
	const struct db_value more[] = {
		db_int(to), db_int(filter.live_only ? ALERT_ACKNOWLEDGED : ALERT_STATE_COUNT),
		db_text(filter.series ? filter.series : ""), db_text(filter.key ? filter.key : ""),
		db_int(filter.incident)};
	const char *sql = arena_printf(arena,
	                               "SELECT " ALERT_COLUMNS("a") FROM_ALERTS
	                               " WHERE a.state <= $4 AND %s AND ($6 = '' OR a.step_key = "
	                               "$6) AND %s AND %s LIMIT $2",
	                               filter.series ? "s.name = $5" : "$5 = ''",
	                               filter.incident ? ALERT_INCIDENT " = $7" : "$7 = 0",
	                               from < to ? "a.id > $1 AND a.id < $3 ORDER BY a.id"
	                                         : "a.id < $1 AND a.id > $3 ORDER BY a.id DESC");
	struct db_rows rows;

	*out = (struct alert_page){0};
	if (visible_select(store, arena,
	                   (struct visible_query){sql, from, limit + 1, filter.patterns}, more,
	                   COUNT_OF(more), &rows, err) < 0)
		return -1;
	for (size_t i = 0; i < MIN(rows.count, (size_t)limit); i++) {
		struct alert *alert = VEC_PUSH(arena, &out->alerts);

		*alert = alert_from_row(db_row(&rows, i));
		if (store_load_entries(store, arena, alert, INT64_MAX, err) < 0)
			return -1;
	}
	out->next = rows.count > (size_t)limit ? db_row(&rows, (size_t)limit)->integer : 0;
	return 0;
}

int
store_list_alerts(struct store *store, struct arena *arena, struct alert_filter filter,
                  struct paging page, struct alert_page *out, struct err *err)
{
	struct alert_page found;
	size_t count;

	if (list_between(store, arena, filter, page.last ? INT64_MAX : page.after,
	                 page.last ? page.after : INT64_MAX, page.limit, &found, err) < 0)
		return -1;
	*out = (struct alert_page){0};
	count = found.alerts.count;
	for (size_t i = 0; i < count; i++) {
		const struct alert *alert = &found.alerts.items[page.last ? count - 1 - i : i];

		*VEC_PUSH(arena, &out->alerts) = *alert;
		out->next = found.next && !page.last ? alert->id : 0;
	}
	return 0;
}

int
store_alerts_up_to(struct store *store, struct arena *arena, struct alert_filter filter,
                   int64_t last, int64_t limit, struct alert_page *out, struct err *err)
{
	return list_between(store, arena, filter, MIN(MAX(last, 0), INT64_MAX - 1) + 1, 0, limit,
	                    out, err);
}

int
store_list_events(struct store *store, struct arena *arena, struct alert_filter filter,
                  struct paging page, struct event_page *out, struct err *err)
{
	const struct db_value more[] = {db_int(filter.live_only),
	                                db_text(filter.series ? filter.series : "")};
	struct visible_query query = {"SELECT e.id, s.name, e.last_entry, " ALERT_COLUMNS("e")
	                                      FROM_ALERTS
	                              " JOIN alert_events e ON e.alert_id = a.id WHERE e.id > $1"
	                              " AND ($3 = 0 OR (a.state <= 1 AND e.id ="
	                              "  (SELECT max(id) FROM alert_events WHERE alert_id = a.id)))"
	                              " AND ($4 = '' OR s.name = $4) ORDER BY e.id LIMIT $2",
	                              page.after, page.limit, filter.patterns};
	struct db_rows rows, newest;

	*out = (struct event_page){0};
	if (db_select(store, arena, &newest, err,
	              "SELECT max(id) FROM high_marks WHERE name = 'alert_events'") < 0)
		return -1;
	if (page.after > newest.cells[0].integer)
		return err_set(err, ERR_CONFLICT,
		               "the cursor is from another database, or a later copy of this one; "
		               "follow without it");
	if (visible_select(store, arena, query, more, COUNT_OF(more), &rows, err) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);
		struct alert_event *event = VEC_PUSH(arena, &out->events);

		*event = (struct alert_event){cell[0].integer, alert_from_row(cell + 3)};
		if (store_load_entries(store, arena, &event->alert, cell[2].integer, err) < 0)
			return -1;
		out->cursor = cell[0].integer;
	}
	if (rows.count < (size_t)page.limit)
		out->cursor = newest.cells[0].integer;
	return 0;
}
