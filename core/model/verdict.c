#include "core/model/verdict.h"

const char *
verdict_name(enum verdict verdict)
{
	static const char *const names[] = {"unknown", "ok",        "faster",
	                                    "slower",  "regressed", "failed"};

	return names[verdict];
}
