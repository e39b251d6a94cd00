/* Checks that a rules file reads its own sample as its author expects. */
#pragma once

#include "core/base/config.h"
#include "parsers/rules/rules.h"

int sample_check(const struct rules *rules, const struct config_node *root, struct err *err);
