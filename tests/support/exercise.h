/*
 * Takes any bytes through all that the programs would do with them, for the fuzzers and the damage
 * tests. Refusing the bytes is a success; a failure is a broken promise, which `err` names.
 */
#pragma once

#include "parsers/log.h"

/* The first byte of a wire input, modulo WIRE_INPUT_COUNT, says what the rest is. */
enum wire_input {
	INPUT_REQUEST,
	INPUT_RESPONSE,
	INPUT_RUN,
	INPUT_RUN_ZSTD,
	INPUT_BASELINE,
	INPUT_BASELINE_ZSTD,
	WIRE_INPUT_COUNT
};

/* `format` may be NULL. `log` is left with no runs if the bytes are refused. */
int exercise_log(struct arena *arena, struct str bytes, const struct format *format,
                 struct log *log, struct err *err);
int exercise_wire(struct arena *arena, struct str input, struct err *err);
/* A sound input of that kind, made from the run. */
struct str wire_input_from_run(struct arena *arena, enum wire_input kind, const struct run *run);
