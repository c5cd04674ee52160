// What the parts of the C library share. It is built as one file, with the generated entry points last.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda.h"
#include "cuda_runtime_api.h"
#undef cuGetProcAddress

// Where a piece of work goes.
typedef struct {
  enum { TO_STREAM, TO_NEW_NODE, TO_NODE, TO_EXECUTABLE_NODE, WHOLE_WORD = -1ul } how;
  // The stream, the graph or the executable graph.
  void *owner;
  // The node, or where to store a new one's handle.
  void *node;
  const cudaGraphNode_t *follows;
  size_t count;
} Target;

#define IN_STREAM(stream) ((Target){TO_STREAM, stream})
#define NEW_NODE ((Target){TO_NEW_NODE, graph, node, follows, count})
#define EXECUTABLE_NODE ((Target){TO_EXECUTABLE_NODE, executable, node})

typedef struct {
  char *pointer;
  size_t pitch, slice_pitch;
} Rows;

// All that a texture's descriptor says. `src/session/textures.rs` reads it as words.
typedef struct {
  const void *memory;
  // In texels, and in bytes. A texture with no pitch is plain memory, and is cut short at the end of its allocation.
  size_t size[3], pitch;
  size_t channel_bytes, channels, kind;
  size_t addressing[3], filter, read_mode, is_normalised;
  double border[4];
} Texture;

// A call's name, and its arguments, each padded to whole words.
typedef struct Message {
  struct Message *next;
  const char *name;
  uint64_t count, words[24];
} Message;

#define ADD(message, value) \
  (memcpy(&(message).words[(message).count], &(value), sizeof(value)), (message).count += (sizeof(value) + 7) / 8)

// Returns from a function if a call fails.
#define TRY(call)                  \
  do {                             \
    int failure_ = (call);         \
    if (failure_) return failure_; \
  } while (0)

#include "heddle-internal-calls.h"
