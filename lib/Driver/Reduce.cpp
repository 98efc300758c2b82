// `witness-opt reduce`.

#include "Command.h"
#include "witness/Frontend/Minimize.h"
#include "witness/Toolchain/TestProgram.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>

using namespace witness;
namespace fs = llvm::sys::fs;
using Seconds = std::chrono::duration<double>;

namespace {
/// Tests run in process groups of their own, which no signal to us reaches. So
/// while this lives, signals are only noted; it passes them on when it ends.
class InterruptGuard {
public:
  InterruptGuard() {
    for (auto [number, handler] : llvm::zip(numbers, previous))
      if ((handler = std::signal(number, note)) == SIG_IGN)
        std::signal(number, SIG_IGN);
  }
  InterruptGuard(const InterruptGuard &) = delete;
  InterruptGuard &operator=(const InterruptGuard &) = delete;
  ~InterruptGuard() {
    for (auto [number, handler] : llvm::zip(numbers, previous))
      std::signal(number, handler);
    if (isInterrupted)
      std::raise(received);
  }

  static inline std::atomic<bool> isInterrupted = false;

private:
  static void note(int number) {
    received = number;
    isInterrupted = true;
  }

  static constexpr std::array numbers = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  static inline std::atomic<int> received = 0;
  std::array<void (*)(int), numbers.size()> previous{};
};

/// Gives candidates to the user's program, as files in a temporary folder.
class ProgramJudge {
public:
  /// Without a limit, it takes one from the time of the first test.
  ProgramJudge(TestProgram program, StringRef fileName,
               std::optional<Seconds> limit)
      : program(std::move(program)), fileName(fileName), limit(limit) {}
  ProgramJudge(const ProgramJudge &) = delete;
  ProgramJudge &operator=(const ProgramJudge &) = delete;
  ~ProgramJudge() {
    if (!folder.empty())
      std::ignore = fs::remove_directories(folder);
  }

  /// The first call must come alone, and is an error unless it passes.
  absl::StatusOr<bool> judge(StringRef text, unsigned thread);

  std::atomic<size_t> numTests = 0;

private:
  absl::StatusOr<std::optional<std::string>> run(StringRef text,
                                                 unsigned thread, Seconds time);
  std::string logOf(unsigned thread) const {
    return llvm::formatv("{0}/{1}.log", folder, thread);
  }

  TestProgram program;
  std::string fileName;
  std::optional<Seconds> limit;
  llvm::SmallString<128> folder;
};

class ReduceCommand final : public Command {
public:
  explicit ReduceCommand(cl::OptionCategory &category)
      : Command(category, "reduce",
                "Shrink a module while a test still exits with 0") {}

  ExitStatus run() override;

private:
  absl::Status reduce(Session &session, const Module &module,
                      ProgramJudge &judge);

  cl::list<std::string> inputs{cl::Positional, cl::OneOrMore, cl::desc("INPUT"),
                               cl::sub(subcommand), cl::cat(category)};
  InputFlags inputFlags{*this};
  cl::opt<std::string> output{"o",
                              cl::desc("Keep the best result so far here"),
                              cl::value_desc("file"),
                              cl::init("-"),
                              cl::sub(subcommand),
                              cl::cat(category)};
  cl::opt<std::string> test{
      "test",
      cl::Required,
      cl::desc("Gets a candidate's path, and exits with 0 to keep it"),
      cl::value_desc("program"),
      cl::sub(subcommand),
      cl::cat(category)};
  cl::list<std::string> testArguments{
      "test-arg", cl::desc("Give the test this argument before the path"),
      cl::value_desc("argument"), cl::sub(subcommand), cl::cat(category)};
  cl::opt<double> timeout{
      "timeout",
      cl::desc("The time limit of a test (default: 10 times what the input "
               "takes, and at least 3)"),
      cl::value_desc("seconds"), cl::sub(subcommand), cl::cat(category)};
};
} // namespace

static absl::Status writeText(StringRef path, StringRef text) {
  return writeFile(path, [&](raw_ostream &os) {
    os << text;
    return absl::OkStatus();
  });
}

absl::StatusOr<std::optional<std::string>>
ProgramJudge::run(StringRef text, unsigned thread, Seconds time) {
  std::string own = llvm::formatv("{0}/{1}", folder, thread),
              file = own + "/" + fileName;
  if (std::error_code error = fs::create_directories(own))
    return fileError("create", own, error);
  if (absl::Status status = writeText(file, text); !status.ok())
    return status;
  ++numTests;
  return program.run(file, logOf(thread), time, InterruptGuard::isInterrupted);
}

