/* Looks for damage in a whole database. It works beside a server, and changes nothing. */
#pragma once

#include "store/runs.h"

struct damaged_run {
	const char *series;
	struct body_ref body;
	const char *cause;
};

struct check_result {
	int64_t run_count;
	VEC(struct damaged_run) damaged;
	text_list faults; /* of the database itself */
};

/* Decodes a body. The run is in `arena`. */
typedef int body_decoder(struct arena *arena, struct str body, struct run **run, struct err *err);

/* Fails only if it cannot look. Text in the result is as it was stored, and so not clean. */
int store_check(const char *location, struct arena *arena, body_decoder *decode,
                struct check_result *result, struct err *err);
