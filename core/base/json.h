/* Writes JSON into a buffer. `name` is the member's name, or NULL inside an array. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/msec.h"
#include "core/base/vec.h"

/* The `schema` member of every JSON document that Lapwing writes. */
#define JSON_SCHEMA 1

struct json;

/* Opens the top-level object or array; json_close ends it, and its line. */
struct json *json_open(struct buffer *out);
struct json *json_open_array(struct buffer *out);
void json_close(struct json *json);

void json_begin_object(struct json *json, const char *name);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *name);
void json_end_array(struct json *json);

/* NULL gives null. The text must be valid UTF-8, as all text in the model is. */
void json_text(struct json *json, const char *name, const char *text);
void json_texts(struct json *json, const char *name, const text_list *texts);
void json_integer(struct json *json, const char *name, int64_t value);
void json_decimal(struct json *json, const char *name, double value);
/* For numbers that count from 1: 0 gives null. */
void json_ordinal(struct json *json, const char *name, int64_t value);
void json_bool(struct json *json, const char *name, bool value);
/* An unknown time gives null. */
void json_seconds(struct json *json, const char *name, msec duration);
void json_date(struct json *json, const char *name, msec instant);
