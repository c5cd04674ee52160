// What the test programs share. The expected errors are those of CUDA's documentation.
#include <stdio.h>
#include <stdlib.h>

#define GIVES(call, wanted)                                                                      \
  do {                                                                                           \
    long long given_ = (call);                                                                    \
    if (given_ != (long long)(wanted)) {                                                          \
      printf("%s:%d: %s is %lld, not %s\n", __FILE__, __LINE__, #call, given_, #wanted), exit(1); \
    }                                                                                            \
  } while (0)
#define OK(call) GIVES(call, 0)
#define INVALID(call) GIVES(call, 1)
#define BAD_HANDLE(call) GIVES(call, 400)
#define BAD_DEVICE(call) GIVES(call, 101)
#define HOLDS(condition) GIVES(!!(condition), 1)
