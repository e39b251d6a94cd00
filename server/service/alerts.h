/* The one way in which an alert changes. */
#pragma once

#include "server/service/service.h"

/* Dates and stores it. With `announce`, followers and receivers hear of the change. */
int alert_save(struct call *call, const struct series_record *series, struct alert *alert,
               bool announce, struct err *err);
