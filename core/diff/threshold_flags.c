#include "core/diff/threshold_flags.h"

#include <math.h>

const struct flag min_percent_flag = {"min-percent", "N",
                                      "a slower run is at least N% over the median (default 10)"};
const struct flag min_seconds_flag = {"min-seconds", "N",
                                      "and at least N seconds over it (default 5)"};

int
thresholds_from_args(const struct args *args, struct thresholds *thresholds, struct err *err)
{
	double seconds = (double)thresholds->time / 1e3;

	if (args_get_decimal(args, &min_percent_flag, THRESHOLD_MAX_PERCENT, &thresholds->percent,
	                     err) < 0 ||
	    args_get_decimal(args, &min_seconds_flag, (double)MSEC_LONGEST / 1e3, &seconds, err) <
	            0)
		return -1;
	thresholds->time = llround(seconds * 1e3);
	return 0;
}
