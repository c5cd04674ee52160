// The calls that clang puts in a program: to register its kernels, and for `<<< >>>`.

// Clang has a file register its kernels only after its static constructors, which may already use them. So
// every file of a program or a library is registered from here first. Then its `__managed__` variables get their values.
void __heddleStart(void (**registrar)(void), void (**end)(void), const char *managed, const char *managed_end) {
  int is_first = 0;
  for (; registrar < end; *registrar++ = 0)
    if (*registrar) (*registrar)(), is_first = 1;
  if (is_first && managed != managed_end) heddleManaged(managed, managed_end);
}

// The registered modules, as a search tree, and whether the one in hand is there already.
static void *modules;
static int is_repeat;

static int by_address(const void *one, const void *other) { return (one > other) - (one < other); }

void **__cudaRegisterFatBinary(void *wrapper) {
  is_repeat = tfind(wrapper, &modules, by_address) != 0;
  if (!is_repeat) tsearch(wrapper, &modules, by_address), heddleRegisterModule(wrapper);
  return wrapper;
}

void __cudaRegisterFunction(void **module, const char *stub, char *unused, const char *name) {
  if (!is_repeat) heddleRegisterFunction(module, stub, name);
}

void __cudaRegisterVar(void **module, char *stand_in, char *unused, const char *name) {
  if (!is_repeat) heddleRegisterVariable(module, stand_in, name);
}

// On the device, a reference is a variable that holds its descriptor.
void __cudaRegisterTexture(void **module, char *stand_in, char *unused, const char *name) { __cudaRegisterVar(module, stand_in, unused, name); }

void __cudaRegisterSurface(void **module, char *stand_in, char *unused, const char *name) { __cudaRegisterVar(module, stand_in, unused, name); }

void __cudaRegisterFatBinaryEnd(void **module) {}

void __cudaUnregisterFatBinary(void **module) {
  tdelete(module, &modules, by_address);
  forget_deferred(module);
}

// A launch's arguments may themselves launch kernels, so the configurations form a stack.
static __thread struct { dim3 grid, block; size_t shared; void *stream; } configurations[16];
static __thread unsigned depth;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream) {
  configurations[depth++ % 16] = (__typeof__(*configurations)){grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
  __auto_type top = configurations[--depth % 16];
  *grid = top.grid, *block = top.block, *shared = top.shared, *stream = top.stream;
  return cudaSuccess;
}
