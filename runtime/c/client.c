// The program's end of the socket. `src/client.rs` describes the messages.

enum Order { RETURN, READ, READ_STRING, WRITE, CALL, MAP, RELEASE, PRINT, MERGE };

static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int server = -1, has_failed, is_in_callback;

// A program registers its kernels before `main`. That waits here until it really uses the GPU, so it
// can still fork, and needs no server to print its usage.
static Message *deferred, **deferred_end = &deferred;

static void fail(const char *what) {
  if (errno == EFAULT) {
    fprintf(stderr, "heddle: a CUDA call was given a bad pointer to the host's memory\n");
    raise(SIGSEGV);
  }
  if (!has_failed) fprintf(stderr, "heddle: %s: %s\n", what, strerror(errno));
  has_failed = 1;
}

static void transmit(const void *bytes, size_t length) {
  while (length && !has_failed) {
    ssize_t done = send(server, bytes, length, MSG_NOSIGNAL);
    if (done >= 0) bytes = (const char *)bytes + done, length -= done;
    else if (errno != EINTR) fail("the simulator has gone");
  }
}

static void receive(void *bytes, size_t length) {
  while (length && !has_failed) {
    errno = ECONNRESET;
    ssize_t done = recv(server, bytes, length, MSG_WAITALL);
    if (done > 0) bytes = (char *)bytes + done, length -= done;
    else if (errno != EINTR) fail("the simulator has gone");
  }
}

static void print(size_t length) {
  for (char text[4096]; length && !has_failed;) {
    size_t piece = length < sizeof text ? length : sizeof text;
    receive(text, piece);
    fwrite(text, 1, piece, stdout);
    length -= piece;
  }
}

static void merge(volatile char *to, size_t length) {
  char both[2 * 4096];
  receive(both, 2 * length);
  for (size_t at = 0; at < length && !has_failed; at++)
    if (both[at] != both[length + at]) to[at] = both[length + at];
}

// Makes a call, and obeys the server until it returns.
static int exchange(const Message *message) {
  char packet[16 + 128 + sizeof message->words];
  uint64_t lengths[2] = {strlen(message->name), 8 * message->count}, page = sysconf(_SC_PAGESIZE);
  char *end = mempcpy(mempcpy(mempcpy(packet, lengths, 16), message->name, lengths[0]), message->words, lengths[1]);
  transmit(packet, end - packet);
  for (uint64_t order[5];;) {
    receive(order, sizeof order);
    if (has_failed) return cudaErrorUnknown;
    uint64_t address = order[1], length = order[2], first = address & -page, next = (address + page - 1) & -page;
    switch (order[0]) {
      case RETURN: return order[1];
      case READ_STRING: length = strlen((char *)address), transmit(&length, 8); // And then as for READ.
      case READ: transmit((void *)address, length); break;
      case WRITE: receive((void *)address, length); break;
      case CALL:
        is_in_callback = 1;
        ((void (*)(uint64_t, uint64_t, uint64_t))address)(order[2], order[3], order[4]);
        is_in_callback = 0;
        transmit(order, 8);
        break;
      case MAP:
        if (mprotect((void *)first, address + length - first, PROT_READ | PROT_WRITE)) fail("cannot map host memory");
        break;
      case RELEASE:
        if (address + length > next) madvise((void *)next, (address + length - next) & -page, MADV_DONTNEED);
        break;
      case MERGE: merge((char *)address, length); break;
      case PRINT: print(order[1]); break;
    }
  }
}

// Starts `heddle serve` as nobody's child, in a session of its own. It ends when the socket closes.
static int start_server(void) {
  int ends[2];
  if (access(HEDDLE_PROGRAM, X_OK) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return -1;
  pid_t child = fork();
  if (child == 0) {
    if (fork() == 0 && setsid() >= 0 && dup2(ends[1], 0) == 0 && dup2(open("/dev/null", O_WRONLY), 1) == 1)
      execl(HEDDLE_PROGRAM, "heddle", "serve", (char *)0);
    _exit(0);
  }
  close(ends[1]);
  waitpid(child, 0, 0);
  return ends[0];
}

static int connect_to(const char *path) {
  struct sockaddr_un address = {AF_UNIX};
  strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return connect(connection, (struct sockaddr *)&address, sizeof address) ? -1 : connection;
}

// As with CUDA, a process that has used the GPU cannot hand it on by forking.
static void leave_in_child(void) {
  close(server);
  turn = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  has_failed = 1;
}

static void open_connection(void) {
  const char *path = getenv(HEDDLE_SOCKET_VARIABLE);
  server = path ? connect_to(path) : start_server();
  if (server < 0) return fail(path ? "cannot reach `heddle exec`" : "cannot start " HEDDLE_PROGRAM);
  pthread_atfork(0, 0, leave_in_child);
  // Device pointers lie in 4 GiB of addresses that nothing else has, and that start on a multiple of that.
  char *room = mmap(0, 2ull << 32, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return fail("cannot reserve addresses for device memory");
  uint64_t base = ((uint64_t)room | 0xffffffff) + 1;
  transmit(&base, 8);
  for (Message *message; (message = deferred); free(message)) exchange(message), deferred = message->next;
}

static int forward(const Message *message) {
  pthread_mutex_lock(&turn);
  if (server < 0 && !has_failed) open_connection();
  int status = has_failed ? cudaErrorInitializationError : is_in_callback ? cudaErrorNotPermitted : exchange(message);
  pthread_mutex_unlock(&turn);
  return status;
}

static int defer(const Message *message) {
  pthread_mutex_lock(&turn);
  if (server >= 0) {
    forward(message);
  } else if ((*deferred_end = malloc(sizeof *message))) {
    **deferred_end = *message;
    deferred_end = &(*deferred_end)->next;
  }
  pthread_mutex_unlock(&turn);
  return 0;
}

// Drops the registrations of a library that is unloaded before the GPU is used.
static void forget_deferred(void *module) {
  pthread_mutex_lock(&turn);
  for (deferred_end = &deferred; *deferred_end;) {
    Message *message = *deferred_end;
    if (message->words[0] == (uint64_t)module) *deferred_end = message->next, free(message);
    else deferred_end = &message->next;
  }
  pthread_mutex_unlock(&turn);
}
