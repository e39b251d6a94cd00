/* Sends one loaded run to the server, or else to the spool, and prints the report. */
#pragma once

#include "client/gate.h"
#include "client/link/batch.h"
#include "client/link/labels.h"
#include "client/load.h"

extern const struct flag id_flag;

struct sender {
	struct invocation *invocation;
	enum gate gate;
	bool started;            /* the spool has had its turn */
	bool outage;             /* further runs go straight to the spool */
	struct run_batch *batch; /* counts the runs, in place of a report of each; or NULL */
};

/* Checks the series, --id and --fail-on. Nothing is sent yet. */
int sender_open(struct invocation *invocation, struct sender *sender, struct err *err);
/* Applies the gate to the invocation's status. An outage is a warning, not an error. */
int send_run(struct sender *sender, const struct loaded_run *loaded, struct err *err);
