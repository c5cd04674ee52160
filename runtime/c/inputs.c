// Logs what a program, and each process that it starts, depends on. A sweep preloads it.
//
// An entry is a letter, a name and a zero byte: R for a file that is read, W for one that is written from
// its start, and E for a variable of the environment.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *find_variable(const char *name) {
  size_t length = strlen(name);
  for (char **entry = environ; entry && *entry; entry++)
    if (!strncmp(*entry, name, length) && (*entry)[length] == '=') return *entry + length + 1;
  return NULL;
}

// One write appends the whole entry, so those of several processes do not mix.
static void append(char kind, const char *folder, const char *name) {
  const char *log = find_variable("HEDDLE_INPUTS_LOG");
  char entry[2 * PATH_MAX];
  int before = errno, length = snprintf(entry, sizeof entry, "%c%s%s%s", kind, folder, *folder ? "/" : "", name);
  long file = log && length < (int)sizeof entry ? syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (file >= 0) syscall(SYS_write, file, entry, length + 1), syscall(SYS_close, file);
  errno = before;
}

// A relative `path` starts from the folder `from`. Links are kept, since one may be pointed elsewhere.
static void append_file(char kind, int from, const char *path) {
  char link[32] = "/proc/self/cwd", folder[PATH_MAX] = "";
  if (from != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", from);
  if (path && *path && (*path == '/' || readlink(link, folder, sizeof folder - 1) > 0)) append(kind, folder, path);
}

static int append_library(struct dl_phdr_info *library, size_t size, void *data) {
  append_file('R', AT_FDCWD, library->dlpi_name);
  return 0;
}

__attribute__((constructor)) static void append_code(void) {
  append_file('R', AT_FDCWD, (const char *)getauxval(AT_EXECFN));
  dl_iterate_phdr(append_library, NULL);
}

char *getenv(const char *name) {
  append('E', "", name);
  return find_variable(name);
}

// A file that is missing is logged too, since the program may do otherwise once it is there.
static int open_file(int from, const char *path, int flags, mode_t mode) {
  int is_new = flags & (O_TRUNC | O_EXCL) || (flags & O_ACCMODE) == O_WRONLY;
  append_file(is_new ? 'W' : 'R', from, path);
  return syscall(SYS_openat, from, path, flags | O_LARGEFILE, mode);
}

#define OPEN(name, from, ...)                                                                      \
  int name(__VA_ARGS__ const char *path, int flags, ...) {                                         \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                                                                  \
    return open_file(from, path, flags, mode);                                                     \
  }                                                                                                \
  int __##name##_2(__VA_ARGS__ const char *path, int flags) { return open_file(from, path, flags, 0); }
OPEN(open, AT_FDCWD, )
OPEN(open64, AT_FDCWD, )
OPEN(openat, from, int from, )
OPEN(openat64, from, int from, )

#define FOPEN(suffix)                                                                                   \
  FILE *fopen##suffix(const char *path, const char *mode) {                                             \
    append_file(*mode == 'r' ? 'R' : 'W', AT_FDCWD, path);                                              \
    return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen" #suffix))(path, mode);    \
  }                                                                                                     \
  FILE *freopen##suffix(const char *path, const char *mode, FILE *stream) {                             \
    append_file(*mode == 'r' ? 'R' : 'W', AT_FDCWD, path);                                              \
    return ((FILE * (*)(const char *, const char *, FILE *)) dlsym(RTLD_NEXT, "freopen" #suffix))(path, mode, stream); \
  }
FOPEN()
FOPEN(64)
