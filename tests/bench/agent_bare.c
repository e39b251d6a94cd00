/* The references for documents: a parser's own loop over standard input, which counts scalars. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_parse.h>
#include <yaml.h>

static bool
count_yaml(size_t *count)
{
	yaml_parser_t parser;
	yaml_event_t event;
	bool ended = false;

	if (!yaml_parser_initialize(&parser))
		return false;
	yaml_parser_set_input_file(&parser, stdin);
	while (!ended && yaml_parser_parse(&parser, &event)) {
		*count += event.type == YAML_SCALAR_EVENT;
		ended = event.type == YAML_STREAM_END_EVENT;
		yaml_event_delete(&event);
	}
	yaml_parser_delete(&parser);
	return ended;
}

static int
count_text(void *count, const unsigned char *text, size_t len)
{
	++*(size_t *)count;
	return true;
}

static bool
count_json(size_t *count)
{
	static const yajl_callbacks callbacks = {.yajl_string = count_text,
	                                         .yajl_map_key = count_text};
	yajl_handle parser = yajl_alloc(&callbacks, NULL, count);
	unsigned char block[1 << 16];
	bool valid = true;
	size_t len;

	/* As in the agent. */
	yajl_config(parser, yajl_dont_validate_strings, 1);
	while (valid && (len = fread(block, 1, sizeof(block), stdin)) > 0)
		valid = yajl_parse(parser, block, len) == yajl_status_ok;
	valid = valid && yajl_complete_parse(parser) == yajl_status_ok;
	yajl_free(parser);
	return valid;
}

int
main(int argc, char **argv)
{
	size_t count = 0;

	if (argc != 2 || !(strcmp(argv[1], "yaml") == 0 ? count_yaml : count_json)(&count)) {
		fputs("usage: agent_bare yaml|json <VALID_FILE\n", stderr);
		return 2;
	}
	printf("%zu\n", count);
	return 0;
}
