/*
 * The log file and the console output of openshift-install, from 2018 on:
 *     time="2025-04-01T16:37:12Z" level=debug msg="OpenShift Installer 4.18.1"
 *     time="2025-04-01T16:37:20Z" level=info msg="Creating infrastructure resources..."
 *     INFO Waiting up to 45m0s (until 5:30PM UTC) for bootstrapping to complete...
 * This file decides which part of the parser each line is for.
 */
#include "parsers/format.h"
#include "parsers/formats/openshift/command.h"

struct reader {
	struct commands commands;
	size_t broken;
	uint32_t first_broken;
	struct entry_room room;
};

static bool
read_banner(struct commands *commands, const struct install_entry *entry)
{
	struct install_command *command = &commands->current;
	struct str version = entry->message;
	int64_t major, minor;

	/* From 5.0 the command line comes first. */
	if (str_starts(version, "Running: ") && str_has(version, "openshift-") &&
	    entry->level == LEVEL_DEBUG) {
		command_announce(commands, entry);
		return true;
	}
	if (!str_take(&version, "OpenShift Installer "))
		return false;
	if (!command->announced || command->versioned || command->job)
		command_announce(commands, entry);
	command->versioned = true;
	str_take(&version, "v");
	if (str_take_number(&version, &major) && str_take(&version, ".") &&
	    str_take_number(&version, &minor))
		command->split_operators = major > 4 || (major == 4 && minor >= 15);
	return true;
}

/* Without banners, a new command shows in asking for a first asset again. */
static bool
restarts(const struct install_command *command, const struct install_entry *entry, struct str asset)
{
	const struct install_job *job = command->job;

	if (!job || !job->assets || job->assets->outcome == STEP_OK || command->ended)
		return true;
	if (command->announced || entry->indented)
		return false;
	return str_starts(entry->message, "Fetching \"Terraform Variables\"") ||
	       (job->fetching.count > 0 && str_is(asset, job->fetching.items[0]));
}

static bool
read_fetch(struct commands *commands, const struct install_entry *entry)
{
	const struct install_command *command = &commands->current;
	struct str asset;

	if (entry->level != LEVEL_DEBUG || !asset_fetched_by(entry->message, &asset))
		return false;
	if (restarts(command, entry, asset)) {
		const char *title = asset_command(asset);
		bool creates = strcmp(title, "create cluster") == 0;

		/* Later stages, and gathering logs after a failure, fetch assets too. */
		if (command->job && !command->ended &&
		    (command->announced || entry->indented || !creates) &&
		    command->job->kind != JOB_DESTROY)
			return false;
		command_start(commands, entry, creates ? JOB_CREATE : JOB_ASSETS, title);
	}
	command_tick(commands, entry);
	assets_fetch(command->job, asset);
	return true;
}

static bool
is_terraform_progress(const struct install_entry *entry)
{
	struct str rest = str_first(entry->message, KEY_MAX_BYTES);

	return entry->level == LEVEL_DEBUG && str_ends(str_take_word(&rest), ":") &&
	       (str_starts(rest, " Creating...") || str_starts(rest, " Still creating...") ||
	        str_starts(rest, " Creation complete after"));
}

static bool
read_beginning(struct commands *commands, const struct install_entry *entry)
{
	enum stage_id stage = stage_begun_by(entry->message);
	struct install_job *job = commands->current.job;

	if (stage == STAGE_NONE)
		return false;
	if (stage == STAGE_INFRASTRUCTURE && job && job->stages[stage].span)
		commands->current.ended = true;
	/* Destroying the bootstrap can start the local control plane again. */
	if (stage == STAGE_NETWORK && str_starts(entry->message, "Started") &&
	    !(job && job->stages[STAGE_INFRASTRUCTURE].open))
		return false;
	job = command_install(commands, entry, stage);
	command_go_on(commands);
	assets_close(job, true);
	stage_begin(job, stage);
	return true;
}

