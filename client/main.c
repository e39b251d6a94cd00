/* lapwing: prints one run of a log as JSON. */
#include <stdio.h>
#include <stdlib.h>

#include "core/report/report.h"
#include "parsers/log.h"

int
main(int argc, char **argv)
{
	struct arena *arena = arena_open();
	struct buffer out = {0};
	struct err err;
	struct log log;
	char *number;
	size_t index;

	if (argc < 3)
		return 2;
	number = strrchr(argv[2], '#');
	if (number)
		*number++ = '\0';
	if (log_read_path(arena, argv[2], &(struct log_options){0}, &log, &err) < 0) {
		fprintf(stderr, "lapwing: %s\n", err.text);
		arena_close(arena);
		return 2;
	}
	index = number ? (strtoul(number, NULL, 10) - 1) % log.runs.count : log_default_run(&log);
	json_renderer.show(&out,
	                   &(struct show_report){profile_run(arena, log.runs.items[index]), argv[2],
	                                         log.runs.count},
	                   &(struct report_style){0});
	fputs(out.data, stdout);
	buffer_free(&out);
	arena_close(arena);
	return 0;
}
