#include "client/live/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool
in_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

int
terminal_open(struct terminal *terminal, int outer)
{
	struct termios modes;
	int master, slave;

	if (tcgetattr(outer, &modes) < 0)
		return -1;
	terminal->modes = modes;
	/* Left to the real terminal, unless that is made raw. */
	if (outer != STDOUT_FILENO || !in_foreground())
		modes.c_oflag &= ~(tcflag_t)OPOST;
	if (openpty(&master, &slave, NULL, &modes, NULL) < 0)
		return -1;
	fcntl(master, F_SETFD, FD_CLOEXEC);
	fcntl(slave, F_SETFD, FD_CLOEXEC);
	terminal->outer = outer;
	terminal->master = master;
	terminal->whole = outer == STDOUT_FILENO && in_foreground();
	terminal_copy_size(terminal);
	return slave;
}

void
terminal_copy_size(const struct terminal *terminal)
{
	struct winsize size;

	if (terminal->master >= 0 && ioctl(terminal->outer, TIOCGWINSZ, &size) == 0)
		ioctl(terminal->master, TIOCSWINSZ, &size);
}

size_t
terminal_width(int fd)
{
	struct winsize size;

	return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void
terminal_take(struct terminal *terminal)
{
	struct termios raw = terminal->modes;

	if (!terminal->whole || terminal->raw || !in_foreground())
		return;
	cfmakeraw(&raw);
	terminal->raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
	terminal_copy_size(terminal);
}

void
terminal_restore(struct terminal *terminal)
{
	if (terminal->raw && in_foreground())
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal->modes);
	terminal->raw = false;
}

bool
terminal_read_keys(struct terminal *terminal)
{
	ssize_t len = read(STDIN_FILENO, terminal->keys, sizeof(terminal->keys));

	if (len <= 0)
		return len < 0 && errno == EAGAIN;
	terminal->unsent = (struct str){terminal->keys, (size_t)len};
	if (memchr(terminal->keys, terminal->modes.c_cc[VINTR], (size_t)len))
		terminal->interrupted = true;
	return true;
}

void
terminal_send_keys(struct terminal *terminal)
{
	struct str keys = terminal->unsent;
	ssize_t len = keys.len ? write(terminal->master, keys.data, keys.len) : 0;

	if (len >= 0 || errno != EAGAIN)
		terminal->unsent = str_skip(keys, len < 0 ? keys.len : (size_t)len);
}

bool
terminal_is_plain(const struct terminal *terminal)
{
	struct termios modes;

	return terminal->raw && tcgetattr(terminal->master, &modes) == 0 &&
	       (modes.c_lflag & ICANON) && (modes.c_lflag & ECHO);
}
