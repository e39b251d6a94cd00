/*
 * Pages of series, runs and alerts to and from messages. What is decoded is safe to print: its
 * text is cleaned, and an enum value from a newer server reads as the most cautious known one.
 */
#pragma once

#include "core/model/alert.h"
#include "core/model/series.h"
#include "proto/wire.h"

Wire__Page *page_to_message(struct arena *arena, struct paging page);
/* `message` may be NULL. */
struct paging page_from_message(const Wire__Page *message);

Wire__SeriesPage *series_page_to_message(struct arena *arena, const struct series_page *page);
struct series_page series_page_from_message(struct arena *arena, const Wire__SeriesPage *message);

Wire__RunPage *run_page_to_message(struct arena *arena, const struct run_page *page);
struct run_page run_page_from_message(struct arena *arena, const Wire__RunPage *message);

Wire__Trend *trend_to_message(struct arena *arena, const struct trend *trend);
/* The caller knows the series. */
struct trend trend_from_message(struct arena *arena, const Wire__Trend *message);

Wire__AlertPage *alert_page_to_message(struct arena *arena, const struct alert_page *page);
struct alert_page alert_page_from_message(struct arena *arena, const Wire__AlertPage *message);

Wire__EventPage *event_page_to_message(struct arena *arena, const struct event_page *page);
struct event_page event_page_from_message(struct arena *arena, const Wire__EventPage *message);

enum verdict verdict_from_message(Wire__Verdict verdict);
/* Passes NULL through. */
const char *text_from_message(struct arena *arena, const char *text);
