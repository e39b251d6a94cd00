#include "client/live/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long to wait for those that still hold the command's output when it has ended. */
#define LINGER SECOND
/* How long a notice waits for the command to end its line. */
#define NOTICE_PATIENCE (2 * SECOND)
#define CLEAR_LINE "\r\033[K"

enum {
	TICK_MS = 250,
	CHUNK_BYTES = 65536,
	/* More than a pipe or a pseudo-terminal holds. */
	MOST_LAST_CHUNKS = 256,
};

/* One way out. Standard output and error share one if they lead to one place, to keep order. */
struct stream {
	int from; /* -1 once it has ended */
	int to;
	struct open_line line;
	bool mid_line;
};

struct relay {
	struct child child;
	struct terminal terminal;
	struct stamped_log *log;
	struct lookout lookout;
	struct stream streams[2];
	struct stream *errors; /* the one that reaches standard error */
	int signals;
	bool ended;
	bool told_to_stop;
	bool keyboard_gone;
	struct ending ending;
	struct buffer notices;
	msec notices_since;
	struct buffer status;
	bool status_shown;
};

static void
suspend(struct relay *relay)
{
	terminal_restore(&relay->terminal);
	kill(0, SIGTSTP);
	terminal_take(&relay->terminal);
	kill(relay->child.pid, SIGCONT);
}

static void
check_child(struct relay *relay)
{
	int status, options = WNOHANG | (relay->terminal.whole ? WUNTRACED : 0);

	if (relay->ended || waitpid(relay->child.pid, &status, options) <= 0)
		return;
	if (WIFSTOPPED(status)) {
		suspend(relay);
		return;
	}
	relay->ended = true;
	relay->ending.wait_status = status;
	relay->ending.wall = stamped_elapsed(relay->log);
	kill_and_reap(&relay->lookout.pid);
}

