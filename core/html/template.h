/*
 * Markup in files of named fragments. Each begins after a line <!-- fragment NAME -->. In one,
 * {{name}} is a value, always escaped, and {{?name}}...{{/}} is left out if that value is NULL.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/model/run.h"

/* Appends text that is safe between tags and in a quoted attribute. NULL appends nothing. */
void html_escape(struct buffer *out, const char *text);
/* Its `data` is NULL if the file has no such fragment. */
struct str template_find(const char *file, const char *fragment);
void template_put(struct buffer *out, struct str markup, const struct label *values);

/* The `values` of template_put: TEMPLATE_VALUES({"url", url}, {"text", text}) */
#define TEMPLATE_VALUES(...) ((const struct label[]){__VA_ARGS__, {0}})
#define TEMPLATE_PUT(out, file, fragment, ...)                                                     \
	template_put(out, template_find(file, fragment), TEMPLATE_VALUES(__VA_ARGS__))
