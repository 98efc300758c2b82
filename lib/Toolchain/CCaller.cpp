// Calls a wrapper, here or in the child process of CServer.c.

#include "CFunction.h"
#include "Subprocess.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/socket.h>

using namespace witness;
using llvm::sys::RetryAfterSignal;

namespace {
/// Each of these is followed by the arguments.
struct alignas(CValue) RequestHeader {
  uint32_t size, count;
  uint8_t pointeeSizes[maxCParameters];
};
struct ReplyHeader {
  char error[240];
  CValue result;
};
} // namespace

class CCaller::Child {
public:
  absl::Status start(const std::string &server,
                     std::chrono::milliseconds timeLimit);
  absl::StatusOr<CValue> call(const CFunction &function,
                              llvm::MutableArrayRef<CValue> arguments,
                              std::chrono::milliseconds timeLimit);

private:
  void encode(const CFunction &function, ArrayRef<CValue> arguments);

  Coprocess process;
  std::string message;
};

absl::Status CCaller::Child::start(const std::string &server,
                                   std::chrono::milliseconds timeLimit) {
  if (absl::Status status = process.start({{server}}); !status.ok())
    return status;
  timeval limit{time_t(timeLimit.count() / 1000),
                suseconds_t(timeLimit.count() % 1000 * 1000)};
  setsockopt(process.socket(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
  return absl::OkStatus();
}

void CCaller::Child::encode(const CFunction &function,
                            ArrayRef<CValue> arguments) {
  message.assign(sizeof(RequestHeader), 0);
  message.append(reinterpret_cast<const char *>(arguments.begin()),
                 reinterpret_cast<const char *>(arguments.end()));
  const CDeclaration &declaration = function.declaration;
  for (StringRef text :
       {StringRef(function.library), StringRef(function.wrapper),
        function.isExternal ? StringRef(declaration.name) : ""})
    message.append(text).push_back(0);
  RequestHeader header{uint32_t(message.size()), uint32_t(arguments.size())};
  for (auto [size, parameter] :
       llvm::zip(header.pointeeSizes, declaration.parameters))
    size = parameter.isPointer ? infoOf(parameter.type).size : 0;
  std::memcpy(message.data(), &header, sizeof(header));
}

absl::StatusOr<CValue>
CCaller::Child::call(const CFunction &function,
                     llvm::MutableArrayRef<CValue> arguments,
                     std::chrono::milliseconds timeLimit) {
  auto describe = [&](const std::string &event) {
    return "the C function '" + function.declaration.name + "' " + event;
  };
  encode(function, arguments);
  // If the process is gone, reading says so.
  RetryAfterSignal(-1, send, process.socket(), message.data(), message.size(),
                   MSG_NOSIGNAL);
  message.resize(sizeof(ReplyHeader) + arguments.size() * sizeof(CValue));
  for (size_t have = 0; have < message.size();) {
    ssize_t count = RetryAfterSignal(-1, recv, process.socket(), &message[have],
                                     message.size() - have, 0);
    if (count < 0 && errno == EAGAIN)
      return absl::AbortedError(describe(
          llvm::formatv("did not return within {0} ms", timeLimit.count())));
    if (count <= 0)
      return absl::AbortedError(describe(process.stop().describe()));
    have += count;
  }

  ReplyHeader reply;
  std::memcpy(&reply, message.data(), sizeof(reply));
  if (reply.error[0])
    return absl::NotFoundError(
        describe({reply.error, strnlen(reply.error, sizeof(reply.error))}) +
        (function.targetError.empty() ? "" : "; " + function.targetError));
  for (auto [index, parameter] :
       llvm::enumerate(function.declaration.parameters))
    if (parameter.isPointer)
      std::memcpy(&arguments[index],
                  &message[sizeof(reply) + index * sizeof(CValue)],
                  sizeof(CValue));
  return reply.result;
}

bool witness::runsInProcess(const CFunction &function) {
  return function.direct;
}

CCaller::CCaller(std::chrono::milliseconds timeLimit) : timeLimit(timeLimit) {
  assert(timeLimit.count() > 0 && "a socket takes zero for no limit");
}
CCaller::~CCaller() = default;

void CCaller::reset() { child.reset(); }

absl::StatusOr<CValue> CCaller::call(const CFunction &function,
                                     llvm::MutableArrayRef<CValue> arguments) {
  assert(arguments.size() == function.declaration.parameters.size() &&
         "a value for each parameter");
  if (function.direct) {
    void *p[maxCPointers] = {}, **next = p;
    for (auto [parameter, argument] :
         llvm::zip(function.declaration.parameters, arguments))
      if (parameter.isPointer)
        *next++ = &argument;
    CValue result;
    function.direct(arguments.data(), &result, p[0], p[1], p[2], p[3], p[4],
                    p[5], p[6], p[7]);
    return result;
  }

  if (!child) {
    auto started = std::make_unique<Child>();
    if (absl::Status status = started->start(function.server, timeLimit);
        !status.ok())
      return status;
    child = std::move(started);
  }
  absl::StatusOr<CValue> result = child->call(function, arguments, timeLimit);
  if (absl::IsAborted(result.status()))
    reset();
  return result;
}
