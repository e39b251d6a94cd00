/* Lists of runs, as CSV. Columns may be added at the end, but never changed or removed. */
#pragma once

#include "core/base/buffer.h"
#include "core/model/series.h"

void runs_as_csv(struct buffer *out, const char *series, const struct run_page *page);
void trend_as_csv(struct buffer *out, const struct trend *trend);