static void
take_signals(struct relay *relay)
{
	struct signalfd_siginfo info;

	while (read(relay->signals, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		if (number == SIGWINCH) {
			terminal_copy_size(&relay->terminal);
		} else if (number == SIGCONT) {
			/* The shell has set its own modes meanwhile. */
			terminal_restore(&relay->terminal);
			terminal_take(&relay->terminal);
		} else if (signal_is_for_command(number)) {
			relay->told_to_stop = true;
			if (!relay->ended)
				child_signal(&relay->child, &relay->terminal, number);
		}
	}
	check_child(relay);
}

/* In pieces that cannot block, so that signals pass while the reader is slow. 0 or an errno. */
static int
send_bytes(struct relay *relay, int fd, struct str bytes)
{
	while (bytes.len > 0) {
		struct pollfd waits[] = {{fd, POLLOUT}, {relay->signals, POLLIN}};
		ssize_t written;

		if (poll(waits, COUNT_OF(waits), LINGER) == 0 && relay->ended &&
		    relay->told_to_stop)
			return EPIPE;
		if (waits[1].revents)
			take_signals(relay);
		if (!waits[0].revents)
			continue;
		written = write(fd, bytes.data, MIN(bytes.len, PIPE_BUF));
		if (written < 0 && errno != EAGAIN)
			return errno;
		bytes = str_skip(bytes, (size_t)MAX(written, 0));
	}
	return 0;
}

static void
hide_status(struct relay *relay)
{
	if (relay->status_shown)
		send_bytes(relay, STDERR_FILENO, str_of(CLEAR_LINE));
	relay->status_shown = false;
}

/* Only on an empty line of a terminal whose every byte passes here: no prompt can be there. */
static void
show_status(struct relay *relay)
{
	if (relay->status_shown || relay->status.len == 0 || relay->errors != relay->streams ||
	    relay->errors->mid_line || !terminal_is_plain(&relay->terminal) ||
	    relay->status.len >= terminal_width(STDERR_FILENO))
		return;
	send_bytes(relay, STDERR_FILENO, buffer_str(&relay->status));
	send_bytes(relay, STDERR_FILENO, str_of("\r"));
	relay->status_shown = true;
}

static void
end_line(struct relay *relay)
{
	send_bytes(relay, STDERR_FILENO,
	           str_of(relay->terminal.raw && isatty(STDERR_FILENO) ? "\r\n" : "\n"));
	relay->errors->mid_line = false;
}

static void
print_notices(struct relay *relay, bool at_once)
{
	struct str rest = buffer_str(&relay->notices), line = {0};
	bool may_break = at_once || msec_monotonic() - relay->notices_since > NOTICE_PATIENCE;

	while (str_has(rest, "\n")) {
		if (!str_starts(rest, STATUS_MARK) && relay->errors->mid_line && !may_break)
			break;
		str_take_until(&rest, "\n", &line);
		hide_status(relay);
		if (str_take(&line, STATUS_MARK)) {
			buffer_truncate(&relay->status, 0);
			buffer_add(&relay->status, line);
			continue;
		}
		if (relay->errors->mid_line)
			end_line(relay);
		send_bytes(relay, STDERR_FILENO, line);
		end_line(relay);
	}
	if (rest.len < relay->notices.len) {
		memmove(relay->notices.data, rest.data, rest.len);
		buffer_truncate(&relay->notices, rest.len);
	}
}

static void
read_notices(struct relay *relay)
{
	char bytes[PIPE_BUF];
	ssize_t len = read(relay->lookout.notices, bytes, sizeof(bytes));

	if (len <= 0) {
		close(relay->lookout.notices);
		relay->lookout.notices = -1;
		hide_status(relay);
		buffer_truncate(&relay->status, 0);
		return;
	}
	if (relay->notices.len == 0)
		relay->notices_since = msec_monotonic();
	buffer_add(&relay->notices, (struct str){bytes, (size_t)len});
}

/* A pseudo-terminal stays open: closing it would hang up on the command. */
static void
end_stream(struct relay *relay, struct stream *stream)
{
	if (stream->from != relay->terminal.master)
		close(stream->from);
	stream->from = -1;
}

/* False if there was nothing to pass on. */
static bool
pass_output(struct relay *relay, struct stream *stream)
{
	char bytes[CHUNK_BYTES];
	ssize_t len = stream->from < 0 ? 0 : read(stream->from, bytes, sizeof(bytes));
	struct str chunk = {bytes, (size_t)MAX(len, 0)};
	int error;

	if (len <= 0) {
		if (stream->from >= 0 && (len == 0 || errno != EAGAIN))
			end_stream(relay, stream);
		return false;
	}
	stamped_add(relay->log, &stream->line, chunk);
	/* To the lookout, a log that stops would be a hang. */
	if (relay->log->error)
		kill_and_reap(&relay->lookout.pid);
	hide_status(relay);
	stream->mid_line = bytes[len - 1] != '\n';
	/* With its reader gone, the command gets the SIGPIPE that it would have had. */
	error = send_bytes(relay, stream->to, chunk);
	if (error == EPIPE)
		end_stream(relay, stream);
	else if (error)
		relay->ending.write_error = error;
	return true;
}

static void
relay_once(struct relay *relay)
{
	struct terminal *terminal = &relay->terminal;
	bool listens =
		terminal->raw && !terminal->unsent.len && !relay->keyboard_gone && !relay->ended;
	struct pollfd waits[] = {
		{relay->streams[0].from, POLLIN},
		{relay->streams[1].from, POLLIN},
		{relay->signals, POLLIN},
		{relay->lookout.notices, POLLIN},
		{listens ? STDIN_FILENO : -1, POLLIN},
		{terminal->unsent.len ? terminal->master : -1, POLLOUT},
	};

	poll(waits, COUNT_OF(waits), TICK_MS);
	for (size_t i = 0; i < COUNT_OF(relay->streams); i++) {
		if (waits[i].revents)
			pass_output(relay, &relay->streams[i]);
	}
	if (waits[3].revents)
		read_notices(relay);
	if (waits[4].revents)
		relay->keyboard_gone = !terminal_read_keys(terminal);
	terminal_send_keys(terminal);
	if (waits[2].revents) {
		hide_status(relay);
		take_signals(relay);
	}
	terminal_take(terminal);
	print_notices(relay, false);
	if (!waits[0].revents)
		show_status(relay);
}

static bool
is_one_place(int a, int b)
{
	struct stat first, second;

	return (isatty(a) && isatty(b)) ||
	       (fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
	        first.st_ino == second.st_ino);
}

/* Such as /dev/full, or a file that is open only for reading. */
static bool
refuses_all(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && !S_ISSOCK(status.st_mode) && !isatty(fd) &&
	       write(fd, "", 0) < 0;
}

/* Returns the command's end. If none can be made, the command writes straight to `to`. */
static int
open_stream(struct relay *relay, struct stream *stream)
{
	int ends[2] = {-1, terminal_open(&relay->terminal, stream->to)};

	/* What a failed write means is for the command to decide. */
	if (refuses_all(stream->to))
		return stream->to;
	if (ends[1] >= 0) {
		ends[0] = relay->terminal.master;
	} else if (isatty(stream->to) || pipe2(ends, O_CLOEXEC) < 0) {
		relay->log->error = EMFILE;
		return stream->to;
	}
	stream->from = ends[0];
	fcntl(stream->from, F_SETFL, O_NONBLOCK);
	return ends[1];
}

static int
start(struct relay *relay, char *const *argv, const struct signals *signals)
{
	bool shared = is_one_place(STDOUT_FILENO, STDERR_FILENO);
	int outputs[2], error;

	relay->errors = &relay->streams[shared ? 0 : 1];
	outputs[0] = open_stream(relay, &relay->streams[0]);
	outputs[1] = shared ? outputs[0] : open_stream(relay, relay->errors);
	relay->signals = signalfd(-1, &signals->taken, SFD_NONBLOCK | SFD_CLOEXEC);
	error = relay->signals < 0
	                ? errno
	                : child_start(&relay->child, argv, outputs, &relay->terminal, signals);
	for (size_t i = 0; i < (shared ? 1U : 2U); i++) {
		if (outputs[i] > STDERR_FILENO)
			close(outputs[i]);
	}
	return error;
}

/* What the command left running may go on writing, and must not die of a closed pipe. */
static void
leave_reader(int fd)
{
	char bytes[PIPE_BUF];

	if (fd < 0 || fork_quiet() != 0)
		return;
	setsid();
	dup2(fd, STDIN_FILENO);
	closefrom(STDERR_FILENO + 1);
	fcntl(STDIN_FILENO, F_SETFL, 0);
	sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
	while (read(STDIN_FILENO, bytes, sizeof(bytes)) > 0)
		continue;
	_exit(0);
}

static void
finish_streams(struct relay *relay)
{
	while ((relay->streams[0].from >= 0 || relay->streams[1].from >= 0) &&
	       stamped_elapsed(relay->log) < relay->ending.wall + LINGER)
		relay_once(relay);
	for (size_t i = 0; i < COUNT_OF(relay->streams); i++) {
		struct stream *stream = &relay->streams[i];

		/* A slow reader may have used up the time, with the command's last words unread. */
		for (int chunks = 0; chunks < MOST_LAST_CHUNKS && pass_output(relay, stream);)
			chunks++;
		stamped_end_stream(relay->log, &stream->line);
		leave_reader(stream->from);
	}
	while (relay->lookout.notices >= 0)
		read_notices(relay);
	print_notices(relay, true);
	if (relay->errors->mid_line)
		end_line(relay);
}

struct ending
relay_command(char *const *argv, const struct signals *signals, struct stamped_log *log,
              struct lookout lookout)
{
	struct relay relay = {
		.terminal = {.master = -1},
		.log = log,
		.lookout = lookout,
		.streams = {{-1, STDOUT_FILENO}, {-1, STDERR_FILENO}},
	};

	child_prepare(&relay.child);
	relay.ending.start_error = start(&relay, argv, signals);
	if (!relay.ending.start_error) {
		terminal_take(&relay.terminal);
		while (!relay.ended)
			relay_once(&relay);
		finish_streams(&relay);
	}
	terminal_restore(&relay.terminal);
	kill_and_reap(&relay.lookout.pid);
	child_release(&relay.child);
	buffer_free(&relay.notices);
	buffer_free(&relay.status);
	relay.ending.typed_interrupt = relay.terminal.interrupted;
	return relay.ending;
}
