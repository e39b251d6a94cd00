#include "proto/wire.h"

#include <stdlib.h>
#include <zstd.h>

/*
 * Unpacking amplifies: two bytes make an empty step of over a hundred. Real messages grow far
 * less than this ratio, and the largest allowed run stays under the cap.
 */
#define UNPACKED_RATIO 40
#define UNPACKED_MAX_BYTES MIB(256)

struct allowance {
	struct arena *arena;
	size_t left;
	bool exceeded;
};

void *
wire_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
	void *message = arena_alloc(arena, 1, type->sizeof_message);

	protobuf_c_message_init(type, message);
	return message;
}

struct str
wire_pack(struct arena *arena, const ProtobufCMessage *message)
{
	char *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(message), 1);

	return (struct str){bytes, protobuf_c_message_pack(message, (uint8_t *)bytes)};
}

static void *
allocate(void *context, size_t size)
{
	struct allowance *budget = context;

	if (size > budget->left) {
		budget->exceeded = true;
		return NULL;
	}
	budget->left -= size;
	return arena_alloc(budget->arena, size, 1);
}

static void
leave_to_arena(void *context, void *allocation)
{
}

void *
wire_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct str bytes,
            struct err *err)
{
	struct allowance budget = {arena,
	                           MIN(KIB(64) + bytes.len * UNPACKED_RATIO, UNPACKED_MAX_BYTES)};
	ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};
	void *message =
		protobuf_c_message_unpack(type, &allocator, bytes.len, wire_bytes(bytes).data);

	if (!message && budget.exceeded)
		err_fill(err, ERR_LIMIT, "the %s would take too much memory once unpacked",
		         type->short_name);
	else if (!message)
		err_fill(err, ERR_INVALID, "the message is not a %s of lapwing.proto",
		         type->short_name);
	return message;
}

static int
refuse_body(const ProtobufCMessageDescriptor *type, struct err *err)
{
	return err_set(err, ERR_LIMIT, "the %s is larger than %zu MiB uncompressed; split it",
	               type->short_name, WIRE_MAX_BODY_BYTES >> 20);
}

int
wire_pack_zstd(struct arena *arena, const ProtobufCMessage *message, enum wire_effort effort,
               struct str *frame, struct err *err)
{
	size_t len = protobuf_c_message_get_packed_size(message), room = ZSTD_compressBound(len);
	char *bytes;

	if (len > WIRE_MAX_BODY_BYTES)
		return refuse_body(message->descriptor, err);
	bytes = must_have(malloc(len + room));
	protobuf_c_message_pack(message, (uint8_t *)bytes);
	frame->len = ZSTD_compress(bytes + len, room, bytes, len, effort);
	/* With room for the bound, only a lack of memory can fail. */
	frame->data = arena_copy(arena, must_have(ZSTD_isError(frame->len) ? NULL : bytes + len),
	                         frame->len, 1);
	free(bytes);
	return 0;
}

void *
wire_unpack_zstd(struct arena *arena, const ProtobufCMessageDescriptor *type, struct str frame,
                 struct err *err)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.len);
	void *message = NULL;
	char *bytes;
	size_t len;

	if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
		err_fill(err, ERR_INVALID, "the %s is not a zstd frame with its size in the header",
		         type->short_name);
		return NULL;
	}
	if (size > WIRE_MAX_BODY_BYTES) {
		refuse_body(type, err);
		return NULL;
	}
	bytes = must_have(malloc((size_t)size + 1));
	len = ZSTD_decompress(bytes, (size_t)size, frame.data, frame.len);
	if (ZSTD_isError(len))
		err_fill(err, ERR_INVALID, "the compressed %s is damaged: %s", type->short_name,
		         ZSTD_getErrorName(len));
	else
		message = wire_unpack(arena, type, (struct str){bytes, len}, err);
	free(bytes);
	return message;
}

size_t
wire_zstd_size(struct str frame)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.len);

	return size <= WIRE_MAX_BODY_BYTES ? (size_t)size : 0;
}
