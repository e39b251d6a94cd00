#include "parsers/input/document.h"

int
document_read_json(struct lines *lines, struct node_handler handler, struct document_damage *damage,
                   struct err *err)
{
	return err_set(err, ERR_INTERNAL, "JSON is not read yet");
}

int
document_read_yaml(struct lines *lines, struct node_handler handler, struct document_damage *damage,
                   struct err *err)
{
	return err_set(err, ERR_INTERNAL, "YAML is not read yet");
}