absl::StatusOr<bool> ProgramJudge::judge(StringRef text, unsigned thread) {
  bool isFirst = folder.empty();
  if (isFirst)
    if (std::error_code error =
            fs::createUniqueDirectory("witness-opt-reduce", folder))
      return fileError("create", std::exchange(folder, {}), error);

  constexpr Seconds firstLimit(300), leastLimit(3);
  auto start = std::chrono::steady_clock::now();
  absl::StatusOr<std::optional<std::string>> failure =
      run(text, thread, limit.value_or(firstLimit));
  if (!failure.ok())
    return failure.status();
  if (!isFirst)
    return !*failure;
  if (!limit)
    limit = std::max<Seconds>(leastLimit,
                              10 * (std::chrono::steady_clock::now() - start));
  if (!*failure)
    return true;

  constexpr size_t bytesShown = 2000;
  if (auto log = readInput(logOf(thread)); log.ok())
    for (StringRef rest = (*log)->getBuffer().take_back(bytesShown);
         !rest.empty(); rest = rest.split('\n').second)
      llvm::errs() << makePrintable(rest.split('\n').first) << '\n';
  return absl::FailedPreconditionError(
      "the input does not pass the test: '" + program.arguments.front() + "' " +
      **failure + ", and must exit with 0 for what is to be kept");
}

absl::Status ReduceCommand::reduce(Session &session, const Module &module,
                                   ProgramJudge &judge) {
  const SessionOptions &options = session.options;
  bool savesEach = isReplacedInOneStep(output);
  std::string best;
  size_t numLinesBefore = 0, numLines = 0;
  auto onProgress = [&](const Candidate &candidate,
                        const MinimizeProgress &progress) {
    best = candidate.text;
    numLines = progress.numLines;
    if (progress.step.empty())
      numLinesBefore = numLines;
    absl::Status status =
        savesEach ? writeText(output, best) : absl::OkStatus();
    if (status.ok())
      llvm::errs() << llvm::formatv(
          "test {0}: {1} lines, {2}\n", progress.numTests, numLines,
          progress.step.empty() ? "the input" : progress.step);
    return status;
  };
  std::vector<const Module *> imports = session.searchPath.typeInformation();
  absl::Status status =
      minimize(module,
               [&](const Candidate &candidate, unsigned thread) {
                 return judge.judge(candidate.text, thread);
               },
               {.verify = {.imports = imports,
                           .strict = options.strict,
                           .allowUnknownInstructions =
                               options.allowUnknownInstructions},
                .keepsValid = !options.noVerify,
                .threads = options.threads,
                .onProgress = onProgress})
          .status();
  bool hasResult =
      status.ok() || (InterruptGuard::isInterrupted && numLinesBefore);
  if (hasResult && !savesEach)
    status.Update(writeText(output, best));
  if (hasResult)
    llvm::errs() << llvm::formatv(
        "{0} from {1} to {2} lines in {3} tests\n",
        InterruptGuard::isInterrupted ? "interrupted; reduced" : "reduced",
        numLinesBefore, numLines, judge.numTests.load());
  llvm::errs().clear_error();
  return status;
}

ExitStatus ReduceCommand::run() {
  Session session(inputFlags.get(inputs, InputArity::One));
  std::optional<Seconds> limit;
  if (timeout.getNumOccurrences())
    limit = Seconds(timeout.getValue());
  if (limit && !(limit->count() > 0))
    return session.finish(
        absl::InvalidArgumentError("--timeout must be more than 0"));
  absl::StatusOr<TestProgram> program =
      TestProgram::find(test, {testArguments.begin(), testArguments.end()});
  if (!program.ok())
    return session.finish(program.status());
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer =
      session.readSoleInput();
  if (!buffer.ok())
    return session.finish(buffer.status());
  ParsedModule parsed = session.load(std::move(*buffer));
  if (session.diagnostics.hasErrors())
    return session.finish();

  // swiftc takes a module's name from its file, unless it is told another.
  StringRef stem = llvm::sys::path::stem(inputs.front());
  bool hasStem = inputs.front() != "-" && fs::is_regular_file(inputs.front());
  InterruptGuard guard;
  ProgramJudge judge(std::move(*program),
                     (hasStem ? stem : "input").str() + ".sil", limit);
  return session.finish(reduce(session, *parsed.module, judge));
}

std::unique_ptr<Command>
witness::makeReduceCommand(cl::OptionCategory &category) {
  return std::make_unique<ReduceCommand>(category);
}
