/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Files, devices and pipes as a command's inputs and outputs; "-" is a standard stream.
 * A regular output is written aside, and takes the place of the old file only when committed.
 * Every failure is reported.
 */

#ifndef TESTSIG_IO_FILE_H
#define TESTSIG_IO_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#define MAX_OUTPUTS 2

/* All zeros is a file that is not in use. */
struct file {
	const char *role; /* "IN", "--pi-file" */
	const char *name; /* For messages. */
	bool is_open;
	bool is_output;
	bool is_standard; /* Standard input or output. */
	int fd;
	struct stat identity; /* Its folder's, if it does not exist yet. */
	bool exists;
	uint64_t size; /* Bytes to read, or room on a device; 0 if unknown. */
	uint64_t whole_size; /* When it was opened. */
	uint64_t written;
	/* For an output that is written aside: */
	char *target;
	char *aside; /* Its name beside the target. */
	bool is_aside_named;
	uint64_t allocated; /* By output_allocate(). */
};

/*
 * Notes a file that something else in this process reads or writes, such as a driver. From then on,
 * to open or reserve it again is refused if either use writes it.
 */
int file_reserve(const char *role, const char *path, bool is_output);
/* The same for standard output, which may still be opened as an output. */
int file_reserve_stdout(void);
void files_unreserve(void);

int input_open(struct file *file, const char *role, const char *path);

/* Gives fewer bytes than asked only at the end of the input. Fails if its size has changed. */
ssize_t input_read(struct file *file, void *buffer, size_t len);

/* That check alone, for the end of an input that is read in another way. */
int input_check_size(const struct file *file);

int output_open(struct file *file, const char *role, const char *path);

/* Makes a regular file no more readable than the sources, or warns. output_open() does this. */
void output_restrict(int fd, const char *name);

/* Refuses a device that is too small, before anything on it is overwritten. */
int output_check_room(const struct file *file, uint64_t len);

/* Before the first write: sets room aside, if that helps. Only a write reports a full disk. */
void output_allocate(struct file *file, uint64_t len);

/* Also starts the write-back of what has gathered, so that little is left for the commit. */
int output_write(struct file *file, const void *buffer, size_t len);

/* Syncs and closes all outputs among the files, and only then puts them in place. */
int outputs_commit(struct file *files, size_t count);

/* Refuses two that are the same file, by any name, and an output that overlaps another file. */
int files_check_distinct(const struct file *files, size_t count);

/* An output that was not committed is discarded. */
void file_close(struct file *file);

/* Between file.c and output.c. */
int file_adopt(struct file *file, int fd);
int file_check_reserved(const struct file *file);
bool file_should_retry(const struct file *file);
bool file_same_identity(const struct stat *a, const struct stat *b);
void output_discard(struct file *file);

#endif
