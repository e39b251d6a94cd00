/* The forms in which Heat's clients and its API give events. */
#pragma once

#include "parsers/format.h"

extern const struct form heat_log_form;
extern const struct form heat_table_form;
extern const struct form heat_csv_form;
extern const struct form heat_value_form;
extern const struct form heat_json_form;
extern const struct form heat_yaml_form;
