/* What a script ran: its marks, and a command for each run of a tool that has none. */
#pragma once

#include "parsers/formats/script/execution.h"
#include "parsers/nest/job.h"

struct script_command {
	struct mark mark;
	tenant_list tenants;   /* those that end in it */
	uint32_t attempts;     /* 0 for a later part of a loop that polls */
	bool unmarked;         /* it is the extent of its one tenant */
	struct job_step *step; /* once it is written */
};

typedef VEC(struct script_command) script_commands;

/* The tenants must be built. If `timed`, their clocks are the script's. */
script_commands commands_list(struct arena *arena, const struct execution *execution, bool timed);

/* How it ended, by its tools, its marks and its process. The commands must be written. */
void commands_judge(struct job_log *job, const script_commands *commands,
                    const struct process_facts *process, bool is_open);
