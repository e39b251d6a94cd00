/* The JSON comes from the packed bytes and the schema's descriptors, so it can omit no field. */
#include "client/link/dry_run.h"

#include "client/output.h"
#include "core/base/json.h"
#include "core/base/text.h"

const struct flag dry_run_flag = {"dry-run", NULL, "print what would be sent, and send nothing"};

struct printer {
	struct arena *arena;
	struct json *json;
	struct err *err;
};

static int print_fields(struct printer *printer, const ProtobufCMessage *message);

static int
print_message(struct printer *printer, const char *name, const ProtobufCMessage *message)
{
	int result;

	if (!message)
		return -1;
	json_begin_object(printer->json, name);
	result = print_fields(printer, message);
	json_end_object(printer->json);
	return result;
}

static const char *
enum_name(const ProtobufCFieldDescriptor *field, int number)
{
	const ProtobufCEnumValue *value =
		protobuf_c_enum_descriptor_get_value(field->descriptor, number);

	return value ? value->name : NULL;
}

/* Prints the value at `*at`, and moves on to the next one of an array. */
static int
print_value(struct printer *printer, const ProtobufCFieldDescriptor *field, const char *name,
            const void **at)
{
#define NEXT(type) (*at = (type const *)*at + 1, ((type const *)*at)[-1])
	struct json *json = printer->json;

	if (field->type == PROTOBUF_C_TYPE_MESSAGE)
		return print_message(printer, name, NEXT(ProtobufCMessage *));
	if (field->type == PROTOBUF_C_TYPE_BYTES && strcmp(field->name, "run_zstd") == 0)
		return print_message(printer, name,
		                     wire_unpack_zstd(printer->arena, &wire__run__descriptor,
		                                      wire_str(NEXT(ProtobufCBinaryData)),
		                                      printer->err));
	switch (field->type) {
	case PROTOBUF_C_TYPE_STRING:
		json_text(json, name,
		          text_clean(printer->arena, str_of(NEXT(char *)), WIRE_MAX_BYTES));
		return 0;
	case PROTOBUF_C_TYPE_UINT32:
		json_integer(json, name, NEXT(uint32_t));
		return 0;
	case PROTOBUF_C_TYPE_INT64:
		json_integer(json, name, NEXT(int64_t));
		return 0;
	case PROTOBUF_C_TYPE_DOUBLE:
		json_decimal(json, name, NEXT(double));
		return 0;
	case PROTOBUF_C_TYPE_BOOL:
		json_bool(json, name, NEXT(protobuf_c_boolean));
		return 0;
	case PROTOBUF_C_TYPE_ENUM:
		json_text(json, name, enum_name(field, NEXT(int)));
		return 0;
	default:
		return err_set(printer->err, ERR_INTERNAL, "cannot show the field %s", field->name);
	}
#undef NEXT
}

static size_t
count_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
	const void *quantifier = (const char *)message + field->quantifier_offset;
	const void *value = (const char *)message + field->offset;

	if (field->label == PROTOBUF_C_LABEL_REPEATED)
		return *(const size_t *)quantifier;
	if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
		return *(const uint32_t *)quantifier == field->id;
	if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE)
		return *(const void *const *)value != NULL;
	return field->label != PROTOBUF_C_LABEL_OPTIONAL || *(const protobuf_c_boolean *)quantifier;
}

static int
print_fields(struct printer *printer, const ProtobufCMessage *message)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < message->descriptor->n_fields; i++) {
		const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
		const void *at = (const char *)message + field->offset;
		size_t count = count_values(message, field);

		if (count == 0)
			continue;
		if (field->label != PROTOBUF_C_LABEL_REPEATED) {
			result = print_value(printer, field, field->name, &at);
			continue;
		}
		at = *(const void *const *)at;
		json_begin_array(printer->json, field->name);
		while (result == 0 && count-- > 0)
			result = print_value(printer, field, NULL, &at);
		json_end_array(printer->json);
	}
	return result;
}

int
dry_run_print(struct invocation *invocation, const Wire__Request *request, struct err *err)
{
	struct printer printer = {.arena = arena_open(), .err = err};
	struct str bytes = wire_pack(printer.arena, &request->base);
	const ProtobufCMessage *sent =
		wire_unpack(printer.arena, request->base.descriptor, bytes, err);
	int result = -1;

	if (sent) {
		printer.json = json_open(&invocation->out);
		result = print_fields(&printer, sent);
		json_close(printer.json);
	}
	arena_close(printer.arena);
	if (result < 0 || output_flush(invocation, err) < 0)
		return -1;
	output_notice("dry run: %zu bytes would go to %s; nothing was sent", bytes.len,
	              invocation->settings.servers.items[0]);
	return 0;
}

const struct run *
run_to_send(const struct invocation *invocation, const struct run *run)
{
	struct run *copy;

	if (invocation->settings.excerpts)
		return run;
	copy = arena_copy(invocation->arena, run, 1, sizeof(*run));
	copy->error = NULL;
	copy->notes.count = 0;
	copy->steps.items = arena_copy(invocation->arena, run->steps.items, run->steps.count,
	                               sizeof(struct step));
	VEC_EACH(step, &copy->steps)
		step->error = NULL;
	return copy;
}
