// What the runtime's headers and the driver's share.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct CUuuid_st { char bytes[16]; };

#ifdef __cplusplus
#define HEDDLE_DEFAULT(value) = value
#else
#define HEDDLE_DEFAULT(value)
#endif

// The parameters of a call that is not supported.
#if defined(__cplusplus) || __STDC_VERSION__ > 201710
#define HEDDLE_ANY_ARGUMENTS ...
#else
#define HEDDLE_ANY_ARGUMENTS
#endif
