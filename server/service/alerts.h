/* The one way in which an alert changes. */
#pragma once

#include "server/service/service.h"

/*
 * Stores it with its newest entry. Receivers and followers hear of its opening unless that is part
 * of a backfill, and of a change if they heard of its opening.
 */
int alert_save(struct call *call, const struct series_record *series, struct alert *alert,
               bool backfill, struct err *err);
/* Tells of an open alert that a backfill left behind, and does nothing for any other. */
int alert_announce_once(struct call *call, const struct alert *alert, struct err *err);
