/* Whole files and folders. Errors name the path. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

struct mapping {
    const unsigned char *data;
    size_t size;
};

bool file_map(const char *path, struct mapping *mapping, struct error *error);
void file_unmap(struct mapping *mapping);
/* Lets go of the memory behind a part of a mapping. Reading it again still works. */
void mapping_release(const void *part, size_t size);
/* Reads a byte of each page, so that later reads do not fault. */
void mapping_touch(const void *part, size_t size);

bool file_exists(const char *path);
bool is_folder(const char *path);

/* Appends all that is left to read, and refuses more than `limit` bytes. */
bool fd_read_all(int fd, const char *name, size_t limit, struct buf *out, struct error *error);
bool fd_write_all(int fd, const void *bytes, size_t length);
bool file_read(const char *path, size_t limit, struct buf *out, struct error *error);

/* Text as editors save it (a BOM, UTF-16, Windows-1252, CR or CRLF) as clean text with LF. */
char *text_from_bytes(const char *bytes, size_t length);
char *file_read_text(const char *path, size_t limit, struct error *error);

/* Replaces the file in one step, so that a crash leaves the old one or the new one. */
bool file_write(const char *path, const char *text, mode_t mode, struct error *error);
/* Creates the folders that lead to the file. */
bool make_parents(const char *path, mode_t mode, struct error *error);
/* Adds the folder's entries, sorted and without hidden ones. A missing folder has none. */
void folder_list(const char *path, struct strings *names);
