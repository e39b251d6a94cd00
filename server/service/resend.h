/* Tells a run that is sent again from a new one: also after a rename, or from an earlier agent. */
#pragma once

#include "server/service/submit.h"

struct resend {
	struct run_record *record; /* NULL if the run is new */
	struct run *stored;        /* in `scratch`; NULL if it is damaged */
};

/* Fails if another run has the id. */
int resend_find(struct call *call, struct arena *scratch, const struct series_record *series,
                const struct submission *submission, const struct run *run, struct resend *found,
                struct err *err);
