#include "store/outbox.h"

#include "store/alerts.h"
#include "store/db.h"
#include "store/overdue.h"

int
store_add_notification(struct store *store, const char *receiver, const char *uid,
                       const struct alert *alert, const struct hold *digest, struct err *err)
{
	return DB_EXECUTE(
		store, err,
		"INSERT INTO outbox (receiver, uid, digest, held_until, held_for, "
		"alert_id, " ALERT_MOMENT ")"
		" SELECT $1, $2, $4, $5, $6, id, " ALERT_MOMENT_NOW " FROM alerts WHERE id = $3",
		db_text(receiver), db_text(uid), db_int(alert->id), db_int(digest != NULL),
		db_int(digest ? digest->from + digest->length : 0),
		db_int(digest ? digest->length : 0));
}

int
store_add_overdue_notification(struct store *store, const char *receiver, const char *uid,
                               int64_t overdue_id, msec now, struct err *err)
{
	return DB_EXECUTE(
		store, err,
		"INSERT INTO outbox (receiver, uid, overdue_id, state, closed_run, changed_at)"
		" VALUES ($1, $2, $3, 0, 0, $4)",
		db_text(receiver), db_text(uid), db_id(overdue_id), db_int(now));
}

int
store_add_reminder(struct store *store, struct arena *arena, const char *receiver, msec now,
                   struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT id FROM outbox WHERE receiver = $1 AND alert_id IS NULL"
	             " AND overdue_id IS NULL",
	             db_text(receiver)) < 0)
		return -1;
	if (rows.count > 0)
		return 0;
	return store_add_overdue_notification(store, receiver, "", 0, now, err);
}

/* `cell` has the alert's id, and then the columns of ALERT_MOMENT. */
static int
load_moment(struct store *store, struct arena *arena, const struct db_value *cell,
            struct alert *alert, struct err *err)
{
	if (store_find_alert(store, arena, cell[0].integer, alert, err) < 0)
		return -1;
	alert->state = db_as_enum(cell[1], ALERT_STATE_COUNT);
	alert->closed_run = cell[2].integer;
	alert->changed_at = db_as_time(cell[3]);
	alert->note = cell[4].bytes.data;
	alert->current = db_as_time(cell[5]);
	return store_load_entries(store, arena, alert, cell[6].integer, err);
}

#define IN_DIGEST                                                                                  \
	" FROM outbox WHERE receiver = $1 AND digest = 1 AND alert_id IN (SELECT a.id FROM "       \
	"alerts a WHERE " ALERT_INCIDENT " = $2)"

int
store_gather_digest(struct store *store, struct arena *arena, const char *receiver,
                    int64_t incident, alert_list *alerts, int64_t *last_id, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT id, alert_id, " ALERT_MOMENT IN_DIGEST " ORDER BY id LIMIT $3",
	             db_text(receiver), db_int(incident), db_int(DIGEST_MAX_ALERTS)) < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		*last_id = db_row(&rows, i)->integer;
		if (load_moment(store, arena, db_row(&rows, i) + 1, VEC_PUSH(arena, alerts), err) <
		    0)
			return -1;
	}
	return 0;
}

int
store_remove_digest(struct store *store, const char *receiver, int64_t incident, int64_t last_id,
                    struct err *err)
{
	return DB_EXECUTE(store, err, "DELETE" IN_DIGEST " AND id <= $3", db_text(receiver),
	                  db_int(incident), db_int(last_id));
}

int
store_next_notification(struct store *store, struct arena *arena, const char *receiver, msec now,
                        struct notification *next, struct err *err)
{
	const struct db_value *cell;
	struct db_rows rows;

	*next = (struct notification){0};
	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT id, uid, held_until, digest, overdue_id, alert_id, " ALERT_MOMENT
	             " FROM outbox WHERE receiver = $1"
	             " AND coalesce(alert_id, -overdue_id, 0) NOT IN"
	             " (SELECT coalesce(alert_id, -overdue_id, 0) FROM outbox WHERE receiver = $1"
	             "  AND holder = 0 AND held_until > $2) ORDER BY id LIMIT 1",
	             db_text(receiver), db_time(now)) < 0)
		return -1;
	if (rows.count == 0)
		return 0;
	cell = rows.cells;
	*next = (struct notification){cell[0].integer, cell[1].bytes.data, cell[2].integer,
	                              cell[3].integer};
	if (cell[4].type != DB_NULL) {
		struct overdue_report *report = ARENA_NEW(arena, struct overdue_report);

		next->overdue = report;
		return store_find_overdue(store, arena, cell[4].integer, report, err);
	}
	return cell[5].type == DB_NULL ? 0 : load_moment(store, arena, cell + 5, &next->alert, err);
}

