// Starts programs from argument lists.

#include "Subprocess.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration)

using namespace witness;
using llvm::sys::RetryAfterSignal;

bool Ending::wasInterrupted() const {
  return WIFSIGNALED(status) &&
         llvm::is_contained({SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGXCPU},
                            WTERMSIG(status));
}

std::string Ending::describe() const {
  if (WIFSIGNALED(status))
    return llvm::formatv("crashed ({0})", strsignal(WTERMSIG(status)));
  return llvm::formatv("exited with status {0}", WEXITSTATUS(status));
}

Strings witness::currentEnvironment() {
  Strings variables;
  for (char **variable = environ; *variable; ++variable)
    variables.emplace_back(*variable);
  return variables;
}

static std::vector<char *> toPointers(Strings &strings) {
  std::vector<char *> pointers;
  for (std::string &string : strings)
    pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

static Ending waitFor(pid_t id) {
  Ending ending;
  RetryAfterSignal(-1, waitpid, id, &ending.status, 0);
  return ending;
}

namespace {
/// Sets up one process and starts it.
class Launcher {
public:
  Launcher() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
  }
  ~Launcher() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    for (int end : llvm::concat<int>(remoteEnds, localEnds))
      close(end);
  }

  void silence(int descriptor) {
    posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR,
                                     0);
  }

  void sendOutputTo(const std::string &file) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, file.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }

  /// Gives our end of a pipe or a socket whose other end is the process's
  /// `descriptor`. It is ours to close once the process has started.
  int connect(int descriptor, bool isSocket) {
    int ends[2];
    if (isSocket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) {
      error = errno;
      return -1;
    }
    // Low numbers could be those that the process is about to get.
    for (int &end : ends) {
      int moved = fcntl(end, F_DUPFD_CLOEXEC, Coprocess::remoteSocket + 1);
      error = moved < 0 ? errno : error;
      close(std::exchange(end, moved));
    }
    posix_spawn_file_actions_adddup2(&actions, ends[1], descriptor);
    remoteEnds.push_back(ends[1]);
    return localEnds.emplace_back(ends[0]);
  }

  absl::StatusOr<pid_t> start(const Invocation &invocation, short flags = 0);

private:
  /// Keeps another thread's process from inheriting a descriptor just made.
  static inline std::mutex mutex;
  std::lock_guard<std::mutex> lock{mutex};
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  SmallVector<int, 2> localEnds, remoteEnds;
  int error = 0;
};
} // namespace

absl::StatusOr<pid_t> Launcher::start(const Invocation &invocation,
                                      short flags) {
  Strings arguments = invocation.arguments, variables = currentEnvironment();
  const std::string &program = invocation.arguments.front();
  if (!invocation.alias.empty())
    arguments.front() = invocation.alias;
  for (const std::string &setting : invocation.environment) {
    llvm::erase_if(variables, [&](StringRef variable) {
      return variable.split('=').first == StringRef(setting).split('=').first;
    });
    variables.push_back(setting);
  }
  if (!invocation.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, invocation.folder.c_str());
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, flags | POSIX_SPAWN_SETSIGDEF);

  pid_t id = 0;
  if (!error)
    error =
        posix_spawn(&id, program.c_str(), &actions, &attributes,
                    toPointers(arguments).data(), toPointers(variables).data());
  if (error)
    return absl::UnavailableError("cannot start '" + program +
                                  "': " + llvm::sys::StrError(error));
  localEnds.clear();
  return id;
}

static absl::StatusOr<Outcome> captureOutcome(const Invocation &invocation) {
  pollfd pipes[2];
  absl::StatusOr<pid_t> id;
  {
    Launcher launcher;
    pipes[0] = {launcher.connect(STDOUT_FILENO, /*isSocket=*/false), POLLIN};
    pipes[1] = {launcher.connect(STDERR_FILENO, /*isSocket=*/false), POLLIN};
    launcher.silence(STDIN_FILENO);
    id = launcher.start(invocation);
  }
  if (!id.ok())
    return id.status();

  Outcome outcome;
  std::string *texts[] = {&outcome.output, &outcome.errors};
  std::vector<char> chunk(1 << 16);
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
    RetryAfterSignal(-1, poll, &pipes[0], 2, -1);
    for (auto [pipe, text] : llvm::zip(pipes, texts)) {
      if (!pipe.revents)
        continue;
      ssize_t count =
          RetryAfterSignal(-1, read, pipe.fd, chunk.data(), chunk.size());
      if (count > 0)
        text->append(chunk.data(), count);
      else
        close(std::exchange(pipe.fd, -1));
    }
  }
  outcome.ending = waitFor(*id);
  return outcome;
}

absl::StatusOr<Outcome> witness::runProgram(const Invocation &invocation) {
  namespace fs = llvm::sys::fs;
  llvm::SmallString<128> folder;
  if (!invocation.hasOwnTemporaryFolder ||
      fs::createUniqueDirectory("witness-opt", folder))
    return captureOutcome(invocation);
  std::ignore = fs::make_absolute(folder);
  Invocation confined = invocation;
  confined.environment.push_back(("TMPDIR=" + folder).str());
  absl::StatusOr<Outcome> outcome = captureOutcome(confined);
  std::ignore = fs::remove_directories(folder);
  return outcome;
}

/// Leaves the process to be waited for, so that its id stays taken.
static bool hasEnded(pid_t id) {
  siginfo_t info{};
  return RetryAfterSignal(-1, waitid, P_PID, id, &info,
                          WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

static Ending killGroup(pid_t id) {
  kill(-id, SIGKILL);
  // It may have left its group.
  kill(id, SIGKILL);
  return waitFor(id);
}

absl::StatusOr<std::optional<Ending>>
witness::runWhile(const Invocation &invocation, const std::string &log,
                  function_ref<bool()> mayGoOn) {
  absl::StatusOr<pid_t> id;
  {
    Launcher launcher;
    launcher.silence(STDIN_FILENO);
    launcher.sendOutputTo(log);
    id = launcher.start(invocation, POSIX_SPAWN_SETPGROUP);
  }
  if (!id.ok())
    return id.status();
  // POSIX cannot wait with a time limit. The pauses add a tenth at most.
  bool isOver = false;
  for (useconds_t waited = 0; !(isOver = hasEnded(*id)) && mayGoOn();) {
    useconds_t pause = 100 + waited / 10;
    usleep(pause);
    waited = std::min<useconds_t>(waited + pause, 200'000);
  }
  Ending ending = killGroup(*id);
  return isOver ? std::optional(ending) : std::nullopt;
}

absl::Status Coprocess::start(const Invocation &invocation) {
  assert(!id && "the process is running");
  Launcher launcher;
  int end = launcher.connect(remoteSocket, /*isSocket=*/true);
  for (int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    launcher.silence(descriptor);
  absl::StatusOr<pid_t> started =
      launcher.start(invocation, POSIX_SPAWN_SETPGROUP);
  if (started.ok())
    std::tie(id, localSocket) = std::pair(*started, end);
  return started.status();
}

Ending Coprocess::stop() {
  if (!id)
    return {};
  Ending ending = killGroup(std::exchange(id, 0));
  close(std::exchange(localSocket, -1));
  return ending;
}
