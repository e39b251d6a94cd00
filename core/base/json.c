#include "core/base/json.h"

#include <stdlib.h>
#include <yajl/yajl_gen.h>

struct json {
	yajl_gen generator;
	struct buffer *out;
	bool is_array;
};

static void
append(void *out, const char *text, size_t len)
{
	buffer_add(out, (struct str){text, len});
}

static void
put_text(struct json *json, const char *text)
{
	yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

static yajl_gen
member(struct json *json, const char *name)
{
	if (name)
		put_text(json, name);
	return json->generator;
}

static struct json *
open_document(struct buffer *out, bool is_array)
{
	struct json *json = must_calloc(1, sizeof(*json));

	json->generator = must_have(yajl_gen_alloc(NULL));
	json->out = out;
	yajl_gen_config(json->generator, yajl_gen_print_callback, append, out);
	json->is_array = is_array;
	(is_array ? json_begin_array : json_begin_object)(json, NULL);
	return json;
}

struct json *
json_open(struct buffer *out)
{
	return open_document(out, false);
}

struct json *
json_open_array(struct buffer *out)
{
	return open_document(out, true);
}

void
json_close(struct json *json)
{
	(json->is_array ? json_end_array : json_end_object)(json);
	buffer_putc(json->out, '\n');
	yajl_gen_free(json->generator);
	free(json);
}

void
json_begin_object(struct json *json, const char *name)
{
	yajl_gen_map_open(member(json, name));
}

void
json_end_object(struct json *json)
{
	yajl_gen_map_close(json->generator);
}

void
json_begin_array(struct json *json, const char *name)
{
	yajl_gen_array_open(member(json, name));
}

void
json_end_array(struct json *json)
{
	yajl_gen_array_close(json->generator);
}

static void
json_null(struct json *json, const char *name)
{
	yajl_gen_null(member(json, name));
}

void
json_text(struct json *json, const char *name, const char *text)
{
	if (!text) {
		json_null(json, name);
		return;
	}
	member(json, name);
	put_text(json, text);
}

void
json_texts(struct json *json, const char *name, const text_list *texts)
{
	json_begin_array(json, name);
	VEC_EACH(text, texts)
		json_text(json, NULL, *text);
	json_end_array(json);
}

void
json_integer(struct json *json, const char *name, int64_t value)
{
	yajl_gen_integer(member(json, name), value);
}

void
json_decimal(struct json *json, const char *name, double value)
{
	yajl_gen_double(member(json, name), value);
}

void
json_ordinal(struct json *json, const char *name, int64_t value)
{
	if (value == 0)
		json_null(json, name);
	else
		json_integer(json, name, value);
}

void
json_bool(struct json *json, const char *name, bool value)
{
	yajl_gen_bool(member(json, name), value);
}

void
json_seconds(struct json *json, const char *name, msec duration)
{
	struct time_text number = msec_format_seconds(duration);

	if (msec_known(duration))
		yajl_gen_number(member(json, name), number.text, strlen(number.text));
	else
		json_null(json, name);
}

void
json_date(struct json *json, const char *name, msec instant)
{
	struct time_text date = msec_format_date(instant);

	json_text(json, name, msec_known(instant) ? date.text : NULL);
}
