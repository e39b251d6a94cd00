/* Tells a run that is sent again from a new one, also where an earlier agent read its log. */
#pragma once

#include "server/service/submit.h"

/* Sets `*record` and `*stored`, which is in `scratch`, or else NULL. Fails if another run has the
 * id. */
int resend_find(struct call *call, struct arena *scratch, const struct series_record *series,
                const struct submission *submission, const struct run *run,
                struct run_record **record, struct run **stored, struct err *err);