static void
read_total(struct commands *commands, const struct install_entry *entry, msec total)
{
	struct install_command *command = &commands->current;
	struct install_job *job = command->job;

	if (!job && !command->announced)
		return;
	if (!job)
		job = command_start(commands, entry, JOB_OTHER, "other command");
	command_tick(commands, entry);
	command_succeed(commands);
	if (command->has_summary)
		summary_finish(job);
	if (job->commands == 1) {
		job->draft->printed = total;
		/* The log may begin later than the command did. */
		if (!command->announced)
			job->draft->start = msec_min(job->draft->start, msec_sub(job->now, total));
	}
	job->installed |= job->stages[STAGE_OPERATORS].span &&
	                  job->stages[STAGE_OPERATORS].span->outcome == STEP_OK;
	command->ended = true;
}

static bool
read_summary(struct commands *commands, const struct install_entry *entry)
{
	struct install_command *command = &commands->current;
	bool is_total = str_starts(entry->message, "Time elapsed: ");
	enum stage_id stage;
	struct str name;
	msec duration;

	if (str_starts(entry->message, "Time elapsed per stage:")) {
		command->in_summary = true;
		return true;
	}
	if (!is_total && !command->in_summary)
		return false;
	if (!summary_read_row(entry->message, &name, &duration))
		return is_total;
	if (is_total) {
		if (!command->ended)
			read_total(commands, entry, duration);
		command->in_summary = false;
		return true;
	}
	stage = summary_stage(name);
	if (!command->job || command->ended)
		command_install(commands, entry,
		                stage == STAGE_NONE ? STAGE_INFRASTRUCTURE : stage);
	command->in_summary = command->has_summary = true;
	command_tick(commands, entry);
	summary_add_row(command->job, name, duration);
	return true;
}

/* Recent versions exit after these without a fatal line. */
static bool
is_failure(const struct install_entry *entry)
{
	static const char *const starts[] = {"Error: ",
	                                     "failed to fetch ",
	                                     "Bootstrap failed to complete",
	                                     "Failed to wait for bootstrapping",
	                                     "failed to initialize the cluster",
	                                     "Cluster initialization failed",
	                                     "Error checking cluster operator Progressing status",
	                                     "These cluster operators were not stable"};

	return entry->level == LEVEL_ERROR && ENTRY_STARTS(entry, starts);
}

/* Starts a job for the commands that begin with neither an asset nor a stage. */
static void
recognise(struct commands *commands, const struct install_entry *entry)
{
	struct install_command *command = &commands->current;
	bool idle = !command->job || command->ended;
	bool destroying = command->job && command->job->kind == JOB_DESTROY;
	bool last_word = str_starts(entry->message, "Uninstallation complete!");

	if (agent_speaks(entry)) {
		command_install(commands, entry, STAGE_VALIDATION)->agent = true;
	} else if (!(destroying && (!idle || last_word)) && destroy_speaks(entry, !idle)) {
		command_start(commands, entry, JOB_DESTROY, "destroy cluster");
	} else if (!command->job && !command->announced && is_terraform_progress(entry)) {
		struct install_job *job = command_install(commands, entry, STAGE_INFRASTRUCTURE);

		stage_begin(job, STAGE_INFRASTRUCTURE);
		job->stages[STAGE_INFRASTRUCTURE].span->lower_bound = true;
		draft_warn(job->draft, "the start of the log is missing");
	}
}

static bool
shows_success(const struct install_job *job, struct str message)
{
	if (job->kind == JOB_ASSETS)
		return str_has(message, " created in: ") ||
		       str_starts(message, "Generated ISO at ");
	return str_starts(message, "Install complete!") ||
	       str_starts(message, "It is now safe to remove the bootstrap resources");
}

static void
read_progress(struct commands *commands, const struct install_entry *entry)
{
	struct install_job *job = commands->current.job;
	struct str message = entry->message, failure = {0};

	if (job->kind == JOB_DESTROY) {
		if (destroy_read(job, entry))
			command_succeed(commands);
		return;
	}
	if (assets_read(job, message))
		return;
	if (job->agent)
		agent_read(job, entry, &failure);
	if (failure.len > 0)
		command_fail(commands, entry, failure);
	if (!stages_read(job, message))
		provision_read(job, entry);
	if (entry->level == LEVEL_ERROR && str_starts(message, "Cluster operator "))
		job_note(job, stages_current(job), message);
	if (shows_success(job, message)) {
		job->installed |= str_starts(message, "Install complete!");
		command_succeed(commands);
	}
}

