/* Reports on stored runs. */
#pragma once

#include "core/report/report.h"
#include "server/service/service.h"

/* `run` is SERIES@7, SERIES@latest or SERIES@baseline. */
int service_show(struct call *call, const char *run, struct show_report *report, struct err *err);
/* With `before` NULL, `after` is shown as it was judged: its baseline then, and its verdict. */
int service_diff(struct call *call, const char *before, const char *after,
                 struct diff_report *report, struct err *err);
