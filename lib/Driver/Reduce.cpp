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

  /// Says how it went, after `what`.
  void printSummary(StringRef what) const;

private:
  absl::StatusOr<TestResult> run(StringRef text, unsigned thread, Seconds time);
  std::string logOf(unsigned thread) const {
    return llvm::formatv("{0}/{1}.log", folder, thread);
  }

  TestProgram program;
  std::string fileName;
  std::optional<Seconds> limit;
  llvm::SmallString<128> folder;
  std::atomic<size_t> numTests = 0, numTimeouts = 0;
};

class ReduceCommand final : public Command {
public:
  explicit ReduceCommand(cl::OptionCategory &category)
      : Command(category, "reduce",
                "Shrink a module while a test still exits with 0") {}

  ExitStatus run() override;

private:
  absl::Status checkUsage() const;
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

absl::StatusOr<TestResult> ProgramJudge::run(StringRef text, unsigned thread,
                                             Seconds time) {
  std::string own = llvm::formatv("{0}/{1}", folder, thread),
              file = own + "/" + fileName;
  // What an earlier test left there must not sway this one.
  std::ignore = fs::remove_directories(own);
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
  absl::StatusOr<TestResult> result =
      run(text, thread, limit.value_or(firstLimit));
  if (!result.ok())
    return result.status();
  numTimeouts += result->hasTimedOut;
  if (!isFirst)
    return result->passes();
  if (!limit)
    limit = std::max<Seconds>(leastLimit,
                              10 * (std::chrono::steady_clock::now() - start));
  if (result->passes())
    return true;

  constexpr size_t bytesShown = 2000;
  if (auto log = readInput(logOf(thread)); log.ok())
    for (StringRef rest = (*log)->getBuffer().take_back(bytesShown);
         !rest.empty(); rest = rest.split('\n').second)
      llvm::errs() << makePrintable(rest.split('\n').first) << '\n';
  return absl::FailedPreconditionError(
      "the input does not pass the test: '" + program.arguments.front() + "' " +
      result->failure + ", and must exit with 0 for what is to be kept");
}

static std::string countTests(size_t count) {
  return llvm::formatv("{0} test{1}", count, count == 1 ? "" : "s");
}

void ProgramJudge::printSummary(StringRef what) const {
  if (numTimeouts)
    llvm::errs() << llvm::formatv("{0} timed out after {1:F1} s; with a longer "
                                  "--timeout, the result may be smaller\n",
                                  countTests(numTimeouts), limit->count());
  llvm::errs() << what << " in " << countTests(numTests) << '\n';
}

absl::Status ReduceCommand::reduce(Session &session, const Module &module,
                                   ProgramJudge &judge) {
  const SessionOptions &options = session.options;
  bool savesEach = isReplacedInOneStep(output);
  std::optional<std::string> best;
  size_t numLinesBefore = 0, numLines = 0;
  auto onProgress = [&](const Candidate &candidate,
                        const MinimizeProgress &progress) {
    absl::Status status =
        savesEach ? writeText(output, candidate.text) : absl::OkStatus();
    if (!status.ok())
      return status;
    bool isInput = progress.step.empty();
    if (isInput && !progress.keepsValid && !options.noVerify)
      llvm::errs()
          << "the input does not verify, so candidates need not either\n";
    if (isInput)
      numLinesBefore = progress.numLines;
    best = candidate.text;
    numLines = progress.numLines;
    llvm::errs() << llvm::formatv("test {0}: {1} lines, {2}\n",
                                  progress.numTests, numLines,
                                  isInput ? "the input" : progress.step);
    return status;
  };
  std::vector<const Module *> imports = session.searchPath.typeInformation();
  absl::Status status =
      minimize(
          module,
          [&](const Candidate &candidate, unsigned thread) {
            return judge.judge(candidate.text, thread);
          },
          {.verify = {.imports = imports,
                      .strict = options.strict,
                      .allowUnknownInstructions =
                          options.allowUnknownInstructions},
           .keepsValid = !options.noVerify,
           .threads = options.threads,
           .onProgress = onProgress,
           .isCancelled = [] { return InterruptGuard::isInterrupted.load(); }})
          .status();
  if (!best)
    return status;

  // Whatever has ended the search, its work is kept.
  if (!savesEach)
    if (absl::Status saved = writeText(output, *best); !saved.ok())
      return saved;
  judge.printSummary(llvm::formatv("{0}reduced from {1} to {2} lines",
                                   status.ok() ? "" : "interrupted; ",
                                   numLinesBefore, numLines)
                         .str());
  return status;
}

absl::Status ReduceCommand::checkUsage() const {
  if (timeout.getNumOccurrences() && !(timeout > 0))
    return absl::InvalidArgumentError("--timeout must be more than 0");
  if (output != "-" && fs::is_directory(output))
    return fileError("write", output,
                     std::make_error_code(std::errc::is_a_directory));
  for (StringRef input : inputs)
    if (input.ends_with(".swift") && fs::equivalent(input, output))
      return absl::InvalidArgumentError("will not replace the Swift source '" +
                                        input.str() + "' by SIL");
  return absl::OkStatus();
}

ExitStatus ReduceCommand::run() {
  Session session(inputFlags.get(inputs, InputArity::One));
  if (absl::Status status = checkUsage(); !status.ok())
    return session.finish(status);
  std::optional<Seconds> limit;
  if (timeout.getNumOccurrences())
    limit = Seconds(timeout.getValue());
  absl::StatusOr<TestProgram> program =
      TestProgram::find(test, {testArguments.begin(), testArguments.end()});
  if (!program.ok() && StringRef(test).contains(' '))
    return session.finish(
        absl::NotFoundError(std::string(program.status().message()) +
                            "; give each argument with --test-arg"));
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
