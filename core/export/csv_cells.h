/* The cells of a row of CSV. Text is quoted, numbers are not, and what is unknown is empty. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/msec.h"

/* `text` may be NULL. */
void csv_put_text(struct buffer *out, const char *text);
void csv_put_seconds(struct buffer *out, msec time);
void csv_put_number(struct buffer *out, int64_t number);
/* For numbers that count from 1. */
void csv_put_ordinal(struct buffer *out, uint32_t number);
void csv_put_flag(struct buffer *out, bool flag);
void csv_end_row(struct buffer *out);
