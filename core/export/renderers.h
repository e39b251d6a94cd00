/* The table of output formats. */
#pragma once

#include "core/report/report.h"

extern const struct renderer text_renderer;
extern const struct renderer json_renderer;
extern const struct renderer markdown_renderer;
extern const struct renderer junit_renderer;
extern const struct renderer csv_renderer;
extern const struct renderer trace_renderer;
extern const struct renderer otlp_renderer;
extern const struct renderer html_renderer;

/* Ends with NULL. */
extern const struct renderer *const renderers[];

/* Fails with the list of known names. */
int renderer_find(const char *name, const struct renderer **renderer, struct err *err);
/* Fails, with the reason, if the run lacks what the renderer needs. Ask before rendering. */
int renderer_check(const struct renderer *renderer, const struct run *run, const char *name,
                   struct err *err);
