/* What `lapwing replay` found, as text and as JSON. */
#pragma once

#include "core/base/buffer.h"
#include "core/model/alert.h"
#include "core/model/verdict.h"

struct replayed_run {
	const char *name;
	enum verdict verdict;
};

struct replay_report {
	VEC(struct replayed_run) runs; /* in the order of their numbers, which count from 1 */
	alert_list alerts;
};

void replay_as_text(struct buffer *out, const struct replay_report *report);
void replay_as_json(struct buffer *out, const struct replay_report *report);
