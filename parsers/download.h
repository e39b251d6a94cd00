/*
 * GitHub's download of a run's logs. It has a file for each job, a folder for each with a file for
 * each step, or both:
 *     0_deploy.txt     deploy/1_Set up job.txt     deploy/2_Checkout.txt
 */
#pragma once

#include "core/base/buffer.h"
#include "parsers/input/lines.h"
#include "parsers/input/unpack.h"

/* The step in a GitHub job's log that is its wait for a runner. */
#define QUEUE_STEP "Wait for a runner"

/* Zero it to start. */
struct download {
	VEC(struct step_file) steps;
	struct map whole_jobs; /* by the folder that their steps would be in */
	struct buffer text;    /* of all the steps */
	size_t held;           /* of that; the rest is of the file in hand */
	struct source tapped;
	bool keeping;
};

/* Takes the "2_" off the name of a file. */
bool download_take_number(struct str *name);
/* "deploy" for "logs/0_deploy.txt"; empty for a name of another form. */
struct str download_job_name(const char *path);
/* "logs/deploy" for "logs/0_deploy.txt"; the same. */
struct str download_job_folder(struct arena *arena, const char *path);

/* The source to open the file's lines on, before download_hold. */
struct source download_tap(struct download *download, const struct input_file *file);
/* 1 if the file may be a step's, and is now held; 0 if it is left unread; -1 on an error. */
int download_hold(struct download *download, struct arena *arena, const struct input_file *file,
                  struct lines *lines, struct err *err);
/* Visits the steps of each job that has no file of its own as that file, and other files singly. */
int download_replay(struct download *download, struct unpacker *unpacker, struct err *err);
void download_close(struct download *download);