OUT_OF_LINE static void
read_entry(struct commands *commands, const struct install_entry *entry)
{
	struct install_command *command = &commands->current;

	if (read_banner(commands, entry) || read_summary(commands, entry) ||
	    read_fetch(commands, entry) || read_beginning(commands, entry))
		return;
	recognise(commands, entry);
	/* In a CI job's output, the lines after the installer's last may be another tool's. */
	if (command->ended || (command->succeeded && command->job->kind != JOB_ASSETS))
		return;
	command_tick(commands, entry);
	if (command->job)
		read_progress(commands, entry);
	if (!command->job && !command->announced && !str_starts(entry->message, "failed to fetch "))
		return;
	if (entry->level == LEVEL_FATAL || is_failure(entry))
		command_fail(commands, entry, entry->message);
	if (command->job && (entry->level == LEVEL_FATAL ||
	                     str_starts(entry->message, "Received interrupt signal")))
		command->ended = true;
}

/*
 * Most of a long log is what Terraform prints. Of the installer's own debug lines, only those of
 * another command can matter then without beginning with a capital.
 */
static inline bool
is_terraform_output(const struct install_command *command, const struct install_entry *entry)
{
	const struct install_job *job = command->job;
	int first = entry->message.len > 0 ? (unsigned char)entry->message.data[0] : ' ';

	if (entry->level != LEVEL_DEBUG || (first >= 'A' && first <= 'Z') || !job ||
	    !job->terraform || job->kind != JOB_CREATE || job->agent || command->ended ||
	    command->succeeded || command->in_summary)
		return false;
	return first < 'a' || (!agent_speaks(entry) && !destroy_speaks(entry, true));
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct reader *reader = state;
	struct install_entry entry;
	enum entry_result result = entry_read(&entry, line, &reader->room);

	reader->commands.parse = parse;
	if (result != ENTRY_READ) {
		if (result == ENTRY_BROKEN && reader->broken++ == 0)
			reader->first_broken = line->number;
	} else if (is_terraform_output(&reader->commands.current, &entry)) {
		command_tick(&reader->commands, &entry);
		provision_read(reader->commands.current.job, &entry);
	} else {
		read_entry(&reader->commands, &entry);
	}
}

static void
finish(struct parse *parse, void *state)
{
	struct reader *reader = state;

	commands_finish(&reader->commands);
	if (reader->broken > 0)
		parse_warn(parse, "lines that could not be read: %zu, the first at line %u",
		           reader->broken, reader->first_broken);
}

/* Many Go programs log in this shape, so only the installer's own words count. */
static int
bid(const struct line *line)
{
	static const char *const own[] = {"OpenShift Installer ",
	                                  "Reusing previously-fetched ",
	                                  "Time elapsed per stage:",
	                                  "Creating infrastructure resources...",
	                                  "Destroying the bootstrap resources",
	                                  "Still waiting for the cluster to initialize",
	                                  "Bootstrap Kube API Initialized",
	                                  "Uninstallation complete!",
	                                  "search for and delete matching resources"};
	struct entry_room room;
	struct install_entry entry;

	room.head.len = 0;
	if (entry_read(&entry, line, &room) != ENTRY_READ)
		return BID_NONE;
	if (ENTRY_STARTS(&entry, own))
		return BID_SURE;
	if (stage_begun_by(entry.message) != STAGE_NONE)
		return str_starts(entry.message, "Waiting up to ") ? BID_SURE : BID_LIKELY;
	/* In 2018 there is no banner, and the first lines fetch assets by their quoted names. */
	if (entry.level == LEVEL_DEBUG && str_starts(entry.message, "Fetching \"") &&
	    str_ends(entry.message, "\"...") && !str_has(entry.message, "/"))
		return BID_LIKELY;
	if (agent_speaks(&entry) || destroy_speaks(&entry, true) || is_terraform_progress(&entry) ||
	    (str_starts(entry.message, "Deleted") && entry_field(&entry, " arn=").len > 0))
		return BID_LIKELY;
	return BID_NONE;
}

static const struct form log_form = {
	.name = "log",
	.summary = ".openshift_install.log, or the console output of openshift-install",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct reader),
	.bid = bid,
	.line = read_line,
	.finish = finish,
};

static const struct form *const forms[] = {&log_form, NULL};

const struct format openshift_format = {.name = "openshift", .key_version = 1, .forms = forms};
