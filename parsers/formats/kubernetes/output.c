/* The form that is a command's output, with any lines that `lapwing run --kubernetes` added. */
#include "parsers/formats/kubernetes/capture.h"

struct watch_line {
	struct parse *parse;
	struct capture *capture;
};

static bool
read_watched_node(void *context, const struct node *node)
{
	const struct watch_line *line = context;

	capture_read_node(line->parse, line->capture, node);
	return true;
}

static void
read_watched(struct parse *parse, struct capture *capture, struct line line)
{
	struct live_watch *watch = &capture->watch;

	if (!watch->whole) {
		watch->whole = command_new(parse, TOOL_UNKNOWN);
		watch->least_lag = MSEC_UNKNOWN;
		watch->whole->from = line.stamp.at;
		watch->whole->clock = line.stamp;
	}
	capture->arrival = line.stamp.at;
	if (str_take(&line.text, WATCH_LACKS)) {
		if (watch->lacking.count < RUN_MAX_WARNINGS)
			*VEC_PUSH(parse->arena, &watch->lacking) =
				arena_str(parse->arena, str_first(line.text, TEXT_MAX_BYTES));
	} else if (str_take(&line.text, WATCH_ENDED)) {
		watch->whole->until = line.stamp.at;
		watch->whole->outcome = str_is(line.text, "well") ? RUN_OK : RUN_FAILED;
	} else {
		document_read_json_line(
			&line, (struct node_handler){read_watched_node,
		                                     &(struct watch_line){parse, capture}});
	}
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct capture *capture = state;
	struct line watched;

	if (!str_starts(line->text, WATCH_MARK)) {
		commands_read(&capture->output, parse, line);
	} else if (line->stamp.kind == STAMP_DATED) {
		watched = *line;
		str_take(&watched.text, WATCH_MARK);
		read_watched(parse, capture, watched);
	}
}

static int
bid(const struct line *line)
{
	return str_starts(line->text, WATCH_MARK) ? BID_SURE : commands_bid(line);
}

const struct form kubernetes_command_form = {
	.name = "command",
	.summary = "helm upgrade, kubectl rollout status, argocd app sync or flux reconcile",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct capture),
	.shared_state = CAPTURE_STATE,
	.complements = true,
	.bid = bid,
	.begin_file = capture_begin_file,
	.line = read_line,
	.finish = capture_finish,
};
