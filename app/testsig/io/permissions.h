/* SPDX-License-Identifier: BSD-3-Clause */

/* Who may read an output: nobody who could not read all of its sources. */

#ifndef TESTSIG_IO_PERMISSIONS_H
#define TESTSIG_IO_PERMISSIONS_H

#include <stdbool.h>
#include <sys/stat.h>

/* Before any output is opened. "-" is standard input, and NULL is no source. */
void permissions_add_source(const char *path);

/* For a file made with mode 0600: what any new file in the folder gets, as the sources allow. */
void permissions_set_new(int fd, const char *folder);

/* For a file made with mode 0600: those of the file that it replaces, as the sources allow. */
void permissions_set_like(int fd, const char *old_path, const struct stat *old);

/* Takes away from a regular file what the sources do not allow. False if some of it stays. */
bool permissions_restrict(int fd);

#endif
