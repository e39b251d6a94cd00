/* The files that backup and export write: private, and never in place of another. */
#pragma once

#include <stdio.h>

#include "core/base/error.h"

int new_file_open(const char *path, FILE **file, struct err *err);
/* Puts the file on disk if `result` is 0, and removes it otherwise. Returns the final result. */
int new_file_close(const char *path, FILE *file, int result, struct err *err);
