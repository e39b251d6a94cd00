#include "server/rpc_submit.h"

#include "proto/run.h"

enum {
	CAUSES_IN_RECEIPT = 10
};

static int
read_submission(struct arena *arena, const Wire__Submit *message, struct submission *submission,
                struct err *err)
{
	*submission = (struct submission){
		.series = message->series,
		.id = message->id,
		.backfill = message->backfill,
		.min_percent = message->has_min_percent ? &message->min_percent : NULL,
		.min_time = message->has_min_time_ms ? &message->min_time_ms : NULL,
	};
	if (message->body_case == WIRE__SUBMIT__BODY_RUN)
		return wire_pack_zstd(arena, &message->run->base, WIRE_TO_KEEP, &submission->body,
		                      err);
	if (message->body_case != WIRE__SUBMIT__BODY_RUN_ZSTD)
		return err_set(err, ERR_INVALID, "the submission holds no run");
	submission->body = wire_str(message->run_zstd);
	return 0;
}

static void
add_causes(struct arena *arena, Wire__Receipt *message, const struct diff *diff)
{
	message->n_causes = MIN(diff->causes.count, CAUSES_IN_RECEIPT);
	message->causes = ARENA_ARRAY(arena, Wire__Cause *, message->n_causes);
	for (size_t i = 0; i < message->n_causes; i++) {
		const struct cause *cause = &diff->causes.items[i];
		Wire__Cause *item = WIRE_NEW(arena, cause);

		item->kind = wire_text(cause_kind_name(cause->kind));
		item->key = arena_strdup(arena, cause->key);
		WIRE_SET(item, delta_ms, cause->delta);
		message->causes[i] = item;
	}
}

static int
write_receipt(struct call *call, const struct ruling *ruling, const struct receipt *receipt,
              Wire__Receipt *message, struct err *err)
{
	const char *public_url = call->settings->notify.public_url;
	struct str frame;

	WIRE_SET(message, number, receipt->number);
	WIRE_SET(message, duplicate, ruling->duplicate);
	WIRE_SET(message, verdict, (Wire__Verdict)receipt->diff->verdict);
	WIRE_SET(message, min_percent, ruling->policy.thresholds.percent);
	WIRE_SET(message, min_time_ms, ruling->policy.thresholds.time);
	message->reason = arena_strdup(call->arena, receipt->diff->reason);
	message->left_out = wire_text(receipt->left_out);
	if (public_url)
		message->url = arena_printf(
			call->arena, "%s/diff?after=%s", public_url,
			run_name_text(call->arena, ruling->series.name, receipt->number));
	add_causes(call->arena, message, receipt->diff);
	if (!receipt->diff->baseline)
		return 0;
	if (baseline_encode(call->arena, receipt->diff->baseline, &frame, err) < 0)
		return -1;
	WIRE_SET(message, baseline_zstd, wire_bytes(frame));
	return 0;
}

int
rpc_judge(struct call *call, const Wire__Submit *submit, struct ruling *ruling,
          Wire__Response *response, struct err *err)
{
	struct arena *scratch = arena_open();
	struct submission submission;
	struct receipt receipt;
	int result = -1;

	response->result_case = WIRE__RESPONSE__RESULT_RECEIPT;
	response->receipt = WIRE_NEW(call->arena, receipt);
	if (read_submission(call->arena, submit, &submission, err) == 0 &&
	    service_judge(call, scratch, &submission, ruling, &receipt, err) == 0)
		result = write_receipt(call, ruling, &receipt, response->receipt, err);
	arena_close(scratch);
	return result;
}