int
store_count_notifications(struct store *store, struct arena *arena, const char *receiver,
                          int64_t *count, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err,
	             "SELECT count(alert_id) + count(overdue_id) FROM outbox WHERE receiver = $1",
	             db_text(receiver)) < 0)
		return -1;
	*count = rows.cells[0].integer;
	return 0;
}

#define SET_HOLD "UPDATE outbox SET held_until = $3, held_for = $4"
#define FUTURE_HOLDS " WHERE receiver = $1 AND held_until - held_for > $2"

static int
set_hold(struct store *store, const char *sql, int64_t id, struct hold hold, struct err *err)
{
	return DB_EXECUTE(store, err, sql, db_int(id), db_int(hold.holder),
	                  db_int(hold.from + hold.length), db_int(hold.length));
}

int
store_take_lease(struct store *store, int64_t id, struct hold hold, struct err *err)
{
	return set_hold(store, SET_HOLD ", holder = $2 WHERE id = $1", id, hold, err);
}

int
store_move_lease(struct store *store, int64_t id, struct hold hold, struct err *err)
{
	return set_hold(store, SET_HOLD " WHERE id = $1 AND holder = $2", id, hold, err);
}

/* A hold that no server has is what marks a notification as set aside. */
int
store_set_aside(struct store *store, int64_t id, struct hold hold, struct err *err)
{
	return set_hold(store, SET_HOLD ", holder = 0 WHERE id = $1 AND holder = $2", id, hold,
	                err);
}

int
store_has_future_holds(struct store *store, struct arena *arena, const char *receiver, msec now,
                       bool *any, struct err *err)
{
	struct db_rows rows;

	if (DB_QUERY(store, arena, &rows, err, "SELECT id FROM outbox" FUTURE_HOLDS " LIMIT 1",
	             db_text(receiver), db_int(now)) < 0)
		return -1;
	*any = rows.count > 0;
	return 0;
}

int
store_restart_future_holds(struct store *store, const char *receiver, msec now, struct err *err)
{
	return DB_EXECUTE(store, err, "UPDATE outbox SET held_until = $2 + held_for" FUTURE_HOLDS,
	                  db_text(receiver), db_int(now));
}

int
store_remove_notification(struct store *store, int64_t id, struct err *err)
{
	return DB_EXECUTE(store, err, "DELETE FROM outbox WHERE id = $1", db_int(id));
}

int
store_list_backlogs(struct store *store, struct arena *arena, backlog_list *backlogs,
                    struct err *err)
{
	struct db_rows rows;

	*backlogs = (backlog_list){0};
	if (db_select(store, arena, &rows, err,
	              "SELECT receiver, count(alert_id) + count(overdue_id) FROM outbox"
	              " GROUP BY receiver") < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		const struct db_value *cell = db_row(&rows, i);

		*VEC_PUSH(arena, backlogs) =
			(struct outbox_backlog){cell[0].bytes.data, cell[1].integer};
	}
	return 0;
}

int
store_expire_notifications(struct store *store, const char *receiver, msec before, struct err *err)
{
	return DB_EXECUTE(store, err, "DELETE FROM outbox WHERE receiver = $1 AND changed_at < $2",
	                  db_text(receiver), db_time(before));
}

int
store_firing_alerts(struct store *store, struct arena *arena, alert_list *alerts, struct err *err)
{
	struct db_rows rows;

	*alerts = (alert_list){0};
	if (db_select(store, arena, &rows, err,
	              "SELECT a.id FROM alerts a WHERE a.state IN (0, 1) AND EXISTS (SELECT 1 FROM"
	              " alert_events e WHERE e.alert_id = a.id AND e.state = 0) ORDER BY a.id") < 0)
		return -1;
	for (size_t i = 0; i < rows.count; i++) {
		struct alert *alert = VEC_PUSH(arena, alerts);

		if (store_find_alert(store, arena, db_row(&rows, i)->integer, alert, err) < 0)
			return -1;
	}
	return 0;
}
