/* Messages to and from bytes, within limits that hold against any peer. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/msec.h"
#include "proto/lapwing.pb-c.h"

#define WIRE_VERSION 1
#define WIRE_DEFAULT_URL "tcp://127.0.0.1:7420"
/* A message as it travels. */
#define WIRE_MAX_BYTES MIB(16)
/* A run or baseline once decompressed. */
#define WIRE_MAX_BODY_BYTES MIB(64)
/* The longest that a server holds a long poll. */
#define WIRE_MAX_WAIT (60 * SECOND)

/* A new, empty message in the arena, such as WIRE_NEW(arena, run_page). */
#define WIRE_NEW(arena, type) wire_new(arena, &wire__##type##__descriptor)
void *wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type) NEVER_NULL;

/* Optional numbers. An unknown time is an absent field. */
#define WIRE_SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))
#define WIRE_SET_IF(condition, message, field, value)                                              \
	((condition) ? (void)WIRE_SET(message, field, value) : (void)0)
#define WIRE_SET_TIME(message, field, time) WIRE_SET_IF(msec_known(time), message, field, time)
#define WIRE_TIME(message, field) ((message)->has_##field ? (message)->field : MSEC_UNKNOWN)

/* How many of a Pattern's times belong to each step. */
enum {
	WIRE_PLACING_TIMES = 4
};

/* The generated structs are not const, but packing only reads them. */
static inline char *
wire_text(const char *text)
{
	return (char *)text;
}

static inline ProtobufCBinaryData
wire_bytes(struct str bytes)
{
	return (ProtobufCBinaryData){bytes.len, (uint8_t *)wire_text(bytes.data)};
}

static inline struct str
wire_str(ProtobufCBinaryData bytes)
{
	return (struct str){(const char *)bytes.data, bytes.len};
}

struct str wire_pack(struct arena *arena, const ProtobufCMessage *message);
/* NULL, with `err` filled in, for bytes that are not such a message or would take too much room. */
void *wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct str bytes,
                  struct err *err);

/* Levels of zstd. */
enum wire_effort {
	WIRE_TO_PASS = -1, /* read once, and made while an agent waits */
	WIRE_TO_KEEP = 3,
};

/* The same, as one zstd frame. */
int wire_pack_zstd(struct arena *arena, const ProtobufCMessage *message, enum wire_effort effort,
                   struct str *frame, struct err *err);
void *wire_unpack_zstd(struct arena *arena, const ProtobufCMessageDescriptor *type,
                       struct str frame, struct err *err);
/* The bytes that unpacking would decompress; 0 for a frame that it would refuse at sight. */
size_t wire_zstd_size(struct str frame);
